package text

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func split(text string) []string {
	var sentences []string
	for _, s := range Sentences(text) {
		sentences = append(sentences, s.In(text))
	}
	return sentences
}

func TestSentences(t *testing.T) {
	for text, want := range map[string][]string{
		"Dr. Ames met J. R. Hale on Jan. 5. They talked.":       {"Dr. Ames met J. R. Hale on Jan. 5.", "They talked."},
		"A line that is\nwrapped here. Next one.":               {"A line that is\nwrapped here.", "Next one."},
		"It cost $4.5 million (est. 1932. Or so). Then it.":     {"It cost $4.5 million (est. 1932. Or so).", "Then it."},
		"# Title\n\n- one item\n- two\n  items\n":               {"one item", "two\n  items"},
		"| a | b |\n|---|---|\n| 1 | 2 |\n":                     {"| a | b |", "| 1 | 2 |"},
		"富士山は高い。東京は大きい。":                                        {"富士山は高い。", "東京は大きい。"},
		"Sie kam am 3. Mai in die Stadt. Es war kalt.":          {"Sie kam am 3. Mai in die Stadt.", "Es war kalt."},
		"See fieldnote.Ask for more. Yahoo! is a name.":         {"See fieldnote.Ask for more.", "Yahoo! is a name."},
		"Oslo (Old: Áslo; Sami: Oslove) is a city. It is cold.": {"Oslo (Old: Áslo; Sami: Oslove) is a city.", "It is cold."},
		"...": nil,

		"Er ist offen, d. h. U ist z. B. leer. Gut.":            {"Er ist offen, d. h. U ist z. B. leer.", "Gut."},
		"It cost £9 incl. VAT on it. B) So (see. Fig. 1). End.": {"It cost £9 incl. VAT on it.", "B) So (see. Fig. 1).", "End."},
		"call the vet about the old dog on Monday or on Tuesday\r\nfridge broken, bin them\r\nkey is in the\r\nshed": {
			"call the vet about the old dog on Monday or on Tuesday", "fridge broken, bin them", "key is in the\r\nshed"},
		"milk\neggs\ndo not\nbuy ham":                                    {"milk", "eggs", "do not\nbuy ham"},
		"Minutes\nThe club met on Friday with Anna\nSmith in the chair.": {"Minutes", "The club met on Friday with Anna\nSmith in the chair."},
		"a note that somebody's editor wrapped near forty\ncharacters and that its writer never bothered\nending": {
			"a note that somebody's editor wrapped near forty\ncharacters and that its writer never bothered\nending"},
	} {
		if got := split(text); !slices.Equal(got, want) {
			t.Errorf("Sentences(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestNumbersHaveOneValueHoweverTheyAreWritten(t *testing.T) {
	for _, same := range [][]string{
		{"5", "five", "fifth", "5th", "5.0", "٥", "５"},
		{"4,250,000", "4.25 million", "4250000"},
		{"25", "twenty-five", "twenty five"},
		{"1500", "die 1.500", "1,500"},
	} {
		for _, written := range same {
			if got, want := Terms(written), Terms(same[0]); !slices.Equal(got, want) {
				t.Errorf("%q reads as %v, but %q as %v", written, got, same[0], want)
			}
		}
	}
	if got := Terms("from -3 to 1990-95"); !slices.Equal(got, []string{"-3", "1990", "95"}) {
		t.Errorf("a minus sign and a range read as %v", got)
	}
}

func TestNames(t *testing.T) {
	got := Names("However, the Bank of England hired Mary J. O'Neil of the city in May.")
	if want := []string{"Bank of England", "Mary J. O'Neil"}; !slices.Equal(got[:2], want) {
		t.Errorf("got %q, want %q first", got, want)
	}
}

func TestLanguage(t *testing.T) {
	for text, want := range map[string]string{
		"Who directed Los Olvidados de la Noche?": "English", "Wann wurde die Brücke eröffnet?": "German",
		"¿Cuándo se abrió el puente?": "Spanish", "Когда был открыт мост?": "Russian", "桥是什么时候开通的？": "Chinese",
	} {
		if got := Language(text); got != want {
			t.Errorf("Language(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestPlainDropsMarkupAndFootnotes(t *testing.T) {
	got := Plain("The **bridge**[12] opened [in 1932](https://a.test/x_(y)).[3][4] Use `a[1]` in [0, 1] and 2*3*4 or 2**3 and 4**5 [5].")
	if want := "The bridge opened in 1932. Use a[1] in [0, 1] and 2*3*4 or 2**3 and 4**5."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func inOrderAndWhole(t interface{ Fatalf(string, ...any) }, text string) {
	end := 0
	for _, s := range Sentences(text) {
		if s.Start < end || s.End <= s.Start || s.End-s.Start > longestSentence || utf8.ValidString(text) && !utf8.ValidString(s.In(text)) {
			t.Fatalf("span %v of %q follows %d", s, text, end)
		}
		end = s.End
	}
	for _, w := range Words(text) {
		if w.End <= w.Start || w.End > len(text) {
			t.Fatalf("word %v of %q", w, text)
		}
	}
	Names(text)
	Plain(text)
}

func TestSpansAreInOrderAndWhole(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"Dr.", " ", "\n", "\n\n", "- ", "| ", "word", "Name", "山", "富士山", "。", ".", "1,5", "(", ")", "n't", strings.Repeat("é", 400)})
	rapid.Check(t, func(t *rapid.T) { inOrderAndWhole(t, strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")) })
}

func FuzzText(f *testing.F) {
	f.Add("Dr. Ames isn't 5th.\n- 富士山 ٥,٥ [1]")
	f.Fuzz(func(t *testing.T, text string) { inOrderAndWhole(t, text) })
}

func TestCoverageSurvivesInflectionAndIgnoresQuestionWords(t *testing.T) {
	const question = "Сколько мостов построили в городе?"
	var c Collection
	if on, off := c.Coverage(question, "В городах построен один мост."), c.Coverage(question, "Хлеб растёт из-за дрожжей."); on < 0.6 || off != 0 {
		t.Errorf("on topic %.2f, off it %.2f", on, off)
	}
}

func TestCoverageCountsRareWordsMost(t *testing.T) {
	var c Collection
	for _, passage := range []string{"Die Stadt liegt am Fluss.", "Die Stadt wuchs.", "Die Stadt brannte.", "Die Fähre fuhr."} {
		c.Add(passage)
	}
	if rare, common := c.Coverage("Stadt Fähre", "Die Fähre fuhr."), c.Coverage("Stadt Fähre", "Die Stadt wuchs."); rare <= 0.6 || common >= 0.4 {
		t.Errorf("the rare word covers %.2f and the common one %.2f", rare, common)
	}
	if got := c.Coverage("海港大桥开通", "大桥在海港，已经开通。"); got != 1 {
		t.Errorf("the same Chinese words in another order cover %.2f", got)
	}
}

func TestStemsUndoIrregularFormsAndShortRanges(t *testing.T) {
	if got := Stems("She wrote it, and it was frozen in 2018–19.").Share(Terms("write freeze 2019")); got != 1 {
		t.Error(got)
	}
}

func TestANameWithDigitsStaysWhole(t *testing.T) {
	const question = "How was the S2ORC corpus built?"
	if names, joined := Names(question), Join(question, Words(question)[3:]); len(names) != 1 || names[0] != "S2ORC" || joined != "S2ORC corpus built" {
		t.Errorf("%q and %q", names, joined)
	}
	if names := Names("它与DNA分子结合。"); !slices.Equal(names, []string{"DNA"}) {
		t.Errorf("%q", names)
	}
	if joined := Join("DNA复制需要", Words("DNA复制需要")); joined != "DNA复制需要" {
		t.Error(joined)
	}
}
