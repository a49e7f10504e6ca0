package export

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/fontscan"
	"github.com/go-text/typesetting/language"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/goregular"
)

// A typecase finds a font for each character: its own, else the user's choice, else one of the system's.
type typecase struct {
	regular, bold *font.Face
	chosen        []*font.Face
	// system is called only for a character that the others lack, as it may have to read every font installed.
	system func() *fontscan.FontMap
}

func newTypecase(o Options) (*typecase, error) {
	regular, err := font.ParseTTF(bytes.NewReader(goregular.TTF))
	bold, boldErr := font.ParseTTF(bytes.NewReader(gobold.TTF))
	t := &typecase{regular: regular, bold: bold, system: sync.OnceValue(o.systemFonts)}
	if path := o.Settings.String("library.pdfFont"); path != "" {
		data, err := os.ReadFile(path)
		if err == nil {
			t.chosen, err = font.ParseTTC(bytes.NewReader(data))
		}
		if err != nil {
			return nil, fmt.Errorf("library.pdfFont %s cannot be used: %w; choose a TrueType or OpenType font", path, err)
		}
	}
	return t, errors.Join(err, boldErr)
}

func (o Options) systemFonts() *fontscan.FontMap {
	fonts := fontscan.NewFontMap(log.New(io.Discard, "", 0))
	if cache, err := os.UserCacheDir(); err == nil && !o.noSystemFonts {
		_ = fonts.UseSystemFonts(filepath.Join(cache, "fieldnote")) // the characters that are then missing are reported
	}
	return fonts
}

// A weight is a typecase's regular or bold side, as the shaper asks for it.
type weight struct {
	*typecase
	own    *font.Face
	aspect font.Aspect
	script language.Script
	// preferred has all that own lacks of the text in hand.
	preferred *font.Face
}

func (t *typecase) weight(bold bool) *weight {
	if bold {
		return &weight{typecase: t, own: t.bold, aspect: font.Aspect{Weight: font.WeightBold}}
	}
	return &weight{typecase: t, own: t.regular}
}

func (w *weight) SetScript(script language.Script) { w.script = script }

// prefer looks for one font for all of text, since a mark cannot join a letter from another font.
func (w *weight) prefer(text []rune) {
	var lacking []rune
	var faces []*font.Face
	for _, r := range slices.DeleteFunc(slices.Clone(text), invisible) {
		if face := w.find(r); face != nil && face != w.own {
			if lacking = append(lacking, r); !slices.Contains(faces, face) {
				faces = append(faces, face)
			}
		}
	}
	for _, face := range slices.Backward(faces) {
		if !slices.ContainsFunc(lacking, func(r rune) bool { return !draws(face, r) }) {
			w.preferred = face
		}
	}
}

func (w *weight) ResolveFace(r rune) *font.Face {
	if face := w.find(r); face != nil {
		return face
	}
	return w.own
}

// find returns nil for a character that cannot be drawn.
func (w *weight) find(r rune) *font.Face {
	if _, ok := w.own.NominalGlyph(r); ok {
		return w.own
	}
	for _, face := range append([]*font.Face{w.preferred}, w.chosen...) {
		if face != nil && draws(face, r) {
			return face
		}
	}
	system := w.system()
	system.SetQuery(fontscan.Query{Families: []string{fontscan.SansSerif}, Aspect: w.aspect})
	system.SetScript(w.script)
	if face := system.ResolveFace(r); face != nil && draws(face, r) {
		return face
	}
	return nil
}

// draws is false of a font that has r only as a coloured picture.
func draws(face *font.Face, r rune) bool {
	glyph, ok := face.NominalGlyph(r)
	_, outlined := face.GlyphData(glyph).(font.GlyphOutline)
	return ok && outlined
}
