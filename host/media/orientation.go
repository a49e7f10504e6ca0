package media

import (
	"bytes"
	"encoding/binary"
	"image"

	"github.com/fieldnote-go/fieldnote/plugins/documents/filetype"
)

// orientation returns an image's Exif orientation, from 1 (upright) to 8. HEIC's decoder turns the image itself.
func orientation(data []byte, mediaType string) int {
	var exif []byte
	switch mediaType {
	case filetype.TIFF:
		exif = data
	case filetype.JPEG:
		exif = jpegExif(data)
	case filetype.PNG:
		exif = pngExif(data)
	case filetype.WebP:
		exif = webpExif(data)
	}
	return orientationTag(bytes.TrimPrefix(exif, []byte(exifHeader)))
}

const exifHeader = "Exif\x00\x00"

// skip returns what follows the first n bytes, which may be nothing.
func skip(data []byte, n uint64) []byte { return data[min(n, uint64(len(data))):] }

func jpegExif(data []byte) []byte {
	const app1, startOfScan = 0xe1, 0xda
	for data = skip(data, 2); len(data) > 4 && data[1] != startOfScan; data = skip(data, 2+uint64(binary.BigEndian.Uint16(data[2:]))) {
		if data[1] == app1 && bytes.HasPrefix(data[4:], []byte(exifHeader)) {
			return data[4:]
		}
	}
	return nil
}

func pngExif(data []byte) []byte {
	for data = skip(data, 8); len(data) > 8; data = skip(data, 12+uint64(binary.BigEndian.Uint32(data))) {
		if string(data[4:8]) == "eXIf" {
			return data[8:]
		}
	}
	return nil
}

func webpExif(data []byte) []byte {
	for data = skip(data, 12); len(data) > 8; data = skip(data, 8+(uint64(binary.LittleEndian.Uint32(data[4:]))+1)&^1) {
		if string(data[:4]) == "EXIF" {
			return data[8:]
		}
	}
	return nil
}

// orientationTag reads tag 274 from the first directory of a TIFF structure, which is what Exif data is.
func orientationTag(tiff []byte) int {
	if len(tiff) < 8 {
		return 1
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	dir := skip(tiff, uint64(order.Uint32(tiff[4:])))
	if len(dir) < 2 {
		return 1
	}
	for n, entry := order.Uint16(dir), dir[2:]; n > 0 && len(entry) >= 12; n, entry = n-1, entry[12:] {
		if value := order.Uint16(entry[8:]); order.Uint16(entry) == 274 && value >= 1 && value <= 8 {
			return int(value)
		}
	}
	return 1
}

// turn undoes an orientation. Each is some of: mirror left to right, mirror top to bottom, then swap the axes.
func turn(src *image.RGBA, orientation int) *image.RGBA {
	if orientation == 1 {
		return src
	}
	flipX := orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8
	flipY := orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7
	swap := orientation >= 5
	w, h := src.Rect.Dx(), src.Rect.Dy()
	dst := image.NewRGBA(image.Rect(0, 0, w, h))
	if swap {
		dst.Rect, dst.Stride = image.Rect(0, 0, h, w), 4*h
	}
	for y := range h {
		for x := range w {
			to := image.Pt(x, y)
			if flipX {
				to.X = w - 1 - x
			}
			if flipY {
				to.Y = h - 1 - y
			}
			if swap {
				to.X, to.Y = to.Y, to.X
			}
			dst.SetRGBA(to.X, to.Y, src.RGBAAt(x, y))
		}
	}
	return dst
}
