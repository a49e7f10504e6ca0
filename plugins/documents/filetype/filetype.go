// Package filetype says what a file is from its bytes. The media store and the reader share it, so they accept the
// same files and refuse the others in the same words.
package filetype

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"
)

// The media types that fieldnote reads.
const (
	PDF      = "application/pdf"
	EPUB     = "application/epub+zip"
	DOCX     = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
	PPTX     = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
	XLSX     = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
	HTML     = "text/html"
	Markdown = "text/markdown"
	CSV      = "text/csv"
	Text     = "text/plain"
	PNG      = "image/png"
	JPEG     = "image/jpeg"
	GIF      = "image/gif"
	WebP     = "image/webp"
	BMP      = "image/bmp"
	TIFF     = "image/tiff"
	HEIC     = "image/heic"
)

const (
	// MaxSize is the largest file that is read, in bytes.
	MaxSize = 256 << 20
	// maxUnpacked bounds the markup inside an Office file or an EPUB.
	maxUnpacked = 512 << 20
)

var byExtension = map[string]string{
	".pdf": PDF, ".epub": EPUB, ".docx": DOCX, ".pptx": PPTX, ".xlsx": XLSX, ".xlsm": XLSX,
	".html": HTML, ".htm": HTML, ".xhtml": HTML, ".md": Markdown, ".markdown": Markdown,
	".csv": CSV, ".tsv": CSV, ".txt": Text,
	".png": PNG, ".jpg": JPEG, ".jpeg": JPEG, ".gif": GIF, ".webp": WebP, ".bmp": BMP,
	".tif": TIFF, ".tiff": TIFF, ".heic": HEIC, ".heif": HEIC,
}

var labels = map[string]string{
	PDF: "PDF", EPUB: "EPUB", DOCX: "Word document", PPTX: "presentation", XLSX: "spreadsheet",
	HTML: "web page", Markdown: "Markdown text", CSV: "table", Text: "text",
}

// ByName is the type that a file's name claims, or empty.
func ByName(name string) string { return byExtension[strings.ToLower(path.Ext(name))] }

// IsImage reports whether a media type is a picture's.
func IsImage(mediaType string) bool { return strings.HasPrefix(mediaType, "image/") }

// IsPaged is true of the formats whose pages can be laid out and drawn.
func IsPaged(mediaType string) bool { return mediaType == PDF || mediaType == EPUB }

func isText(mediaType string) bool { return strings.HasPrefix(mediaType, "text/") }

// Label is a media type in a reader's words.
func Label(mediaType string) string {
	if IsImage(mediaType) {
		return strings.ToUpper(path.Base(mediaType)) + " image"
	}
	return labels[mediaType]
}

// CheckSize refuses a file before it is read.
func CheckSize(size int64) error {
	if size > MaxSize {
		return fmt.Errorf("the file is over the limit of %d MB; split it, or save a smaller copy", MaxSize>>20)
	}
	return nil
}

// Detect returns the media type of data. The name only tells one kind of text from another, and exposes a file that
// is not what it claims. An error gives the cause and the next step, and leaves naming the file to the caller.
func Detect(name string, data []byte) (string, error) {
	if len(data) == 0 {
		return "", errors.New("the file is empty; save or download it again")
	}
	if err := CheckSize(int64(len(data))); err != nil {
		return "", err
	}
	claimed := ByName(name)
	found, err := sniff(data, claimed)
	switch {
	case err != nil:
		return "", err
	case isText(found) && isText(claimed):
		return claimed, nil
	case claimed == found, claimed == "", isText(claimed), IsImage(claimed) && IsImage(found):
		return found, nil
	}
	return "", fmt.Errorf("the file is mislabelled: its name ends in %s but its content is %s; download it again, or rename it",
		path.Ext(name), withArticle(Label(found)))
}

func withArticle(label string) string {
	switch label {
	case "text":
		return "plain text"
	case "EPUB":
		return "an EPUB"
	}
	return "a " + label
}

var (
	errTruncated = errors.New("the file is cut short or damaged; copy or download it again")
	heicBrands   = []string{"ftypheic", "ftypheix", "ftyphevc", "ftypmif1", "ftypmsf1"}
)

