package export

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/flopp/go-findfont"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/sfnt"
)

// fallbackFonts are TrueType fonts that Linux, macOS and Windows have for the scripts which the built-in font lacks.
// The PDF library cannot embed PostScript outlines, which rules out Noto Sans CJK.
var fallbackFonts = []string{
	"dejavusans.ttf", "notosans-regular.ttf", "wqy-microhei.ttc", "wqy-zenhei.ttc", "droidsansfallbackfull.ttf", "ipag.ttf", "nanumgothic.ttf",
	"arial unicode.ttf", "arial.ttf", "msyh.ttc", "msjh.ttc", "yugothr.ttc", "malgun.ttf", "seguisym.ttf",
}

type face struct {
	name string
	data []byte
	font *sfnt.Font
}

// newFace takes a TrueType font, or the first in a collection.
func newFace(name string, data []byte) (*face, error) {
	if bytes.HasPrefix(data, []byte("ttcf")) {
		data = firstFont(data)
	}
	parsed, err := sfnt.Parse(data)
	if err == nil && string(data[:4]) == "OTTO" {
		err = errors.New("it has PostScript outlines")
	}
	return &face{name, data, parsed}, err
}

// firstFont copies a collection's first font out as a file of its own, which is all that the PDF library reads.
// From a damaged collection it returns something that will not parse.
func firstFont(collection []byte) []byte {
	const header, entry = 12, 16
	part := func(at, size uint32) []byte {
		end := uint64(len(collection))
		return collection[min(uint64(at), end):min(uint64(at)+uint64(size), end)]
	}
	number := func(at uint32) uint32 { return binary.BigEndian.Uint32(slices.Concat(part(at, 4), make([]byte, 4))) }
	start := number(header)
	tables := number(start+4) >> 16
	out := slices.Clone(part(start, header+entry*tables))
	for at, end := header, len(out); at+entry <= end && len(out) < 2*len(collection); at += entry {
		table := part(binary.BigEndian.Uint32(out[at+8:]), binary.BigEndian.Uint32(out[at+12:]))
		binary.BigEndian.PutUint32(out[at+8:], uint32(len(out)))
		out = append(append(out, table...), make([]byte, -len(table)&3)...)
	}
	return out
}

func (f *face) has(r rune) bool {
	glyph, err := f.font.GlyphIndex(nil, r)
	return err == nil && glyph != 0
}

// width is in ems.
func (f *face) width(r rune) float64 {
	const em = 1000 << 6
	glyph, _ := f.font.GlyphIndex(nil, r)
	advance, _ := f.font.GlyphAdvance(nil, glyph, em, font.HintingNone)
	return float64(advance) / em
}

// A typecase finds a font for each character, and reads the system's only when it has to.
type typecase struct {
	regular, bold *face
	loaded        []*face
	unread        []string
	listed        bool
}

func newTypecase(chosen string) (*typecase, error) {
	t := &typecase{}
	var err error
	if t.regular, err = newFace("go", goregular.TTF); err != nil {
		return nil, err
	}
	if t.bold, err = newFace("gobold", gobold.TTF); err != nil {
		return nil, err
	}
	if chosen != "" {
		if err := t.load(chosen); err != nil {
			return nil, fmt.Errorf("library.pdfFont %s cannot be used: %w; choose a TrueType font", chosen, err)
		}
	}
	return t, nil
}

func (t *typecase) load(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	f, err := newFace(fmt.Sprint("fallback", len(t.loaded)), data)
	if err == nil {
		t.loaded = append(t.loaded, f)
	}
	return err
}

// find returns nil for a character that cannot be drawn.
func (t *typecase) find(r rune, bold bool) *face {
	switch {
	case r > 0xffff || needsShaping(r):
		return nil
	case bold && t.bold.has(r):
		return t.bold
	case t.regular.has(r):
		return t.regular
	}
	for i := 0; i < len(t.loaded) || t.loadNext(); i++ {
		if t.loaded[i].has(r) {
			return t.loaded[i]
		}
	}
	return nil
}

func (t *typecase) loadNext() bool {
	if !t.listed {
		t.unread, t.listed = installedFallbacks(), true
	}
	for len(t.unread) > 0 {
		path := t.unread[0]
		if t.unread = t.unread[1:]; t.load(path) == nil {
			return true
		}
	}
	return false
}

func installedFallbacks() (paths []string) {
	installed := findfont.List()
	for _, name := range fallbackFonts {
		for _, path := range installed {
			if strings.EqualFold(filepath.Base(path), name) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// needsShaping reports whether r is of a script that is unreadable when set one glyph after another, left to right.
func needsShaping(r rune) bool {
	return r >= 0x590 && r < 0x10a0 || // Hebrew to Myanmar, with Arabic, Thai and the scripts of India
		unicode.In(r, unicode.Hebrew, unicode.Arabic, unicode.Khmer, unicode.Mongolian)
}
