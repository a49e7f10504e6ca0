package library

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/model/scripted"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/rerank"
)

// likes is a reranker that finds relevant only what holds its word.
type likes struct {
	scripted.Reranker
	word  string
	knows bool
}

func (l likes) Knows(string) bool { return l.knows }

func (l likes) Score(_ context.Context, _ string, passages []string) (scores []float64, _ error) {
	for _, p := range passages {
		scores = append(scores, float64(18*strings.Count(p, l.word)-9))
	}
	return scores, nil
}

func search(t *testing.T, l *Library, judge likes, query string) (found []string) {
	t.Helper()
	hits, err := l.Search(t.Context(), func(context.Context) (rerank.Reranker, error) { return judge, nil }, query, 10)
	must(t, err)
	for _, hit := range hits {
		found = append(found, hit.Question)
	}
	return found
}

func TestWordsNarrowAndTheRerankerOrders(t *testing.T) {
	l := fresh(t)
	first := settle(t, l, "Why do glaciers retreat?", "")
	for _, q := range []string{"Which glacier is in Zürich?", "冰川为什么后退", "Кто открыл ледники?"} {
		settle(t, l, q, "")
	}
	settle(t, l, "Is the ice melting?", "")
	equal(t, search(t, l, likes{word: "melting", knows: true}, "thaw"), []string{"Is the ice melting?"})
	for i := range 20 {
		settle(t, l, fmt.Sprint("Tide table ", i), "")
	}
	settle(t, l, "And the moraines?", first.ID)

	equal(t, search(t, l, likes{word: "Zürich", knows: true}, "retreating glacier"), []string{"Which glacier is in Zürich?", "Why do glaciers retreat?"})
	for query, want := range map[string][]string{
		"retreating glacier": {"Why do glaciers retreat?", "Which glacier is in Zürich?"},
		"ZURICH":             {"Which glacier is in Zürich?"},
		"moraine":            {"Why do glaciers retreat?"},
		"后退":                 {"冰川为什么后退"},
		"ледники":            {"Кто открыл ледники?"},
		"volcano":            nil,
		"?!":                 nil,
	} {
		equal(t, search(t, l, likes{}, query), want)
	}
}

func TestADeletedBriefIsInNoFile(t *testing.T) {
	l := fresh(t)
	id := settle(t, l, "canary", "").ID
	settle(t, l, "tides", "")
	saveTrunk(t, l, id, "canary")
	begin(t, l, "canary again", id).Release()
	questions(t, l)
	search(t, l, likes{}, "tides")
	holding := func() (n int) {
		for _, content := range files(t, l.settings.Dir()) {
			n += min(1, strings.Count(content, "canary"))
		}
		return n
	}
	equal(t, holding(), 7) // three in its folder, two catalogues, the trunk and a journal
	must(t, l.Delete(id))
	equal(t, holding(), 0)
	equal(t, search(t, l, likes{}, "canary tides"), []string{"tides"})
}

func TestVerifyTellsAChangedSourceFromAChangedRecord(t *testing.T) {
	verify := func(r protocol.Record, now Reading, err error) Verification {
		r.Evidence[0].Digest = "then"
		v, err := Verify(t.Context(), Brief{Record: r}, func(context.Context, protocol.Evidence) (Reading, error) { return now, err })
		must(t, err)
		return v
	}
	const holds = "Long ago.  It was lit\r\nin 1874."
	for _, c := range []struct {
		now   Reading
		err   error
		want  State
		sound bool
	}{
		{Reading{holds, "then"}, nil, Unchanged, true},
		{Reading{holds, "now"}, nil, Changed, true},
		{Reading{"It was lit in 1875.", "now"}, nil, QuoteGone, false},
		{Reading{"It was lit in 1875.", "then"}, nil, Misquoted, false},
		{Reading{}, fs.ErrNotExist, Missing, false},
		{Reading{}, errors.New("timed out"), NotRead, true},
	} {
		v := verify(record("q"), c.now, c.err)
		equal(t, []any{v.Evidence[0].State, v.Sound()}, []any{c.want, c.sound})
	}
	for want, edit := range map[string]func(*protocol.Sentence){
		"fails the citation check":     func(s *protocol.Sentence) { s.Text = "The lamp was lit in 1875." },
		"is marked as quoted":          func(s *protocol.Sentence) { s.Check = protocol.Quoted },
		"cites [2], which is not":      func(s *protocol.Sentence) { s.Citations = []int{2} },
		"is not that of its sentences": func(s *protocol.Sentence) { s.Text = "It was lit in 1874." },
	} {
		r := record("q")
		edit(&r.Sentences[0])
		if v := verify(r, Reading{holds, "then"}, nil); v.Sound() || !strings.Contains(v.Faults[0], want) {
			t.Errorf("got %q, want %s", v.Faults, want)
		}
	}
}
