package layout

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/fieldnote-go/fieldnote/plugins/documents/internal/markup"
)

// A Text is one page as Markdown.
type Text struct {
	Markdown string
	HasTable bool
}

// A sheet is a page turned so that most of its text is upright.
type sheet struct {
	Box
	spans, turnedAway []span
}

// Read lays out all the pages of a document together, as its body size, running heads and spelling show only across them.
func Read(pages []Page) []Text {
	sheets := make([]sheet, len(pages))
	for i, p := range pages {
		main, away := p.upright()
		if sheets[i] = (sheet{p.Box, main, away}); len(main) > 0 {
			sheets[i].Box = turned(p.Box, main[0].turns)
		}
	}
	w := writer{body: bodySize(sheets)}
	dropFurniture(sheets, w.body)
	var lines []string
	laid := make([][]block, len(sheets))
	for i, s := range sheets {
		spans := unzip(s.spans)
		zip(spans)
		own := texts(spans)
		lines = append(lines, own...)
		laid[i] = append(flow(arrange(blocks(spans), rightToLeft(strings.Join(own, "")))), blocks(s.turnedAway)...)
	}
	w.words = NewWords(lines)
	w.rankHeadings(laid)
	for i, page := range laid {
		for j, b := range page {
			page[j].text = w.words.Join(texts(b.lines))
		}
		if i > 0 {
			w.bridge(laid[i-1], page)
		}
	}
	out := make([]Text, len(pages))
	for i := range laid {
		var next []block
		if i+1 < len(laid) {
			next = laid[i+1]
		}
		out[i] = w.page(laid[i], next)
	}
	return out
}

// bodySize is the size of most of the text.
func bodySize(sheets []sheet) float32 {
	weight := map[float32]int{10: 0}
	for _, s := range sheets {
		for _, line := range s.spans {
			weight[rounded(line.size)] += len(line.text)
		}
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(weight)), func(a, b float32) int { return weight[a] - weight[b] })
}

func rounded(size float32) float32 { return float32(math.Round(float64(size)*2) / 2) }

// flow rejoins a paragraph that runs on in the next column, or around a figure and its caption.
func flow(all []block) []block {
	var out []block
	for _, b := range all {
		if i := continued(out, b); i >= 0 {
			out[i].lines = slices.Concat(out[i].lines, b.lines)
		} else {
			out = append(out, b)
		}
	}
	return out
}

// continued finds the paragraph that b finishes, looking past a few tables, captions and footnotes, or gives -1.
func continued(before []block, b block) int {
	if len(b.lines) == 0 || listMark.MatchString(b.lines[0].text) || !unicode.IsLower(firstRune(b.lines[0].text)) {
		return -1
	}
	for i := len(before) - 1; i >= max(0, len(before)-8); i-- {
		if lines := before[i].lines; len(lines) > 0 && sameSize(lines[0], b.lines[0]) {
			if last := lines[len(lines)-1]; !EndsSentence(last.text) && !last.bold && last.Width() > 12*last.size {
				return i
			}
			break
		}
	}
	return -1
}

type writer struct {
	body   float32
	words  *Words
	levels []float32 // the sizes of headings, largest first
}

// looksLikeHeading is true of a few words that are larger than the body, or bold and no sentence.
func (w *writer) looksLikeHeading(b block) bool {
	if len(b.lines) == 0 || len(b.lines) > 3 {
		return false
	}
	first, text := b.lines[0], strings.Join(texts(b.lines), " ")
	letters := len(text) - len(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return -1
		}
		return r
	}, text))
	if len(text) > 160 || letters < 3 || letters*2 < len(text) || strings.ContainsRune(".,;", lastRune(text)) || unicode.IsLower(firstRune(text)) {
		return false
	}
	return first.size > 1.17*w.body || first.size > 0.97*w.body && len(text) < 100 && !slices.ContainsFunc(b.lines, func(s span) bool { return !s.bold })
}

func (w *writer) rankHeadings(pages [][]block) {
	for _, page := range pages {
		for _, b := range page {
			if w.looksLikeHeading(b) && !slices.Contains(w.levels, rounded(b.lines[0].size)) {
				w.levels = append(w.levels, rounded(b.lines[0].size))
			}
		}
	}
	slices.SortFunc(w.levels, func(a, b float32) int { return cmp.Compare(b, a) })
}

// level is a heading's level from 1, or 0 for other blocks.
func (w *writer) level(b block) int {
	if !w.looksLikeHeading(b) {
		return 0
	}
	return 1 + slices.Index(w.levels, rounded(b.lines[0].size))
}

func (w *writer) page(page, nextPage []block) Text {
	var out markup.Page
	var text Text
	for _, b := range page {
		switch {
		case b.rows != nil:
			out.Table(grid(b.rows, w.words))
			text.HasTable = true
		case w.level(b) > 0:
			out.Heading(w.level(b), b.text)
		default:
			out.Paragraph(b.text)
		}
	}
	out.RunsOn = len(nextPage) > 0 && w.level(nextPage[0]) == 0
	text.Markdown = out.String()
	return text
}
