package llama

import (
	"bytes"
	"fmt"
	"image"
	_ "image/jpeg" // a Message's images are JPEG
	_ "image/png"  // or PNG

	"golang.org/x/image/draw"
)

// maxPixels is far above what the media store lets through.
const maxPixels = 64 << 20

func decodeImage(data []byte) (image.Image, error) {
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err == nil && size.Width*size.Height > maxPixels {
		return nil, fmt.Errorf("the image has %d by %d pixels, which is too many", size.Width, size.Height)
	}
	picture, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("the image cannot be decoded: %w", err)
	}
	return picture, nil
}

// rgb gives three bytes a pixel, with white behind what is transparent.
func rgb(picture image.Image) []byte {
	flat := image.NewRGBA(picture.Bounds())
	draw.Draw(flat, flat.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(flat, flat.Rect, picture, flat.Rect.Min, draw.Over)
	pixels := flat.Pix[:0]
	for i := 0; i < len(flat.Pix); i += 4 {
		pixels = append(pixels, flat.Pix[i:i+3]...)
	}
	return pixels
}

// How SmolVLM takes an image: as square tiles, and then the whole. llama.cpp would cut 13 of them whatever the limits.
const (
	imageEdge  = "<fake_token_around_image>"
	wholeImage = "<global-img>"
	tileSide   = 512
	tileCells  = 64
	maxTiles   = 4 // along a side
)

type tile struct {
	label  string
	pixels image.Image
}

// grid cuts as finely as an image's size calls for, within limits on its cells. The upper limit wins; one tile is the whole alone.
func grid(size image.Point, least, most int) image.Point {
	chosen, longest := image.Pt(1, 1), max(size.X, size.Y)
	for n, cells := 2, tileCells; n <= maxTiles && (cells < least || (n-1)*tileSide < longest); n++ {
		finer := size.Mul(n).Add(image.Pt(longest-1, longest-1)).Div(longest)
		if cells = (finer.X*finer.Y + 1) * tileCells; cells > most {
			break
		}
		chosen = finer
	}
	return chosen
}

func tiles(picture image.Image, least, most int) (all []tile) {
	bounds := picture.Bounds()
	add := func(label string, from image.Rectangle) {
		square := image.NewRGBA(image.Rect(0, 0, tileSide, tileSide))
		draw.CatmullRom.Scale(square, square.Rect, picture, from, draw.Src, nil)
		all = append(all, tile{label, square})
	}
	cut, breaks := grid(bounds.Size(), least, most), ""
	corner := func(column, row int) image.Point {
		return bounds.Min.Add(image.Pt(bounds.Dx()*column/cut.X, bounds.Dy()*row/cut.Y))
	}
	for row := 0; row < cut.Y && cut.X*cut.Y > 1; row++ {
		for column := range cut.X {
			add(fmt.Sprintf("%s%s<row_%d_col_%d>", breaks, imageEdge, row+1, column+1), image.Rectangle{corner(column, row), corner(column+1, row+1)})
			breaks = ""
		}
		breaks = "\n"
	}
	add(breaks+breaks+imageEdge+wholeImage, bounds)
	return all
}
