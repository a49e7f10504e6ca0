// Package mupdf reads and draws pages with the MuPDF that go-fitz links.
//
// It calls the library itself, as go-fitz's Go functions take no password, give no positions, and let some of the
// library's errors end the process.
package mupdf

import (
	"errors"

	"github.com/fieldnote-go/fieldnote/plugins/documents/internal/layout"
)

// ErrMemory ends the reading of a document.
var ErrMemory = errors.New("it holds more than can be read within the limit of 2 GB of memory; print it to a new PDF, or split it")

// A Page is what is drawn on one page, in the order it is drawn.
type Page struct {
	layout.Page
	// Damaged is set where MuPDF had to skip something that it could not parse.
	Damaged bool
}
