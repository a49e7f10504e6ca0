//go:build !cgo

package mupdf

import (
	"errors"
	"image"

	"github.com/fieldnote-go/fieldnote/plugins/documents/internal/layout"
)

var errNoCgo = errors.New("this fieldnote was built without cgo and cannot read PDF; install a C compiler and build it again")

// A Document cannot be opened in this build.
type Document struct {
	Title string
	Pages int
}

func Open([]byte, string, string) (*Document, error)                 { return nil, errNoCgo }
func (*Document) Page(int) (Page, error)                             { return Page{}, errNoCgo }
func (*Document) Draw(int, layout.Box, float32) (*image.RGBA, error) { return nil, errNoCgo }
func (*Document) LacksFont() bool                                    { return false }
func (*Document) Close()                                             {}
