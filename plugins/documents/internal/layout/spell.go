package layout

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/fieldnote-go/fieldnote/plugins/documents/internal/markup"
)

// accents are drawn by older TeX as characters of their own, before the letter.
var accents = map[rune]rune{
	'`': 0x300, '´': 0x301, 'ˆ': 0x302, '˜': 0x303, '¯': 0x304, '˘': 0x306, '˙': 0x307, '¨': 0x308, '˚': 0x30a,
	'˝': 0x30b, 'ˇ': 0x30c, '¸': 0x327, '˛': 0x328,
}

// symbolBullets are where Word's lists find their marks in Symbol and Wingdings.
const symbolBullets = "\uf0b7\uf0a7\uf0d8\uf0fc\uf076"

var leader = regexp.MustCompile(`(?: ?\.){5,} ?`)

// spell writes out upright glyphs as a person would type them.
func spell(glyphs []Glyph) string {
	var text strings.Builder
	base := glyphs[len(glyphs)-1] // the last glyph that was not raised
	base.Rune = '.'               // so that the number of a footnote stays raised too
	for i := 0; i < len(glyphs); i++ {
		g, before, after := glyphs[i], Glyph{}, Glyph{}
		if i > 0 {
			before = glyphs[i-1]
		}
		if i+1 < len(glyphs) {
			after = glyphs[i+1]
		}
		if unicode.Is(unicode.Sm, before.Rune) && g.Box.Left-before.Box.Right > 0.2*g.Size { // MuPDF adds no space after these
			text.WriteByte(' ')
		}
		if isExponent(g, base) && markup.Raise(g.Rune) != g.Rune {
			text.WriteRune(markup.Raise(g.Rune))
			continue
		}
		switch base = g; {
		case g.Rune < utf8.RuneSelf && g.Rune != '`' && g.Rune >= ' ':
			text.WriteRune(g.Rune)
		case accents[g.Rune] != 0 && unicode.IsLetter(after.Rune) && after.Box.Left < g.Box.centre():
			text.WriteString(strings.Replace(string(after.Rune), "ı", "i", 1) + string(accents[g.Rune]))
			i++
		case g.Rune == utf8.RuneError && !isHole(before.Rune, after.Rune), unicode.IsSpace(g.Rune):
			text.WriteByte(' ')
		case strings.ContainsRune(symbolBullets, g.Rune):
			text.WriteRune('•')
		case g.Rune >= 0xfb00 && g.Rune <= 0xfdff, g.Rune >= 0xfe70 && g.Rune <= 0xfefc: // ligatures, and Arabic letters by position
			text.WriteString(norm.NFKC.String(string(g.Rune)))
		case !unicode.In(g.Rune, unicode.Cc, unicode.Co) && g.Rune != '\u200b' && g.Rune != '\ufeff':
			text.WriteRune(g.Rune)
		}
	}
	line := strings.ReplaceAll(text.String(), "c\u20dd", "©") // TeX draws a circle around a c
	if strings.Contains(line, "...") || strings.Contains(line, ". . .") {
		line = leader.ReplaceAllString(line, " … ")
	}
	return strings.Join(strings.Fields(line), " ")
}

// isHole is true of one unknown glyph in a word or a number, which must show. Others are bits of brackets and ornaments.
func isHole(before, after rune) bool {
	return before != utf8.RuneError && after != utf8.RuneError && (unicode.In(before, unicode.L, unicode.Nd) || unicode.In(after, unicode.L, unicode.Nd))
}

// isExponent is true of a raised glyph that would else join a number, as in 10³ or after "in 1998."
func isExponent(g, base Glyph) bool {
	return g.Size < 0.9*base.Size && base.Y-g.Y > 0.2*base.Size && strings.ContainsRune("0123456789.,", base.Rune)
}
