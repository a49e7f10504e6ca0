// Package decode turns the bytes of a file or a page into text, for the host and the built-in abilities alike.
package decode

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Text returns data as UTF-8 with LF line ends. contentType may be empty.
func Text(data []byte, contentType string) string {
	// The library judges by the first 1,024 bytes only. ISO-2022 is valid UTF-8 too, but has escapes.
	if utf8.Valid(data) && !bytes.Contains(data, []byte("\x1b$")) {
		contentType = "text/plain; charset=utf-8"
	}
	encoding, _, _ := charset.DetermineEncoding(data, contentType)
	text, _ := encoding.NewDecoder().Bytes(data) // a decoder replaces bad bytes; it does not fail
	return lineEnds.Replace(strings.TrimPrefix(string(text), "\ufeff"))
}
