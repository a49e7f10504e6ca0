package corpus

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"

	"github.com/fieldnote-go/fieldnote/sdk"
)

// The files of a brief's folder, and the newest format of record that is understood.
const (
	recordName      = "report.json"
	exchangePattern = "exchange-*.json"
	recordFormat    = 1
)

// A record is the part of report.json, or of a follow-up, that memory needs.
type record struct {
	Format    int
	ID        string
	Question  string
	Private   bool
	Sentences []struct {
		Text      string
		Citations []int
	}
	Evidence []struct {
		N     int
		Quote string
		sdk.Passage
	}
}

// isRecord tells a brief's record, even a damaged one, from another program's report.json.
func isRecord(root *os.Root, name string) bool {
	file, err := root.Open(name)
	if err != nil {
		return true // readBrief says what is wrong
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 64))
	head = bytes.Join(bytes.Fields(head), nil)
	opening := []byte(`{"format":`)
	rest, found := bytes.CutPrefix(head, opening)
	return bytes.HasPrefix(opening, head) || found && rest[0] >= '0' && rest[0] <= '9'
}

// readBrief returns the evidence of a brief and its follow-ups, as from its original sources.
// The brief's own prose finds that evidence and is never returned: a model's words are not a source.
func readBrief(root *os.Root, dir string) (c contents, err error) {
	children, err := readDir(root, dir)
	if err != nil {
		return c, err
	}
	if err := c.addRecord(root, path.Join(dir, recordName)); err != nil {
		return c, err
	}
	for _, child := range children {
		if matched, _ := path.Match(exchangePattern, child.Name()); matched && child.Type().IsRegular() {
			if err := c.addRecord(root, path.Join(dir, child.Name())); err != nil {
				c.notes = append(c.notes, skipped(child.Name(), err))
			}
		}
	}
	return c, nil
}

func (c *contents) addRecord(root *os.Root, name string) error {
	data, err := readAtMost(root, name, largestText)
	if err != nil {
		return err
	}
	var r record
	err = json.Unmarshal(data, &r)
	if r.Format > recordFormat {
		return fmt.Errorf("its record has format %d; upgrade fieldnote to read it", r.Format)
	}
	if err != nil || r.ID == "" {
		return errors.New("its record is damaged")
	}
	for _, e := range r.Evidence {
		if e.Quote == "" { // a picture
			continue
		}
		p, words := e.Passage, r.Question
		p.Text, p.Via, p.Public = e.Quote, r.ID, !r.Private
		for _, s := range r.Sentences {
			if slices.Contains(s.Citations, e.N) && s.Text != e.Quote {
				words += "\n" + s.Text
			}
		}
		c.passages, c.context = append(c.passages, p), append(c.context, words)
	}
	return nil
}
