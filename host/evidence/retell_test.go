package evidence

import (
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

const (
	film     = "Wet Tuesday: Wet Tuesday is a comedy directed by Ana Rook in 1990."
	director = "Ana Rook: Ana Rook (born 3 May 1950) is a film director. She lives in Elm with about 40 hens."
)

func TestTheSentenceThatAnswersComesBeforeTheOneThatLeadsToIt(t *testing.T) {
	for question, first := range map[string]string{
		"When was the director of the comedy Wet Tuesday born?":           "Ana Rook (born 3 May 1950)",
		"The comedy Wet Tuesday was directed by a woman who lives where?": "Ana Rook lives in Elm",
		"Who directed the comedy Wet Tuesday?":                            "Wet Tuesday is a comedy",
	} {
		if got := quotes(t, question, 100, film, director); !strings.HasPrefix(got, first) {
			t.Errorf("%s: %s", question, got)
		}
	}
}

func TestACapitalAtTheStartIsNobody(t *testing.T) {
	for sentence, someone := range map[string]bool{"Millers built it.": false, "Jo Ash built it.": true, "It was built by Ash.": true} {
		if pointOf("Who built it?").offers(text.Words(sentence)) != someone {
			t.Errorf("%q names someone: %v", sentence, !someone)
		}
	}
}

func TestAPronounIsNamedOnlyBeyondDoubt(t *testing.T) {
	for passage, want := range map[string]string{
		"Elm Mill: Elm Mill is a flour mill. It burned in 1911.":                             "Elm Mill burned in 1911.",
		"Elm Mill: Elm Mill is a flour mill. Its roof burned in 1911.":                       "Elm Mill's roof burned in 1911.",
		"Elm Mill: Elm Mill is a flour mill. A barn stood near. It burned in 1911.":          "",
		"Elm Mill: Elm Mill is a mill built by Jo Ash. He burned it in 1911.":                "",
		"Jo Ash: Jo Ash (1850–1920) was the builder of a mill. It burned in 1911.":           "",
		"Jo Ash: Jo Ash is a miller who built a barn. It burned in 1911.":                    "",
		"Notes on mills: Elm Mill is a flour mill. It burned in 1911.":                       "",
		"Jo Ash (miller): Jo Ash (1850–1920) was a miller. She burned her own mill in 1911.": "Jo Ash burned her own mill in 1911.",
	} {
		if got := protocol.Markdown(admit(t, "When was it burned?", 100, passage).Answer(Text{}).Sentences); strings.TrimSuffix(got, " [1]") != want {
			t.Errorf("%s: %q", passage, got)
		}
	}
}

func TestARetellingStandsOnlyOnItsOneSentence(t *testing.T) {
	retelling := admit(t, "How many hens does the director of the comedy Wet Tuesday keep?", 100, film, director).RetellAnswer()
	for draft, stands := range map[string]bool{
		"Ana Rook lives with about 40 hens.":                      true,
		"Ana Rook of Wet Tuesday lives with about 40 hens.":       true,
		"Ana Rook lives with 40 hens.":                            false, // the hedge is lost
		"Ana Rook lives with 1990 hens.":                          false, // the number is another sentence's
		"Ana Rook lives with about 40 brown hens.":                false,
		"Ana Rook lives with hens in Elm.":                        false, // it gives no amount
		"Ana Rook keeps about 40 hens.":                           false, // only the question says so
		"She lives with about 40 hens.":                           false,
		"About 40 hens":                                           false,
		"The director of the comedy Wet Tuesday lives with hens.": false,
		"Does the director Ana Rook keep about 40 hens here?":     false,
	} {
		if retelling.Stands(draft) != stands {
			t.Errorf("%q stands: %v", draft, !stands)
		}
	}
}

func TestARetellingKeepsWhoDidWhat(t *testing.T) {
	retelling := admit(t, "Who was the hostage?", 100, "Elm: At Elm Hall, Jo Ash gave his son Tom to the king as a hostage.").RetellAnswer()
	for draft, stands := range map[string]bool{
		"Jo Ash gave his son Tom as a hostage.":          true,
		"The hostage was his son Tom.":                   true,
		"The hostage was Tom, the son of the king's Jo.": false,
		"Elm Hall gave his son Tom as a hostage.":        false,
		"His son Tom gave his son Tom as a hostage.":     false,
		"Jo Ash gave who as a hostage.":                  false,
	} {
		if retelling.Stands(draft) != stands {
			t.Errorf("%q stands: %v", draft, !stands)
		}
	}
}

func TestALaterNoteThatAnswersDifferentlyIsQuotedAndFillerIsNot(t *testing.T) {
	got := quotes(t, "When is the final garden report due?", 100, "Kickoff: The final garden report is due in May 2030. Present: Ana, Jo\n\nAccept cookies",
		"Catch-up: The pump arrived late. The funder moved the final garden report to 2031.")
	if !strings.Contains(got, "2031") || strings.Contains(got, "cookies") {
		t.Error(got)
	}
}
