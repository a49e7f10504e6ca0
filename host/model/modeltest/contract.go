// Package modeltest holds what every model.Model must do, as tests, and makes random weights to run them on.
package modeltest

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fieldnote-go/fieldnote/host/model"
)

// What the suite asks for. A stand-in for a model can answer each request with Reply.
var (
	lookup = model.Tool{Name: "lookup", Description: "Looks up a term.", Schema: json.RawMessage(
		`{"type":"object","properties":{"term":{"type":"string","enum":["bridge","harbour"]},"limit":{"type":"integer","minimum":1,"maximum":5}},"required":["term"]}`)}
	clock  = model.Tool{Name: "clock", Description: "Tells the time."}
	shape  = json.RawMessage(`{"type":"object","properties":{"name":{"type":"string","maxLength":12},"open":{"type":"boolean"}},"required":["name","open"]}`)
	choice = []string{"north", "north-east", "south"}
)

// Reply is a right answer to any of the suite's requests.
func Reply(req model.Request) model.Reply {
	switch {
	case req.Calling == model.MustCall:
		return model.Reply{Calls: []model.Call{{Name: lookup.Name, Arguments: json.RawMessage(`{"term": "bridge"}`)}}}
	case req.Schema != nil:
		return model.Reply{Text: `{"name": "Harbour", "open": true}`}
	case req.Choices != nil:
		return model.Reply{Text: req.Choices[1]}
	}
	return model.Reply{Text: strings.Repeat(" The bridge over the harbour opened in 1932.", 8)}
}

// Run tests an idle model whose room holds at least 1,024 cells. A remote one is spared the tests of sharing and of exact counts.
func Run(t *testing.T, m model.Model) {
	type law struct {
		name  string
		holds func(*suite)
		asked bool
	}
	_, keeps := m.(model.Keeper)
	_, holds := m.(model.Holder)
	local := !m.Info().Remote
	for _, l := range []law{
		{"TokensAddUpToTheReply", (*suite).streams, true},
		{"StopAndUntilEndAReply", (*suite).stops, true},
		{"RepliesKeepTheirShape", (*suite).shapes, true},
		{"CallsFitTheirSchema", (*suite).calls, true},
		{"ForksOutliveTheirParent", (*suite).forks, true},
		{"CancellingFreesEverything", (*suite).cancels, true},
		{"APrefixStartsTheReply", (*suite).prefixes, local},
		{"SharedCellsCountOnce", (*suite).shares, local},
		{"NoRoomChangesNothing", (*suite).overflows, local},
		{"SeatsRunOut", (*suite).seats, local},
		{"HoldPausesWriting", (*suite).holds, holds},
		{"SavedBranchesComeBack", (*suite).keeps, keeps},
	} {
		if !l.asked {
			continue
		}
		t.Run(l.name, func(t *testing.T) {
			t.Cleanup(func() {
				if used := m.Usage(); used.Cells != 0 || used.Branches != 0 {
					t.Errorf("after pruning every branch, the model still holds %+v", used)
				}
			})
			l.holds(&suite{t, m})
		})
	}
}

type suite struct {
	*testing.T
	m model.Model
}

func (s *suite) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *suite) keep(b model.Branch, err error) model.Branch {
	s.Helper()
	s.check(err)
	s.Cleanup(b.Prune)
	return b
}

func user(text string) model.Message { return model.Message{Role: model.User, Text: text} }

func (s *suite) asked(tools ...model.Tool) model.Branch {
	b := s.keep(s.m.Root(s.Context(), "You are a guide.", tools))
	s.check(b.Append(s.Context(), user("Write a long paragraph about the harbour bridge.")))
	return b
}

// reply generates on a fork, so that b can be asked again.
func (s *suite) reply(b model.Branch, req model.Request) model.Reply {
	s.Helper()
	fork := s.keep(b.Fork(s.Context()))
	defer fork.Prune()
	reply, err := fork.Generate(s.Context(), req)
	s.check(err)
	return reply
}

func (s *suite) streams() {
	b, heard, before := s.asked(), "", s.m.Usage().Written
	reply := s.reply(b, model.Request{MaxTokens: 6, OnToken: func(t model.Token) { heard += t.Text }})
	if reply.Text == "" || heard != reply.Text || !reply.Cut || reply.Written != 6 || s.m.Usage().Written != before+6 {
		s.Errorf("heard %q of %+v; usage %+v", heard, reply, s.m.Usage())
	}
}

