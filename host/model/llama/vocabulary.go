package llama

import (
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/hybridgroup/yzma/pkg/llama"

	"github.com/fieldnote-go/fieldnote/host/model"
)

type token = llama.Token

// seam is a Unicode noncharacter that no token may span.
const seam = "\uFDD0"

// A vocabulary is safe for concurrent use. Once closed, it finds no tokens in any text.
type vocabulary struct {
	size int
	// inert breaks up every special token in a text, so that it is read as ordinary characters.
	inert func(string) string
	// special has the few tokens that could end a reply or control it.
	special map[token]bool

	mu     sync.RWMutex
	native llama.Vocab

	known []entry // filled as tokens are met, by the decode loop only
}

// An entry is what sampling needs to know of a token.
type entry struct {
	text          string
	met           bool
	control, ends bool
}

func newVocabulary(weights llama.Model) *vocabulary {
	v := &vocabulary{native: llama.ModelGetVocab(weights)}
	v.size = int(llama.VocabNTokens(v.native))
	return v
}

// findSpecials prepares inert and special. Even when told not to, llama.cpp parses user-defined tokens such as </tool_response>.
func (v *vocabulary) findSpecials() {
	var pairs []string
	v.special = map[token]bool{llama.VocabEOS(v.native): true, llama.VocabEOT(v.native): true}
	for t := range token(v.size) {
		if llama.VocabGetAttr(v.native, t)&(llama.TokenAttrControl|llama.TokenAttrUserDef|llama.TokenAttrUnknown) == 0 {
			continue
		}
		text := llama.VocabGetText(v.native, t)
		v.special[t] = true
		if _, first := utf8.DecodeRuneInString(text); first < len(text) && strings.Trim(text, " \t\n▁") != "" {
			pairs = append(pairs, text, text[:first]+seam+text[first:])
		}
	}
	breaker := strings.NewReplacer(pairs...)
	v.inert = func(text string) string {
		// One special token can start inside another, so go on until none is left.
		for text, last := strings.ToValidUTF8(text, "\uFFFD"), ""; ; text, last = breaker.Replace(text), text {
			if text == last {
				return text
			}
		}
	}
}

// tokenize reads a prompt, in which special tokens count unless inert has broken them.
func (v *vocabulary) tokenize(prompt string) (tokens []token) {
	for part := range strings.SplitSeq(prompt, seam) {
		tokens = append(tokens, v.read(part, true)...)
	}
	return tokens
}

// read works in pieces, as llama.cpp's patterns can overflow the stack on a very long word.
func (v *vocabulary) read(text string, special bool) (tokens []token) {
	const piece = 4096
	v.mu.RLock()
	defer v.mu.RUnlock()
	for text = strings.ToValidUTF8(text, "\uFFFD"); text != ""; {
		end := len(text)
		if end > piece {
			if end = strings.LastIndexByte(text[:piece], ' '); end <= 0 {
				for end = piece; !utf8.RuneStart(text[end]); end-- {
				}
			}
		}
		tokens, text = append(tokens, llama.Tokenize(v.native, text[:end], false, special)...), text[end:]
	}
	return tokens
}

func (v *vocabulary) text(t token) string {
	if t < 0 {
		return ""
	}
	return llama.VocabGetText(v.native, t)
}

func (v *vocabulary) entry(t token) entry {
	if v.known == nil {
		v.known = make([]entry, v.size)
	}
	if !v.known[t].met {
		piece := make([]byte, 64)
		n := llama.TokenToPiece(v.native, t, piece, 0, true)
		if n < 0 {
			piece = make([]byte, -n)
			n = llama.TokenToPiece(v.native, t, piece, 0, true)
		}
		v.known[t] = entry{string(piece[:n]), true, v.special[t] && llama.VocabIsControl(v.native, t), v.special[t] && llama.VocabIsEOG(v.native, t)}
	}
	return v.known[t]
}

func (v *vocabulary) close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.native = 0
}

// closed explains why a text came to no tokens, if that is why.
func (v *vocabulary) closed() error {
	v.mu.RLock()
	defer v.mu.RUnlock()
	if v.native == 0 {
		return model.ErrPruned
	}
	return nil
}

// head gives the first tokens of a plain text, without reading much more of it than that takes.
func (v *vocabulary) head(text string, most int) []token {
	const bytesPerToken = 16
	tokens := v.read(text[:min(len(text), most*bytesPerToken)], false)
	return tokens[:min(len(tokens), most)]
}