func sniff(data []byte, claimed string) (string, error) {
	starts := func(magic string) bool { return bytes.HasPrefix(data, []byte(magic)) }
	head := data[:min(len(data), 1024)]
	switch {
	case starts("%PDF-"), claimed == PDF && bytes.Contains(head, []byte("%PDF-")): // readers allow a preface
		return PDF, checkEnd(data)
	case starts("PK\x03\x04"):
		return sniffZip(data)
	case starts(compoundMagic):
		return sniffCompound(data, claimed)
	case starts("II*\x00"), starts("MM\x00*"):
		return TIFF, nil
	case len(data) > 12 && slices.Contains(heicBrands, string(data[4:12])):
		return HEIC, nil
	case starts(`{\rtf`):
		return "", unsupported("RTF")
	}
	found, _, _ := strings.Cut(http.DetectContentType(data), ";")
	binary := IsBinary(data)
	switch {
	case found == PNG, found == JPEG, found == GIF, found == WebP, found == HTML, found == BMP && binary:
		return found, nil
	case isText(found), !binary && (isText(claimed) || found == BMP): // "BMI,age" is no bitmap
		return Text, nil
	case isText(claimed):
		return "", errors.New("the file is not text in a known encoding; save it as UTF-8")
	case claimed != "":
		return "", fmt.Errorf("the file is damaged or mislabelled: it does not begin as %s does; copy or download it again",
			withArticle(Label(claimed)))
	case found == "application/octet-stream":
		return "", unsupported("this kind of file")
	}
	return "", unsupported(found)
}

// IsBinary goes by the start of data, and allows text a stray control character.
func IsBinary(data []byte) bool {
	head, controls := data[:min(len(data), 1024)], 0
	for _, b := range head {
		if b < '\t' || b > '\r' && b < ' ' && b != 0x1b {
			controls++
		}
	}
	return controls > 1 && controls*25 > len(head)
}

func unsupported(what string) error {
	return fmt.Errorf("fieldnote does not read %s; save it as PDF, EPUB, DOCX, PPTX, XLSX, HTML, CSV, text, PNG or JPEG", what)
}

// checkEnd catches a PDF that stops early, which a parser would repair into fewer pages without a word.
func checkEnd(data []byte) error {
	end := bytes.LastIndex(data, []byte("%%EOF"))
	if end < 0 || bytes.Contains(data[end:], []byte(" 0 obj")) {
		return errTruncated
	}
	return nil
}

func sniffZip(data []byte) (string, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return "", errTruncated
	}
	// archive/zip holds each entry to the size that it declares.
	var unpacked uint64
	for _, f := range archive.File {
		if unpacked += min(f.UncompressedSize64, maxUnpacked+1); unpacked > maxUnpacked {
			return "", fmt.Errorf("the file unpacks to more than the limit of %d MB; split it", maxUnpacked>>20)
		}
	}
	for _, licence := range []string{"META-INF/rights.xml", "META-INF/sinf.xml", "META-INF/license.lcpl"} {
		if _, err := fs.Stat(archive, licence); err == nil {
			return "", errors.New("the book is locked to its seller's app (DRM); ask the seller for an unlocked copy")
		}
	}
	for _, kind := range [][2]string{{"word", DOCX}, {"ppt", PPTX}, {"xl", XLSX}, {"META-INF/container.xml", EPUB}} {
		if _, err := fs.Stat(archive, kind[0]); err == nil {
			return kind[1], nil
		}
	}
	return "", unsupported("ZIP archives or OpenDocument files")
}

const compoundMagic = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

// IsLockedOffice reports whether data is an Office file with a password. Its name is all that tells which kind.
func IsLockedOffice(data []byte) bool {
	stream := strings.Join(strings.Split("EncryptedPackage", ""), "\x00") // stream names are UTF-16
	return bytes.HasPrefix(data, []byte(compoundMagic)) && bytes.Contains(data, []byte(stream))
}

func sniffCompound(data []byte, claimed string) (string, error) {
	if IsLockedOffice(data) && (claimed == DOCX || claimed == PPTX || claimed == XLSX) {
		return claimed, nil
	}
	return "", unsupported("the Office formats from before 2007")
}

// MayBeLocked is false of a file that needs no password, which saves parsing it to find out.
func MayBeLocked(data []byte) bool {
	return IsLockedOffice(data) || bytes.Contains(data, []byte("/Encrypt"))
}
