package pages

import (
	"context"
	"slices"
	"time"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/view"
)

// shelfSize bounds the list; search reaches the rest.
const shelfSize = 200

// A Shelf is the library as a surface lists it.
type Shelf struct {
	Search  string
	Groups  []Row
	Problem string
}

// A Row is the briefs under one heading.
type Row struct {
	Name  string
	Books []Book
}

// A Book is one brief on the shelf.
type Book struct {
	ID, Question string
	Running      bool
}

// Search is the shelf of the briefs that match a query. It may have to wait for the reranker.
func Search(ctx context.Context, h *host.Host, query string) Shelf {
	shelf := Shelf{Search: query}
	hits, err := h.SearchLibrary(ctx, query, 20)
	for _, hit := range hits {
		shelf.add("Best matches", Book{ID: hit.ID, Question: hit.Question})
	}
	if err != nil {
		shelf.Problem = err.Error()
	}
	return shelf
}

func shelve(l *library.Library, live *view.Run, interrupted []library.Begun) (shelf Shelf) {
	if live != nil && live.Exchange == 0 {
		shelf.add("Now", Book{live.Brief, live.Ask.Question, true})
	}
	for _, begun := range interrupted {
		shelf.add("Interrupted", Book{ID: begun.ID, Question: begun.Ask.Question})
	}
	listing, err := l.List()
	for _, b := range listing.Briefs[:min(len(listing.Briefs), shelfSize)] {
		shelf.add(age(b.Created, time.Now()), Book{b.ID, b.Question, live != nil && live.Brief == b.ID})
	}
	for _, damage := range listing.Damaged {
		shelf.add("Damaged", Book{ID: damage.ID, Question: damage.ID})
	}
	if err != nil {
		shelf.Problem = err.Error()
	} else if older := len(listing.Briefs) - shelfSize; older > 0 {
		shelf.Problem = "Search finds " + view.Count(older, "older brief") + " too."
	}
	return shelf
}

// add lists a brief once, under the first heading that it is offered for.
func (s *Shelf) add(heading string, book Book) {
	if slices.ContainsFunc(s.Books(), func(b Book) bool { return b.ID == book.ID }) {
		return
	}
	if len(s.Groups) == 0 || s.Groups[len(s.Groups)-1].Name != heading {
		s.Groups = append(s.Groups, Row{Name: heading})
	}
	row := &s.Groups[len(s.Groups)-1]
	row.Books = append(row.Books, book)
}

// Books lists the shelf without its headings.
func (s Shelf) Books() (books []Book) {
	for _, row := range s.Groups {
		books = append(books, row.Books...)
	}
	return books
}

func age(t, now time.Time) string {
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())
	switch {
	case !t.Before(today):
		return "Today"
	case !t.Before(today.AddDate(0, 0, -7)):
		return "This past week"
	}
	return t.In(now.Location()).Format("January 2006")
}
