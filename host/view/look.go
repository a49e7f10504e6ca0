package view

import (
	"fmt"
	"math"
)

// A Colour is "#rrggbb".
type Colour string

// A Palette is one theme. Every text colour reads at 4.5:1 or better on every ground.
type Palette struct {
	// The grounds: the page, what lies above it, what lies below it, and behind a highlighted sentence.
	Paper, Raised, Sunken, Highlight Colour
	// Rule draws hairlines, and Edge the outline of a control.
	Rule, Edge Colour
	Ink, Quiet Colour
	Accent     Colour
	// Good, Caution and Bad only ever carry meaning.
	Good, Caution, Bad Colour
}

// A Look is the name and the colours of every surface.
type Look struct {
	Name        string
	Light, Dark Palette
}

// NewLook takes the name and accent settings. An accent is darkened or lightened until it can be read in each theme.
func NewLook(name string, accent Colour) Look {
	look := Look{
		Name: name,
		Light: Palette{
			Paper: "#faf8f3", Raised: "#fffefb", Sunken: "#f2eee6", Highlight: "#e4e9f7", Rule: "#e4dfd3", Edge: "#8f887a",
			Ink: "#211e19", Quiet: "#686155", Accent: "#2f4da3", Good: "#2b6b3f", Caution: "#855700", Bad: "#ac2f24",
		},
		Dark: Palette{
			Paper: "#1b1a18", Raised: "#252321", Sunken: "#151413", Highlight: "#2c3450", Rule: "#33302c", Edge: "#78726a",
			Ink: "#ebe6dc", Quiet: "#a9a295", Accent: "#a3b8f5", Good: "#86c79a", Caution: "#e0b360", Bad: "#f4978c",
		},
	}
	if accent != "" {
		look.Light.adopt(accent)
		look.Dark.adopt(accent)
	}
	return look
}

func (p *Palette) adopt(accent Colour) {
	p.Highlight = p.Paper.mix(accent, 0.08)
	for share := 0.0; share <= 1; share += 0.05 {
		p.Accent = accent.mix(p.Ink, share)
		if min(p.Accent.Contrast(p.Highlight), p.Accent.Contrast(p.Sunken), p.Accent.Contrast(p.Raised)) >= 4.5 {
			return
		}
	}
}

// Contrast is the ratio that WCAG defines, from 1 to 21.
func (c Colour) Contrast(other Colour) float64 {
	a, b := c.luminance()+0.05, other.luminance()+0.05
	return max(a, b) / min(a, b)
}

func (c Colour) luminance() float64 {
	rgb := c.rgb()
	for i, v := range rgb {
		if v /= 255; v <= 0.04045 {
			rgb[i] = v / 12.92
		} else {
			rgb[i] = math.Pow((v+0.055)/1.055, 2.4)
		}
	}
	return 0.2126*rgb[0] + 0.7152*rgb[1] + 0.0722*rgb[2]
}

func (c Colour) mix(other Colour, share float64) Colour {
	a, b, mixed := c.rgb(), other.rgb(), "#"
	for i := range a {
		mixed += fmt.Sprintf("%02x", int(math.Round(a[i]+(b[i]-a[i])*share)))
	}
	return Colour(mixed)
}

func (c Colour) rgb() [3]float64 {
	var r, g, b uint8
	_, _ = fmt.Sscanf(string(c), "#%02x%02x%02x", &r, &g, &b) // the settings table has checked its form
	return [3]float64{float64(r), float64(g), float64(b)}
}
