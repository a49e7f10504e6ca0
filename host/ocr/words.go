package ocr

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Tesseract finds "words" in any texture. Its confidence, out of 100, tells them from print.
const (
	readable = 50 // on average, over a paragraph
	certain  = 85
)

type paragraph struct {
	text              strings.Builder
	line              string
	words, confidence float64
}

// paragraphs assembles Tesseract's table, which has a row for each word:
// level, page, block, paragraph, line, word, left, top, width, height, confidence, text.
func paragraphs(table string) string {
	var all []*paragraph
	var place string
	var anyCertain bool
	for row := range strings.Lines(table) {
		f := strings.Split(row, "\t")
		if len(f) != 12 || f[0] != "5" || strings.TrimSpace(f[11]) == "" {
			continue
		}
		if here := strings.Join(f[1:4], " "); here != place {
			all, place = append(all, &paragraph{line: f[4]}), here
		}
		word := strings.TrimSpace(f[11])
		confidence, _ := strconv.ParseFloat(f[10], 64)
		all[len(all)-1].add(word, f[4], confidence)
		anyCertain = anyCertain || confidence >= certain && (len(word) >= 4 || len(word) > 2*utf8.RuneCountInString(word))
	}
	var kept []string
	for _, p := range all {
		if anyCertain && p.confidence/p.words >= readable {
			kept = append(kept, p.text.String())
		}
	}
	return strings.Join(kept, "\n\n")
}

func (p *paragraph) add(word, line string, confidence float64) {
	if line != p.line {
		p.text.WriteByte('\n')
	} else if p.words > 0 {
		p.text.WriteByte(' ')
	}
	p.text.WriteString(word)
	p.line, p.words, p.confidence = line, p.words+1, p.confidence+confidence
}
