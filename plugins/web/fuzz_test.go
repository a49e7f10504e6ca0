package web

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/temoto/robotstxt"
)

// No line of a robots.txt, however odd, makes the whole file unreadable and so closes the site.
func FuzzRobots(f *testing.F) {
	f.Add("\ufeffDisallow: /a\r\nUser-agent: *\nCrawl-delay: soon\nAllow: /*b$ # c\nuser-agent: other\ndisallow:")
	f.Add("User-agent:\nDisallow: /a")
	f.Add("User-agent: # nobody\nDisallow: /a")
	f.Add("User-agent: *\nDisallow: /caf\xe9*")
	f.Fuzz(func(t *testing.T, file string) {
		if _, err := robotstxt.FromBytes(tidyRobots([]byte(file))); err != nil {
			t.Errorf("%q: %v", file, err)
		}
	})
}

func FuzzQuery(f *testing.F) {
	f.Add(`!g site:a.test -"O'Neil of the Navy" OR Apollo 11, 海獭`)
	f.Fuzz(func(t *testing.T, query string) {
		for _, sent := range append(parts(query, mostParts), plain(query), strings.Join(keywords(query), " ")) {
			if strings.ContainsAny(sent, "!:\"\n") || strings.Contains(" "+sent, " -") || utf8.RuneCountInString(sent) > 300 {
				t.Errorf("%q would be sent as %q", query, sent)
			}
		}
	})
}
