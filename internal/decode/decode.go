// Package decode turns the bytes of a file or a page into text, for the host and the built-in abilities alike.
package decode

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/wlynxg/chardet"
	"golang.org/x/net/html/charset"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Text returns data as UTF-8 with LF line ends. contentType may be empty.
func Text(data []byte, contentType string) string {
	// DetermineEncoding judges by the first 1,024 bytes only. ISO-2022 is valid UTF-8 too, but has escapes.
	if utf8.Valid(data) && !bytes.Contains(data, []byte("\x1b$")) {
		contentType = "text/plain; charset=utf-8"
	}
	_, name, certain := charset.DetermineEncoding(data, contentType)
	if !certain && name == "windows-1252" { // its answer when nothing is declared
		name = detect(data)
	}
	encoding, _, _ := charset.DetermineEncoding(data, "text/plain; charset="+name)
	text, _ := encoding.NewDecoder().Bytes(data) // a decoder replaces bad bytes; it does not fail
	return lineEnds.Replace(strings.TrimPrefix(string(text), "\ufeff"))
}

// WithoutNUL drops the NULs that a crash or an export leaves in a text file, so that it reads like a clean one.
func WithoutNUL(text string) string { return strings.ReplaceAll(text, "\x00", "") }

// labels respells the detector's answers. The web has other names for two, and the third is what it calls
// some Windows-1251 texts, as the two share their small letters.
var labels = strings.NewReplacer("CP932", "shift_jis", "CP949", "euc-kr", "x-mac-cyrillic", "windows-1251")

// detect names the encoding of undeclared text, or none.
func detect(data []byte) string {
	detector := chardet.NewUniversalDetector(0)
	detector.MinimumThreshold = 0.73 // the most that it gives Western text, so another encoding must do better
	detector.Feed(data[:min(len(data), 1<<20)])
	return labels.Replace(detector.GetResult().Charset)
}
