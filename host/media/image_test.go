package media

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"slices"
	"testing"

	"github.com/fieldnote-go/fieldnote/plugins/documents/filetype"
)

// corners draws four shades, from black at the top left to white at the bottom right.
func corners(w, h int) image.Image {
	img := image.NewGray(image.Rect(0, 0, w, h))
	for y := range h {
		for x := range w {
			img.SetGray(x, y, color.Gray{uint8(85 * (2*x/w + 2*(2*y/h)))})
		}
	}
	return img
}

func encoded(t testing.TB, mediaType string, img image.Image) []byte {
	var out bytes.Buffer
	if mediaType == filetype.JPEG {
		must(t, jpeg.Encode(&out, img, nil))
	} else {
		must(t, png.Encode(&out, img))
	}
	return out.Bytes()
}

func withOrientation(t testing.TB, mediaType string, img image.Image, o byte) []byte {
	exif := []byte{'M', 'M', 0, 42, 0, 0, 0, 8, 0, 1, 1, 18, 0, 3, 0, 0, 0, 1, 0, o, 0, 0, 0, 0, 0, 0}
	data := encoded(t, mediaType, img)
	if mediaType == filetype.JPEG {
		return slices.Concat(data[:2], []byte{0xff, 0xe1, 0, byte(8 + len(exif))}, []byte(exifHeader), exif, data[2:])
	}
	chunk := append([]byte("eXIf"), exif...)
	return slices.Concat(data[:33], []byte{0, 0, 0, byte(len(exif))}, binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk)), data[33:])
}

func shades(t *testing.T, p Picture) (got [4]int) {
	img, _, err := image.Decode(bytes.NewReader(p.Data))
	must(t, err)
	for i := range got {
		r, _, _, _ := img.At(p.Width*(1+i%2*2)/4, p.Height*(1+i/2*2)/4).RGBA()
		got[i] = int(r>>8+42) / 85
	}
	return got
}

func TestEveryOrientationStandsUprightWithinBounds(t *testing.T) {
	// Where the stored corners belong, by the Exif standard's table of "0th row" and "0th column".
	want := [][4]int{{0, 1, 2, 3}, {1, 0, 3, 2}, {3, 2, 1, 0}, {2, 3, 0, 1}, {0, 2, 1, 3}, {2, 0, 3, 1}, {3, 1, 2, 0}, {1, 3, 0, 2}}
	for _, mediaType := range []string{filetype.JPEG, filetype.PNG} {
		for o := byte(1); o <= 8; o++ {
			p, err := Upright(withOrientation(t, mediaType, corners(128, 64), o), 64)
			must(t, err)
			size := image.Pt(64, 32)
			if o >= 5 {
				size = image.Pt(32, 64)
			}
			if got := shades(t, p); got != want[o-1] || image.Pt(p.Width, p.Height) != size || p.MediaType != mediaType {
				t.Errorf("%s, orientation %d: corners %v in a %s of %dx%d", mediaType, o, got, p.MediaType, p.Width, p.Height)
			}
			if orientation(p.Data, mediaType) != 1 {
				t.Errorf("%s: a browser would turn it again", mediaType)
			}
		}
	}
}

func TestTransparencyBecomesWhite(t *testing.T) {
	p, err := Upright(encoded(t, filetype.PNG, image.NewNRGBA(image.Rect(0, 0, 8, 8))), MaxSide)
	must(t, err)
	if got := shades(t, p); got != [4]int{3, 3, 3, 3} {
		t.Errorf("corners %v", got)
	}
}

func FuzzOrientation(f *testing.F) {
	f.Add(withOrientation(f, filetype.JPEG, corners(8, 8), 6))
	f.Add(withOrientation(f, filetype.PNG, corners(8, 8), 6))
	f.Add([]byte("RIFF\x00\x00\x00\x00WEBPEXIF\xff\xff\xff\xffII*\x00\x08\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for mediaType := range codecs {
			if o := orientation(data, mediaType); o < 1 || o > 8 {
				t.Errorf("%s: orientation %d", mediaType, o)
			}
		}
	})
}
