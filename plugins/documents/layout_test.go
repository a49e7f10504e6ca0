//go:build cgo

package documents

import (
	"fmt"
	"strings"
	"testing"
)

var (
	left = []string{
		"The glacier rises on the north side of the", "ridge and flows for nine miles between two", "walls of granite, where it gathers the ice of",
		"three smaller streams before it turns to the",
	}
	right = []string{
		"east and thins out above the village, which", "has measured its length every autumn since", "the year in which the first hotel was opened",
		"for the guests who came over the pass.",
	}
)

func TestColumnsReadInOrderHoweverTheyAreDrawn(t *testing.T) {
	for name, columns := range map[string]func(paper){
		"in order":    func(p paper) { p.lines(72, 200, left...); p.lines(310, 200, right...) },
		"right first": func(p paper) { p.lines(310, 200, right...); p.lines(72, 200, left...) },
		"line by line": func(p paper) {
			for i := range left {
				p.lines(72, 200+12*float64(i), left[i])
				p.lines(310, 200+12*float64(i), right[i])
			}
		},
	} {
		wantText(t, name+".pdf", pdfOf(t, func(p paper) {
			columns(p)
			p.heading(150, "A title that is drawn last and crosses both columns")
		}), "# A title that is drawn last and crosses both columns\n\n"+strings.Join(left, " ")+" "+strings.Join(right, " "))
	}
}

func TestAHyphenAtALinesEndStaysOnlyIfItBelongs(t *testing.T) {
	wantText(t, "a.pdf", pdfOf(t, says(
		"Every well-known guide agrees about the accu-", "mulation of the snow on this huge and well-",
		"known slope, as seen by the early 19th-", "century maps of the old border of Austria-",
		"Hungary, and by a good many of the pre-", "and post-war surveys from the years 1914-", "1950. Such accumulation is rare.",
	)), "Every well-known guide agrees about the accumulation of the snow on this huge and well-known slope, as seen by the early "+
		"19th-century maps of the old border of Austria-Hungary, and by a good many of the pre- and post-war surveys from the years "+
		"1914-1950. Such accumulation is rare.")
}

func TestACompoundThatOccursOnceKeepsItsHyphen(t *testing.T) {
	wantText(t, "a.pdf", pdfOf(t, says(
		"At sea-level the snow was mapped automatically-", "detected cracks and all, as in the very first analy-",
		"tical study of accumulation, and in the book Snow-", "level, which found that a coat of some copoly-",
		"merised resin would not slow down its accu-", "mulation at all, by their newer and better GPS-", "based survey.",
	)), "At sea-level the snow was mapped automatically-detected cracks and all, as in the very first analytical study of accumulation, "+
		"and in the book Snow-level, which found that a coat of some copolymerised resin would not slow down its accumulation at all, "+
		"by their newer and better GPS-based survey.")
}

func TestASentenceAcrossAPageBreakIsWholeOnThePageWithMoreOfIt(t *testing.T) {
	noted := func(p paper) {
		p.lines(72, 200, "The survey began at the foot of the ice in May. The gla-")
		p.SetFontSize(7)
		p.lines(72, 700, "A footnote in small print.")
		p.SetFontSize(10)
	}
	wantText(t, "a.pdf", pdfOf(t, noted,
		says("cier had lost nine metres since the last visit. Its tongue", "now ends well above the old hut and the bridge of the"),
		says("village. Nobody had expected that it would go so fast"),
		func(p paper) { p.heading(150, "Results"); p.lines(72, 200, "ice is lost every year.") },
	), "The survey began at the foot of the ice in May.\n\nA footnote in small print.\f"+
		"The glacier had lost nine metres since the last visit. Its tongue now ends well above the old hut and the bridge of the village.\f"+
		"Nobody had expected that it would go so fast\f# Results\n\nice is lost every year.")
}

func TestRunningHeadsGoAndTheBodyStays(t *testing.T) {
	var pages []func(paper)
	var want []string
	for i, chapter := range []string{"Snow", "Ice", "Rock", "Water"} {
		pages = append(pages, func(p paper) {
			p.lines(72, 40, "Survey of the Alps: "+chapter)
			p.lines(500, 40, fmt.Sprint(i+41))
			p.lines(72, 90, "This line opens every page.", "So it goes.")
			p.lines(72, 760, "Huts counted:", fmt.Sprint(100+7*i))
			p.lines(250, 815, "Printed for the Alpine Club")
		})
		want = append(want, fmt.Sprint("This line opens every page. So it goes.\n\nHuts counted: ", 100+7*i))
	}
	want[0] = "Survey of the Alps: Snow\n\n41\n\n" + want[0] + "\n\nPrinted for the Alpine Club"
	wantText(t, "a.pdf", pdfOf(t, pages...), strings.Join(want, "\f"))
}

