package library

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/evidence"
	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// A Verification is how a brief stands to its evidence, and its evidence to the sources as they are now.
type Verification struct {
	ID        string `json:"id"`
	Sentences int    `json:"sentences"`
	// Faults are where the record disagrees with itself or cannot be read.
	Faults   []string  `json:"faults"`
	Evidence []Finding `json:"evidence"`
}

// A Finding is the state of one piece of evidence.
type Finding struct {
	Exchange int    `json:"exchange,omitempty"`
	N        int    `json:"n"`
	URI      string `json:"uri"`
	State    State  `json:"state"`
	// Detail says why a source is missing or was not read.
	Detail string `json:"detail,omitempty"`
}

// A State is what reading a source again showed.
type State string

// The states.
const (
	Unchanged State = "unchanged"  // the quote is there, and nothing shows that the source has changed
	Changed   State = "changed"    // the source has changed, but still holds the quote
	QuoteGone State = "quote_gone" // the source has changed, and no longer holds the quote
	Misquoted State = "misquoted"  // the source has not changed, yet lacks the quote
	Missing   State = "missing"    // the source is gone or damaged
	NotRead   State = "not_read"   // nothing is known
)

// Sound reports whether nothing was found wrong. A source that changed around its quote, or was not read, is no fault.
func (v Verification) Sound() bool {
	return len(v.Faults) == 0 && !slices.ContainsFunc(v.Evidence, func(f Finding) bool {
		return f.State == QuoteGone || f.State == Misquoted || f.State == Missing
	})
}

// A Reading is a source as it is now. A picture has no text.
type Reading struct{ Text, Digest string }

// A Reader reads again the source of some evidence. Its error matches fs.ErrNotExist if the source is gone.
type Reader func(context.Context, protocol.Evidence) (Reading, error)

// Verify checks each sentence against the stored evidence, and each quote against its source, read once.
func Verify(ctx context.Context, b Brief, read Reader) (Verification, error) {
	v := Verification{ID: b.ID, Faults: []string{}, Evidence: []Finding{}}
	for _, damage := range b.Damaged {
		v.Faults = append(v.Faults, damage.Error())
	}
	type result struct {
		Reading
		err error
	}
	sources := map[string]result{}
	for _, r := range b.Records() {
		v.Sentences, v.Faults = v.Sentences+len(r.Sentences), append(v.Faults, faults(r)...)
		for _, e := range r.Evidence {
			// A picture and a search result share their page's address, but not its fate.
			key := fmt.Sprint(e.URI, e.Media, e.Digest == "")
			now, ok := sources[key]
			if !ok {
				now.Reading, now.err = read(ctx, e)
				now.Text = protocol.OneLine(now.Text)
				sources[key] = now
			}
			finding := Finding{Exchange: r.Exchange, N: e.N, URI: e.URI, State: stateOf(e, now.Reading, now.err)}
			if now.err != nil {
				finding.Detail = now.err.Error()
			}
			v.Evidence = append(v.Evidence, finding)
		}
	}
	return v, ctx.Err()
}

func stateOf(e protocol.Evidence, now Reading, err error) State {
	holds := strings.Contains(now.Text, protocol.OneLine(e.Quote))
	known := e.Digest != "" && now.Digest != ""
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Missing
	case err != nil:
		return NotRead
	case holds && known && e.Digest != now.Digest:
		return Changed
	case holds:
		return Unchanged
	case known && e.Digest == now.Digest:
		return Misquoted
	}
	return QuoteGone
}

func faults(r protocol.Record) (found []string) {
	where := ""
	if r.Exchange > 0 {
		where = fmt.Sprintf("follow-up %d, ", r.Exchange)
	}
	for i, s := range r.Sentences {
		if fault := faultOf(s, r.Evidence); fault != "" {
			found = append(found, fmt.Sprintf("%ssentence %d %s: %s", where, i+1, fault, s.Text))
		}
	}
	if r.Answer != protocol.Markdown(r.Sentences) {
		found = append(found, where+"the answer's text is not that of its sentences")
	}
	return found
}

func faultOf(s protocol.Sentence, all []protocol.Evidence) string {
	var quotes, titles []string
	for _, n := range s.Citations {
		at := slices.IndexFunc(all, func(e protocol.Evidence) bool { return e.N == n })
		if at < 0 {
			return fmt.Sprintf("cites [%d], which is not in the record", n)
		}
		quotes, titles = append(quotes, all[at].Quote), append(titles, all[at].Title)
	}
	switch s.Check {
	case protocol.Quoted:
		if !slices.ContainsFunc(quotes, func(quote string) bool { return holdsWords(quote, s) }) {
			return "is marked as quoted, but is not in what it cites"
		}
	case protocol.Checked:
		if verdict := evidence.Check(s.Text, strings.Join(quotes, "\n\n"), strings.Join(titles, "\n")); !verdict.Supported {
			return "fails the citation check (" + strings.Join(verdict.Faults, "; ") + ")"
		}
	}
	return ""
}

// holdsWords allows for a quoted sentence being shown without its source's markup.
func holdsWords(quote string, s protocol.Sentence) bool {
	return strings.Contains(text.Plain(quote), s.Text) || strings.Contains(quote, s.Support) && strings.Contains(text.Plain(s.Support), s.Text)
}