func (s *suite) stops() {
	b := s.asked()
	whole := []rune(s.reply(b, model.Request{MaxTokens: 16}).Text)
	stop, heard := string(whole[len(whole)/2:][:3]), ""
	want, _, _ := strings.Cut(string(whole), stop)
	reply := s.reply(b, model.Request{MaxTokens: 16, Stop: []string{stop}, OnToken: func(t model.Token) { heard += t.Text }})
	if reply.Text != want || heard != want || reply.Cut {
		s.Errorf("stopping %q at %q gave %+v, and %q was heard", string(whole), stop, reply, heard)
	}
	reply = s.reply(b, model.Request{MaxTokens: 16, Until: func(text string) bool { return len(text) >= 3 }})
	if len(reply.Text) < 3 || len(reply.Text) >= len(string(whole)) || reply.Cut {
		s.Errorf("until three bytes gave %+v", reply)
	}
}

func (s *suite) prefixes() {
	const prefix = "Zürich's bridge"
	heard := ""
	reply := s.reply(s.asked(), model.Request{Prefix: prefix, MaxTokens: 4, OnToken: func(t model.Token) { heard += t.Text }})
	if !strings.HasPrefix(reply.Text, prefix) || reply.Text == prefix || heard != reply.Text {
		s.Errorf("heard %q of %+v", heard, reply)
	}
}

func (s *suite) shapes() {
	b := s.asked()
	for seed := range uint64(3) {
		if reply := s.reply(b, model.Request{Choices: choice, Temperature: 1.5, Seed: seed}); !slices.Contains(choice, reply.Text) || reply.Cut {
			s.Errorf("%+v is not one of %q", reply, choice)
		}
		var got struct {
			Name *string
			Open *bool
		}
		reply := s.reply(b, model.Request{Schema: shape, Temperature: 1.5, Seed: seed})
		if json.Unmarshal([]byte(reply.Text), &got) != nil || got.Name == nil || got.Open == nil || len([]rune(*got.Name)) > 12 {
			s.Errorf("%+v does not fit %s", reply, shape)
		}
	}
}

func (s *suite) calls() {
	b, heard := s.asked(clock, lookup), ""
	reply, err := b.Generate(s.Context(), model.Request{Calling: model.MustCall, Only: []string{lookup.Name}, OnToken: func(t model.Token) { heard += t.Text }})
	if s.check(err); len(reply.Calls) == 0 || heard != "" {
		s.Fatalf("heard %q of %+v", heard, reply)
	}
	for _, call := range reply.Calls {
		var got struct{ Term string }
		if call.Name != lookup.Name || call.ID == "" || json.Unmarshal(call.Arguments, &got) != nil || got.Term != "bridge" && got.Term != "harbour" {
			s.Errorf("call %s(%s) with id %q", call.Name, call.Arguments, call.ID)
		}
		s.check(b.Append(s.Context(), model.Message{Role: model.ToolResult, CallID: call.ID, Text: "It opened in 1932."}))
	}
	if reply := s.reply(b, model.Request{MaxTokens: 4}); reply.Text == "" || reply.Calls != nil {
		s.Errorf("after the results: %+v", reply)
	}
}

func (s *suite) forks() {
	parent := s.asked()
	forks := make([]model.Branch, 4)
	for i := range forks {
		forks[i] = s.keep(parent.Fork(s.Context()))
	}
	parent.Prune()
	parent.Prune()
	if err := parent.Append(s.Context(), user("Hello?")); err == nil {
		s.Error("a pruned branch read a message")
	}
	var lines sync.WaitGroup
	for i, fork := range forks {
		lines.Go(func() {
			for range 2 {
				err := fork.Append(s.Context(), user(strings.Repeat("Mention the boats. ", i+1)))
				reply, failed := fork.Generate(s.Context(), model.Request{MaxTokens: 3})
				if err = errors.Join(err, failed); err != nil || reply.Written == 0 {
					s.Errorf("fork %d: %+v, %v", i, reply, err)
				}
			}
		})
	}
	lines.Wait()
}

func (s *suite) cancels() {
	b := s.asked()
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	doomed := s.keep(b.Fork(ctx))
	if _, err := doomed.Generate(ctx, model.Request{MaxTokens: 40, OnToken: func(model.Token) { cancel() }}); !errors.Is(err, context.Canceled) {
		s.Errorf("a cancelled reply gave %v", err)
	}
	doomed.Prune()
	if reply := s.reply(b, model.Request{MaxTokens: 2}); reply.Written == 0 {
		s.Errorf("after a cancelled sibling: %+v", reply)
	}
}

