package openai

import "testing"

func TestABaseURLIsTakenAsPeoplePasteIt(t *testing.T) {
	for base, want := range map[string]string{
		"http://a.test":                     "http://a.test/chat/completions",
		"http://a.test/v1/":                 "http://a.test/v1/chat/completions",
		"http://a.test/v1/chat/completions": "http://a.test/v1/chat/completions",
		"http://a.test/v1?api-version=2":    "http://a.test/v1/chat/completions?api-version=2",
	} {
		c, err := NewClient(Options{BaseURL: base})
		if err != nil {
			t.Fatal(err)
		}
		if got := c.endpoint("chat/completions"); got != want {
			t.Errorf("%s leads to %s", base, got)
		}
	}
}
