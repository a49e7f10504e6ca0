package evidence

import (
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

const bridge = `The Harbour Bridge opened on 3 May 1932, at a cost of $4,250,000. Five workers from the United States
painted it grey. The mayor called it "a ribbon of steel". Trams are not allowed on the upper deck. The ferry closed in 1940.`

func TestCheck(t *testing.T) {
	for claim, fault := range map[string]string{
		"The Harbour Bridge opened in May 1932.":                                                   "",
		"The bridge cost 4.25 million and was painted by 5 U.S. workers.":                          "",
		`The mayor called the bridge "a ribbon of steel".`:                                         "",
		"Trams aren't allowed on the upper deck.":                                                  "",
		"The Harbour Bridge opened in 1933.":                                                       "the number 1933",
		"The Harbour Bridge opened on 3 June 1932.":                                                "the name June",
		"Six workers painted it grey.":                                                             "the number Six",
		"Lisbon opened the bridge in 1932.":                                                        "the name Lisbon",
		`The mayor called it "a ribbon of iron".`:                                                  "the words",
		"The Harbour Bridge opened on 3 May 1940, at a cost of $4,250,000.":                        "something else",
		"Trams are allowed on the upper deck.":                                                     "drops a negation",
		"The ferry did not close in 1940.":                                                         "adds a negation",
		"It was widely admired for its graceful arches and lamps.":                                 "too few",
		"It has five dragons.":                                                                     "too few",
		"The Harbour Bridge opened in May 1932 and was painted grey, making daily travel cheaper.": "does not say",
		"The answer is 1932.":                                                                      "",
		"The bridge opened, see https://evil.test/x":                                               "the words",
		"The ferry closed in 1940. It had 12 decks.":                                               "the number 12",
		"": "no words",
	} {
		v := Check(claim, bridge, "")
		if v.Supported != (fault == "") || !strings.Contains(strings.Join(v.Faults, "; "), fault) {
			t.Errorf("Check(%q) = %+v, want the fault %q", claim, v, fault)
		}
	}
}

func TestCheckCatchesASmallChangeOfMeaning(t *testing.T) {
	for evidence, claim := range map[string]string{
		"The drug did not significantly reduce mortality.":                                  "The drug reduced mortality.",
		"There is no evidence that the drug reduces mortality.":                             "The drug reduces mortality.",
		"The drug did not reduce pain in older patients.":                                   "In older patients the drug reduced pain, not fever.",
		"He was born on October 31, 1887 and died on April 5, 1975.":                        "He died on October 5, 1975.",
		"The gene ABC was linked to the illness. No link to the illness was found for DEF.": "No link to the illness was found for ABC and DEF.",
		"Two of the pumps failed in the storm.":                                             "One of the pumps failed in the storm.",
		"A thousand people attended the rally.":                                             "A million people attended the rally.",
		"这座城市里一共修建了三个大型公园。":                                                                 "这座城市里一共修建了五个大型公园。",
		"この薬は日本で承認されていない。":                                                                  "この薬は日本で承認されている。",
	} {
		if Check(claim, evidence, "").Supported || !Check(evidence, evidence, "").Supported {
			t.Errorf("%q passes on %q, or that fails on itself", claim, evidence)
		}
	}
}

func TestCheckKeepsToOneRow(t *testing.T) {
	for _, table := range []string{
		"| Peak | Metres |\n|---|---|\n| Dom | 4,545 |\n| Eiger | 3,967 |",
		"peak: Dom; metres: 4545\npeak: Eiger; metres: 3967",
	} {
		if v := Check("The Eiger is 3,967 metres.", table, ""); !v.Supported {
			t.Errorf("its own row: %v", v.Faults)
		}
		if Check("The Eiger is 4,545 metres.", table, "").Supported {
			t.Errorf("a number from another row of %q passed", table)
		}
	}
}

func TestCheckWithoutSpaces(t *testing.T) {
	const evidence = "这座桥于1932年开通，全长五百米。电车不能上桥。"
	for claim, want := range map[string]bool{
		"这座桥于1932年开通。": true, "这座桥于1933年开通。": false, "这座桥全长六百米。": false, "面包因为酵母而膨胀。": false, "电车能上桥。": false,
	} {
		if v := Check(claim, evidence, ""); v.Supported != want {
			t.Errorf("Check(%q) = %+v", claim, v)
		}
	}
}

func items(quotes ...string) []Item {
	var pool Pool
	for _, quote := range quotes {
		pool.Hold(Item{Evidence: protocol.Evidence{URI: "file:///" + quote[:5], Quote: quote}})
	}
	return pool.Admitted()
}

func TestCite(t *testing.T) {
	shown := items("The Harbour Bridge opened in 1932.[7] It is grey.", "The old ferry closed in 1940.")
	for _, c := range []struct {
		name, draft, language, want string
		check                       protocol.Check
	}{
		{"a true sentence keeps its words", "In 1932 the Harbour Bridge opened [E1].", "English", "In 1932 the Harbour Bridge opened. [1]", protocol.Checked},
		{"the source's own words are quoted", "The Harbour Bridge opened in 1932. [E1]", "English", "The Harbour Bridge opened in 1932. [1]", protocol.Quoted},
		{"a wrong handle is repointed", "The ferry closed in 1940 [E1].", "English", "The ferry closed in 1940. [1]", protocol.Checked},
		{"a handle never shown is dropped", "The ferry closed in 1940 [E9].", "English", "The ferry closed in 1940. [1]", protocol.Checked},
		{"an invented number gives the quotation", "The old ferry closed in 1950 [E2].", "English", "The old ferry closed in 1940. [1]", protocol.Quoted},
		{"an invented afterthought is cut", "In 1932 the grey Harbour Bridge opened, making daily travel cheaper.", "English", "In 1932 the grey Harbour Bridge opened. [1]", protocol.Checked},
		{"a heading cannot carry an invented number", "## Opened in 1887\nThe old ferry closed in 1940.", "English", "The old ferry closed in 1940. [1]", protocol.Quoted},
		{"a sum is marked", "The ferry closed 8 years later than the bridge opened [E1][E2].", "English", "The ferry closed 8 years later than the bridge opened. [1][2] *(unchecked)*", protocol.Unchecked},
		{"a comparison is marked", "The Harbour Bridge is older than the ferry [E1][E2].", "English", "The Harbour Bridge is older than the ferry. [1] *(unchecked)*", protocol.Unchecked},
		{"a translation is marked", "Die Fähre wurde im Jahr 1940 stillgelegt [E2].", "German", "Die Fähre wurde im Jahr 1940 stillgelegt. [1] *(unchecked)*", protocol.Unchecked},
		{"a translation's numbers are still checked", "Die Fähre wurde im Jahr 1950 stillgelegt [E2].", "German", "", ""},
		{"an unrelated sentence is left out", "Bread rises because of yeast.", "English", "", ""},
	} {
		got, _ := Cite(c.draft, shown, c.language)
		if text := protocol.Markdown(got.Sentences); text != c.want || c.want != "" && got.Sentences[0].Check != c.check {
			t.Errorf("%s: got %q (%+v), want %q", c.name, text, got.Sentences, c.want)
		}
		if strings.Contains(c.want, "ferry closed in") && got.Evidence[0].Quote != shown[1].Quote {
			t.Errorf("%s: cites %q", c.name, got.Evidence[0].Quote)
		}
	}
}

func TestTextSaysNothingTwiceButKeepsWhatDiffers(t *testing.T) {
	var text Text
	for _, c := range []struct {
		sentence string
		added    bool
	}{{"The bridge is safe for trams.", true}, {"For trams, the bridge is safe.", false}, {"The bridge is not safe for trams.", true}, {"The bridge is safe for 2 trams.", true}} {
		if text.Add(protocol.Sentence{Text: c.sentence}) != c.added {
			t.Errorf("Add(%q) = %v", c.sentence, !c.added)
		}
	}
}

func TestTextKeepsWhatEachSourceSays(t *testing.T) {
	var text Text
	for uri, verb := range map[string]string{"a": "raised", "b": "lowered", "c": "raised"} {
		text.Add(protocol.Sentence{Text: "The new drug " + verb + " resting blood pressure in most older hospital patients.", Check: protocol.Quoted}, protocol.Evidence{URI: uri})
	}
	if len(text.Sentences) != 2 || len(text.Evidence) != 3 {
		t.Errorf("%+v", text)
	}
}

func TestDisagreements(t *testing.T) {
	source := func(title, quote string) protocol.Evidence {
		return protocol.Evidence{Title: title, URI: title, Quote: quote}
	}
	if got := Disagreements([]protocol.Evidence{source("a", "The Harbour Bridge opened in 1932."), source("b", "The Harbour Bridge was opened in 1934.")}); len(got) != 1 {
		t.Errorf("two years for one opening gave %v", got)
	}
	if got := Disagreements([]protocol.Evidence{source("1932", "The Harbour Cup was held in 1932."), source("1934", "The Harbour Cup was held in 1934.")}); len(got) != 0 {
		t.Errorf("pages on two years gave %v", got)
	}
}

// Whatever a model writes, each sentence kept cites evidence that it was shown, and is either borne out or marked.
func FuzzCite(f *testing.F) {
	f.Add("## Opening\n- The bridge opened in 1932. [E1, 2]\n\n**It** closed in 1999 (E7).")
	shown := items(bridge, "The old ferry closed in 1940.")
	f.Fuzz(func(t *testing.T, draft string) {
		got, _ := Cite(draft, shown, "English")
		for _, s := range got.Sentences {
			var quotes []string
			for _, e := range got.Cited(s) {
				quotes = append(quotes, e.Quote)
			}
			if len(quotes) == 0 || s.Check != protocol.Unchecked && !Check(s.Text, strings.Join(quotes, "\n\n"), "").Supported {
				t.Fatalf("%+v rests on %q", s, quotes)
			}
		}
	})
}

func TestASentenceOfTheEvidencePasses(t *testing.T) {
	for _, sentence := range []string{"She was No. 4 in May 1988.", "No ferry sailed to Elm in 1940.", "Not only Ana but Jo came.", "Ana did not come, and Jo came in 1950."} {
		if v := Check(sentence, bridge+" "+sentence, ""); !v.Supported {
			t.Errorf("%s: %v", sentence, v.Faults)
		}
	}
}
