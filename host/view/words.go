package view

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// Count writes a number with its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Bytes writes a size as download pages do.
func Bytes(n int64) string {
	switch {
	case n >= 1e9:
		return fmt.Sprintf("%.1f GB", float64(n)/1e9)
	case n >= 1e6:
		return fmt.Sprintf("%.0f MB", float64(n)/1e6)
	}
	return fmt.Sprintf("%.0f kB", math.Ceil(float64(n)/1e3))
}

// Date writes a day as the reader's clock has it.
func Date(t time.Time) string { return t.Local().Format("2 January 2006") }

// Duration writes a length of time no more exactly than a reader cares to know it.
func Duration(d time.Duration) string {
	if seconds := max(1, math.Round(d.Seconds())); seconds < 90 {
		return fmt.Sprintf("%.0f s", seconds)
	}
	return fmt.Sprintf("%.0f min", d.Minutes())
}

// Title makes a name such as "closed_early" fit to start a sentence.
func Title[S ~string](name S) string { return Capital(strings.ReplaceAll(string(name), "_", " ")) }

// Capital raises a text's first letter.
func Capital(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + text[size:]
}

// Holds says what a probe found.
func Holds(p protocol.Probed) string {
	if p.Error != "" {
		return "could not be searched: " + p.Error
	}
	return cmp.Or(p.Holds, "nothing on this question")
}

// Outcome says how a line or a brief ended.
func Outcome(status protocol.Status, reason string) string {
	words := Title(status)
	if status == protocol.Settled {
		words = "Written"
	}
	if reason != "" {
		words += ": " + reason
	}
	return words
}

// Words is the verb, with a countdown while it waits.
func (a Activity) Words(now time.Time) string {
	if left := a.Until.Sub(now); left > 0 {
		return fmt.Sprintf("%s (%.0f s)", a.Verb, math.Ceil(left.Seconds()))
	}
	return a.Verb
}