func TestATablesRepeatedHeaderIsNoRunningHead(t *testing.T) {
	page := func(p paper) {
		p.lines(72, 30, "Peak", "Dom", "Eiger")
		p.lines(200, 30, "Height", "4545", "3967")
	}
	const table = "| Peak | Height |\n| Dom | 4545 |\n| Eiger | 3967 |"
	wantText(t, "a.pdf", pdfOf(t, page, page, page), table+"\f"+table+"\f"+table)
}

func TestTablesKeepTheirRows(t *testing.T) {
	rows := [][]string{{"Peak", "Height", "Range"}, {"Dom", "4,545", "Pennine"}, {"Eiger", "", "Bernese\nAlps"}, {"Ortler", "3,905", "Rhaetian"}}
	const want = "The highest peaks of three ranges are listed below.\n\n| Peak | Height | Range |\n| Dom | 4,545 | Pennine |\n" +
		"| Eiger | | Bernese Alps |\n| Ortler | 3,905 | Rhaetian |"
	for _, byColumn := range []bool{false, true} {
		wantText(t, fmt.Sprint("by column ", byColumn), pdfOf(t, func(p paper) {
			p.lines(72, 180, "The highest peaks of three ranges are listed below.")
			for n := range 12 {
				row, column := n/3, n%3
				if byColumn {
					row, column = n%4, n/4
				}
				p.lines(72+90*float64(column), 200+28*float64(row), strings.Split(rows[row][column], "\n")...)
			}
		}), want)
	}
}

func TestLooselyJustifiedLinesAreNoTable(t *testing.T) {
	lines := []string{"The range runs through eight countries, which are", "Austria, France, Germany,", "Italy, Monaco, Slovenia,", "and two more."}
	wantText(t, "a.pdf", pdfOf(t, func(p paper) {
		for i, line := range lines {
			if i == 1 || i == 2 {
				p.SetWordSpacing((p.GetStringWidth(lines[0]) - p.GetStringWidth(line)) / 2)
			}
			p.Text(72, 200+12*float64(i), line)
			p.SetWordSpacing(0)
		}
	}), strings.Join(lines, " "))
}

func TestLargeTextWithNothingUnderItCanBeQuoted(t *testing.T) {
	wantText(t, "poster.pdf", pdfOf(t, func(p paper) {
		p.heading(100, "Opening times")
		p.lines(72, 130, "The hut is staffed from June to September.", "", "", "# of beds: 40")
		p.heading(300, "Closed on Mondays")
	}), "# Opening times\n\nThe hut is staffed from June to September.\n\n\\# of beds: 40\n\nClosed on Mondays")
}

const helvetica = "/Subtype/Type1/BaseFont/Helvetica"

func TestCharactersReadAsTyped(t *testing.T) {
	const japanese = "/Subtype/Type0/BaseFont/Ryumin-Light/Encoding/UniJIS-UTF16-%s/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/Ryumin-Light" +
		"/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>/FontDescriptor<</FontName/Ryumin-Light/Flags 6>> >>]"
	for _, c := range []struct{ name, font, content, want string }{
		{"exponent", helvetica, `(About 10) Tj /F 6 Tf 4 Ts (3) Tj /F 10 Tf 0 Ts ( tonnes) Tj`, "About 10³ tonnes"},
		{"footnote", helvetica, `/F 6 Tf 4 Ts (8) Tj /F 10 Tf 0 Ts (1990 was dry) Tj`, "⁸1990 was dry"},
		{"accent and ligature", helvetica, `[(M\310) 440 (onch \256rn)] TJ`, "Mönch firn"},
		{"printed twice", helvetica, `(Bold words) Tj 0.3 0 Td (Bold words) Tj`, "Bold words"},
		{"sideways", helvetica, `0 1 -1 0 300 100 Tm (First line and the) Tj 0 -12 Td (second line.) Tj`, "First line and the second line."},
		{"font not included", fmt.Sprintf(japanese, "H"), `<5c713068> Tj 0 -12 Td <5ddd3068> Tj`, "山と川と"},
		{"vertical writing", fmt.Sprintf(japanese, "V"), `<5c713068> Tj -14 0 Td <5ddd3068> Tj`, "山と川と"},
	} {
		wantText(t, c.name+".pdf", rawPDF("595 842", c.font, "BT /F 10 Tf 72 500 Td "+c.content+" ET"), c.want)
	}
}