func (s *suite) shares() {
	parent := s.asked()
	shared, read := parent.Cells(), s.m.Usage().Read
	one, other := s.keep(parent.Fork(s.Context())), s.keep(parent.Fork(s.Context()))
	if used := s.m.Usage(); used.Cells != shared || used.Read != read || used.Branches != 3 || one.Cells() != shared {
		s.Errorf("forking %d cells came to %+v", shared, used)
	}
	const text = "There are forty fishing boats in the harbour."
	s.check(one.Append(s.Context(), user(text)))
	own := one.Cells() - shared
	if extra := own - s.m.Count(text); extra < 0 || extra > 3 || other.Cells() != shared {
		s.Errorf("a text of %d cells took %d, and its sibling has %d", s.m.Count(text), own, other.Cells())
	}
	if parent.Prune(); s.m.Usage().Cells != shared+own {
		s.Errorf("with the parent pruned, %d cells are in use, not %d", s.m.Usage().Cells, shared+own)
	}
	if one.Prune(); s.m.Usage().Cells != shared {
		s.Errorf("with one fork left, %d cells are in use, not %d", s.m.Usage().Cells, shared)
	}
}

func (s *suite) overflows() {
	b := s.asked()
	cells, want := b.Cells(), s.reply(b, model.Request{MaxTokens: 4}).Text
	for _, times := range []int{1, 1000} {
		if err := b.Append(s.Context(), user("Short."), user(strings.Repeat("boat ", times*s.m.Info().Room))); !errors.Is(err, model.ErrNoRoom) {
			s.Errorf("a text %d times the room gave %v", times, err)
		}
	}
	if got := s.reply(b, model.Request{MaxTokens: 4}).Text; b.Cells() != cells || got != want {
		s.Errorf("the branch went from %d cells and %q to %d and %q", cells, want, b.Cells(), got)
	}
}

func (s *suite) seats() {
	b := s.asked()
	var last model.Branch
	for range s.m.Info().Seats - 1 {
		last = s.keep(b.Fork(s.Context()))
	}
	if _, err := b.Fork(s.Context()); !errors.Is(err, model.ErrNoRoom) {
		s.Errorf("one fork too many gave %v", err)
	}
	last.Prune()
	s.reply(b, model.Request{MaxTokens: 1})
}

func (s *suite) holds() {
	b, holder := s.asked(), s.m.(model.Holder)
	waiting := s.keep(b.Fork(s.Context()))
	holder.Hold(true)
	defer holder.Hold(false)
	done := make(chan error, 1)
	go func() {
		_, err := waiting.Generate(s.Context(), model.Request{MaxTokens: 2})
		done <- err
	}()
	ctx, cancel := context.WithTimeout(s.Context(), 200*time.Millisecond)
	defer cancel()
	if reply, err := b.Generate(ctx, model.Request{MaxTokens: 1}); !errors.Is(err, context.DeadlineExceeded) || len(done) > 0 {
		s.Errorf("a held model gave %+v, %v", reply, err)
	}
	b.Prune()
	holder.Hold(false)
	s.check(<-done)
}

func (s *suite) keeps() {
	b, keeper, path := s.asked(), s.m.(model.Keeper), filepath.Join(s.TempDir(), "trunk")
	_, err := b.Generate(s.Context(), model.Request{MaxTokens: 3})
	s.check(errors.Join(err, keeper.Save(s.Context(), b, path)))
	follow := func(b model.Branch) string {
		defer b.Prune()
		s.check(b.Append(s.Context(), user("Go on.")))
		return s.reply(b, model.Request{MaxTokens: 6}).Text
	}
	cells, want := b.Cells(), follow(b)
	read := s.m.Usage().Read
	restored := s.keep(keeper.Restore(s.Context(), path))
	if restored.Cells() != cells || s.m.Usage().Read != read {
		s.Errorf("%d cells came back as %d, for %d tokens read", cells, restored.Cells(), s.m.Usage().Read-read)
	}
	if got := follow(restored); got != want {
		s.Errorf("the restored branch said %q, and the original %q", got, want)
	}
	whole, err := os.ReadFile(path)
	s.check(err)
	flipped := slices.Clone(whole)
	flipped[len(flipped)/2] ^= 1
	for _, damaged := range [][]byte{nil, whole[:len(whole)/2], flipped} {
		s.check(os.WriteFile(path, damaged, 0o600))
		if _, err := keeper.Restore(s.Context(), path); err == nil {
			s.Errorf("a damaged file of %d bytes was restored", len(damaged))
		}
	}
}
