package layout

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Words is a document's vocabulary. It decides whether a hyphen at a line's end belongs to the word.
type Words struct {
	known map[string]bool
	// compounding holds the words that follow a hyphen within a line, as "level" in "sea-level".
	compounding map[string]bool
	// Of the words broken at a line's end, how many occur elsewhere without the hyphen, and how many with it.
	solid, hyphenated int
}

func isHyphen(r rune) bool  { return r == '-' || r == '‐' }
func inWord(r rune) bool    { return unicode.IsLetter(r) || unicode.IsMark(r) || isHyphen(r) }
func notInWord(r rune) bool { return !inWord(r) }

// NewWords learns from all of a document's lines, in order.
func NewWords(lines []string) *Words {
	w := &Words{known: map[string]bool{}, compounding: map[string]bool{}}
	broken := false
	for _, line := range lines {
		for word := range strings.FieldsFuncSeq(strings.ToLower(line), notInWord) {
			if !broken { // the rest of a broken word is no word
				w.known[word] = true
			}
			if at := strings.LastIndexByte(word, '-'); at > 0 {
				w.compounding[word[at+1:]] = true
			}
			broken = false
		}
		broken = isHyphen(lastRune(line))
	}
	for i := 1; i < len(lines); i++ {
		if head, tail := halves(lines[i-1], lines[i]); head != "" && w.known[head+tail] {
			w.solid++
		} else if head != "" && w.known[head+"-"+tail] {
			w.hyphenated++
		}
	}
	return w
}

// halves returns the parts of a word that a hyphen breaks between two lines, in lower case, or nothing.
func halves(above, below string) (head, tail string) {
	if !isHyphen(lastRune(above)) || !unicode.IsLetter(firstRune(below)) {
		return "", ""
	}
	head = strings.TrimRightFunc(above[len(strings.TrimRightFunc(above, inWord)):], isHyphen)
	tail = below[:len(below)-len(strings.TrimLeftFunc(below, inWord))]
	return strings.ToLower(head), strings.ToLower(tail)
}

// Join makes one line of several.
func (w *Words) Join(lines []string) string {
	var text strings.Builder
	for i, line := range lines {
		if i+1 < len(lines) {
			line = w.ending(line, lines[i+1])
		}
		text.WriteString(line)
	}
	return norm.NFC.String(strings.ReplaceAll(text.String(), "\u00ad", ""))
}

// ending returns a line as it must end for next to follow it directly.
func (w *Words) ending(line, next string) string {
	last := lastRune(line)
	head, tail := halves(line, next)
	switch {
	case last == '\u00ad', unspaced(last) || unspaced(firstRune(next)):
		return line
	case head == "" && (isHyphen(last) || last == '–' || last == '—') && !unicode.IsSpace(lastRune(line[:len(line)-len(string(last))])):
		return line // "1914–" and "1918"
	case head == "":
		return line + " "
	case conjunctions[tail] && !w.known[head+tail]: // "pre- and post-war"
		return line + " "
	case w.keepsHyphen(line, next, head, tail):
		return line
	}
	return strings.TrimRightFunc(line, isHyphen)
}

// keepsHyphen goes by how the document spells the word elsewhere, then by its habits and the word's shape.
func (w *Words) keepsHyphen(line, next, head, tail string) bool {
	before := strings.TrimRightFunc(line, inWord)
	switch {
	case w.known[head+"-"+tail]:
		return true
	case w.known[head+tail]:
		return false
	case w.hyphenated > w.solid, w.solid == 0 && strings.ContainsFunc(head+tail, isHyphen): // it does not break words
		return true
	case unicode.IsDigit(lastRune(before)): // "19th-century"
		return true
	case unicode.IsUpper(firstRune(next)): // "Austria-Hungary", but not "UNES-CO"
		return !unicode.IsUpper(lastRune(strings.TrimRightFunc(line, isHyphen)))
	case acronym.MatchString(line): // "DNA-binding"
		return true
	case len(head) <= 3 || len(tail) <= 3:
		return false
	case adverb.MatchString(head):
		return true
	}
	// Two whole words make a compound, which a German noun writes solid.
	return w.known[head] && (w.compounding[tail] || w.known[tail] && !unicode.IsUpper(firstRune(line[len(before):])))
}

var acronym = regexp.MustCompile(`\p{Lu}{2}[-‐]$`)

// adverb matches "highly" and "automatically", which no longer word begins with, but not "analy", "copoly" or "hypogly".
var adverb = regexp.MustCompile(`^\pL{3,}(?:[^aog]|ng)ly$`)

var conjunctions = map[string]bool{"and": true, "or": true, "und": true, "oder": true, "bzw": true, "och": true, "og": true}

// unspaced is true of scripts that put no space between words.
func unspaced(r rune) bool {
	return r >= 0x0e00 && (r >= 0x3000 && r <= 0x30ff || r >= 0xff00 && r <= 0xff60 || unicode.In(r, unicode.Han, unicode.Thai))
}

func isRightToLeft(r rune) bool { return r >= 0x0590 && unicode.In(r, unicode.Arabic, unicode.Hebrew) }

// rightToLeft reports whether most of a text's letters are Arabic or Hebrew.
func rightToLeft(text string) bool {
	balance := 0
	for _, r := range text {
		if isRightToLeft(r) {
			balance++
		} else if unicode.IsLetter(r) {
			balance--
		}
	}
	return balance > 0
}
