package view

import (
	"regexp"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// A Block is a paragraph or a list, under its heading if it has one.
type Block struct {
	Heading string
	// First is the index of its first sentence.
	First int
	List  bool
	// Items holds the one paragraph, or each entry of the list.
	Items [][]Sentence
}

// A Sentence is plain text with its chips.
type Sentence struct {
	Text      string
	Unchecked bool
	Citations []Citation
}

// Blocks lays sentences out for reading, with each citation resolved against the evidence.
func Blocks(sentences []protocol.Sentence, evidence []protocol.Evidence, attached ...protocol.Attachment) []Block {
	numbered := make(map[int]*protocol.Evidence, len(evidence))
	for i := range evidence {
		numbered[evidence[i].N] = &evidence[i]
	}
	var blocks []Block
	for i, s := range sentences {
		item := s.Block == protocol.Item
		switch {
		case i > 0 && item && s.Heading == "" && blocks[len(blocks)-1].List:
			list := &blocks[len(blocks)-1]
			list.Items = append(list.Items, nil)
		case i == 0 || s.Block != "" || s.Heading != "":
			blocks = append(blocks, Block{Heading: s.Heading, First: i, List: item, Items: make([][]Sentence, 1)})
		}
		sentence := Sentence{Text: s.Text, Unchecked: s.Check == protocol.Unchecked}
		for _, n := range s.Citations {
			sentence.Citations = append(sentence.Citations, Citation{n, numbered[n], s, attached})
		}
		items := blocks[len(blocks)-1].Items
		items[len(items)-1] = append(items[len(items)-1], sentence)
	}
	return blocks
}

// Only the check can say what a draft's handles point to, so they are not shown; nor is one that is half written.
var handles = regexp.MustCompile(` ?\[[a-zA-Z]?\d[\w, ]{0,12}\]| ?\[[\w, ]{0,12}$`)

// Paragraphs is a draft as far as it has been written.
func (tokens Tokens) Paragraphs() []string {
	var paragraphs []string
	for line := range strings.Lines(handles.ReplaceAllString(tokens.String(), "")) {
		if line = protocol.OneLine(line); line != "" {
			paragraphs = append(paragraphs, line)
		}
	}
	return paragraphs
}
