package media

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"

	"github.com/gen2brain/heic"
	"golang.org/x/image/bmp"
	"golang.org/x/image/draw"
	"golang.org/x/image/tiff"
	"golang.org/x/image/webp"

	"github.com/fieldnote-go/fieldnote/plugins/documents/filetype"
)

const (
	// MaxSide bounds the longer side of a picture for a model or a browser, in pixels.
	MaxSide = 2048
	// maxPixels is above the 108 million of the largest common phone cameras.
	maxPixels = 120_000_000
)

var codecs = map[string]struct {
	config func(io.Reader) (image.Config, error)
	decode func(io.Reader) (image.Image, error)
}{
	filetype.PNG:  {png.DecodeConfig, png.Decode},
	filetype.JPEG: {jpeg.DecodeConfig, jpeg.Decode},
	filetype.GIF:  {gif.DecodeConfig, gif.Decode},
	filetype.WebP: {webp.DecodeConfig, webp.Decode},
	filetype.BMP:  {bmp.DecodeConfig, bmp.Decode},
	filetype.TIFF: {tiff.DecodeConfig, tiff.Decode},
	filetype.HEIC: {heic.DecodeConfig, heic.Decode},
}

// A Picture is an image that stands upright, as PNG or JPEG, without the original's metadata.
type Picture struct {
	Data          []byte
	MediaType     string
	Width, Height int
}

// Image returns a stored image as Upright does.
func (s *Store) Image(d Digest, maxSide int) (Picture, error) {
	data, err := s.Read(d)
	if err != nil {
		return Picture{}, err
	}
	return Upright(data, maxSide)
}

// Upright turns an image the way its camera was held, lays it on white, and shrinks it to at most maxSide pixels a
// side. Photographs stay JPEG; the rest become PNG.
func Upright(data []byte, maxSide int) (Picture, error) {
	mediaType, err := filetype.Detect("", data)
	if err != nil {
		return Picture{}, err
	}
	stored, err := decode(data, mediaType)
	if err != nil {
		return Picture{}, err
	}
	img := turn(shrink(stored, maxSide), orientation(data, mediaType))
	picture := Picture{MediaType: filetype.PNG, Width: img.Rect.Dx(), Height: img.Rect.Dy()}
	var out bytes.Buffer
	if mediaType == filetype.JPEG || mediaType == filetype.HEIC {
		picture.MediaType, err = filetype.JPEG, jpeg.Encode(&out, img, &jpeg.Options{Quality: 90})
	} else {
		err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, img)
	}
	picture.Data = out.Bytes()
	return picture, err
}

// decode reads the header first, so that a small file cannot claim a great deal of memory.
func decode(data []byte, mediaType string) (img image.Image, err error) {
	codec, ok := codecs[mediaType]
	if !ok {
		return nil, errors.New("the file is not an image")
	}
	damaged := func(cause any) error {
		return fmt.Errorf("the %s is cut short or damaged (%v); copy or save it again", filetype.Label(mediaType), cause)
	}
	defer func() {
		if cause := recover(); cause != nil {
			img, err = nil, damaged(cause)
		}
	}()
	size, err := codec.config(bytes.NewReader(data))
	switch {
	case err != nil:
		return nil, damaged(err)
	case size.Width < 1 || size.Height < 1:
		return nil, damaged("it has no pixels")
	case size.Width > maxPixels/size.Height:
		return nil, fmt.Errorf("the image is %d by %d pixels, over the limit of %d megapixels; save a smaller copy",
			size.Width, size.Height, maxPixels/1_000_000)
	}
	if img, err = codec.decode(bytes.NewReader(data)); err != nil {
		return nil, damaged(err)
	}
	return img, nil
}

func shrink(src image.Image, maxSide int) *image.RGBA {
	from := src.Bounds()
	size := from.Size()
	if longer := max(size.X, size.Y); longer > maxSide {
		size = image.Pt(max(1, size.X*maxSide/longer), max(1, size.Y*maxSide/longer))
	}
	dst := image.NewRGBA(image.Rectangle{Max: size})
	draw.Draw(dst, dst.Rect, image.White, image.Point{}, draw.Src)
	if size == from.Size() {
		draw.Draw(dst, dst.Rect, src, from.Min, draw.Over)
	} else {
		draw.BiLinear.Scale(dst, dst.Rect, src, from, draw.Over, nil)
	}
	return dst
}
