package layout

import (
	"cmp"
	"slices"
)

const (
	smallestFigure = 36 // points a side; below it are icons and rules
	figureGap      = 6  // marks this close belong to one figure
	figureMargin   = 14 // takes in the labels around a drawing
	mostShapes     = 256
)

// AddMark adds an image or a drawn path.
func (p *Page) AddMark(b Box, image bool) {
	b = b.overlap(p.Box)
	if !(b.Width() >= 0 && b.Height() >= 0) || !image && b.area() > 0.6*p.Box.area() { // off the page, or its background
		return
	}
	if p.marked = true; image {
		p.imageArea += b.area()
	}
	for i := 0; i < len(p.shapes); i++ {
		if o := b.overlap(p.shapes[i]); o.Width() > -figureGap && o.Height() > -figureGap {
			b, p.shapes, i = b.union(p.shapes[i]), slices.Delete(p.shapes, i, i+1), -1
		}
	}
	if len(p.shapes) < mostShapes || isFigure(b) {
		p.shapes = append(p.shapes, b)
	}
}

func isFigure(b Box) bool { return min(b.Width(), b.Height()) >= smallestFigure }

// Figures returns the page's images and drawings from top to bottom, each with a margin.
func (p *Page) Figures() []Box {
	var figures []Box
	for _, b := range p.shapes {
		if isFigure(b) {
			figures = append(figures, Box{b.Left - figureMargin, b.Top - figureMargin, b.Right + figureMargin, b.Bottom + figureMargin}.overlap(p.Box))
		}
	}
	slices.SortFunc(figures, func(a, b Box) int { return cmp.Or(cmp.Compare(a.Top, b.Top), cmp.Compare(a.Left, b.Left)) })
	return figures
}

// Scanned reports whether the page's words are likely in a picture: it has marks and no text, or is one upright image
// with no more text than a stamp.
func (p *Page) Scanned() bool {
	return p.characters == 0 && p.marked || p.characters < 200 && p.imageArea > 0.8*p.Box.area() && p.Box.Height() > p.Box.Width()
}
