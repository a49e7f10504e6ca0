package decode_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/fieldnote-go/fieldnote/internal/decode"
)

func encode(t testing.TB, name, text string) []byte {
	encoding, _ := charset.Lookup(name)
	data, err := encoding.NewEncoder().Bytes([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

const (
	japanese = "この橋は一九三二年に開通しました。当時は世界で最も長いアーチ橋で、毎日たくさんの人が渡っています。"
	russian  = "Мост через гавань открыли в 1932 году. Сейчас по нему ежедневно проезжают тысячи машин."
)

var undeclared = map[string][]string{
	"windows-1252": {
		"café", "Größe: 5 m²", "20 °C", "£100", "naïve", "Hyvää päivää", "Blåbærsyltetøy", "“Hi” — ok", "¿Qué año?",
		"name;city\nJosé;São Paulo\n", "ÉTÉ À PARIS", strings.Repeat("plain words ", 200) + "and €5",
	},
	"windows-1251": {russian, "Яков и Юлия живут в Москве, Анна в Киеве, а Борис в Ярославле."},
	"koi8-r":       {russian},
	"gbk":          {"这座大桥于一九三二年通车，是当时世界上最大的拱桥。"},
	"big5":         {"這座大橋於一九三二年通車，是當時世界上最大的拱橋。"},
	"shift_jis":    {japanese, "①" + japanese},
	"euc-jp":       {japanese},
	"iso-2022-jp":  {japanese},
	"euc-kr":       {"이 다리는 1932년에 개통되었으며 당시 세계에서 가장 긴 아치교였습니다."},
	"utf-8":        {"é", strings.Repeat("plain words ", 200) + russian},
	"utf-16le":     {"\ufeff" + japanese},
}

func TestUndeclaredTextIsReadInItsOwnEncoding(t *testing.T) {
	for name, texts := range undeclared {
		for _, text := range texts {
			if got := decode.Text(encode(t, name, text), ""); got != strings.TrimPrefix(text, "\ufeff") {
				t.Errorf("%s: %q was read as %q", name, text, got)
			}
		}
	}
}

func TestADeclaredEncodingIsBelieved(t *testing.T) {
	for text, contentType := range map[string]string{"Łódź": "text/plain; charset=iso-8859-2", `<meta charset="iso-8859-2">Łódź`: "text/html"} {
		if got := decode.Text(encode(t, "iso-8859-2", text), contentType); got != text {
			t.Errorf("%q was read as %q", text, got)
		}
	}
}

func FuzzText(f *testing.F) {
	for name, texts := range undeclared {
		f.Add(encode(f, name, texts[0]+"\r\n"))
	}
	f.Add([]byte("é\xc3"))
	f.Fuzz(func(t *testing.T, data []byte) {
		text := decode.Text(data, "")
		if !utf8.ValidString(text) || strings.Contains(text, "\r") || text != decode.Text(data, "") {
			t.Errorf("%q was read as %q", data, text)
		}
		if utf8.Valid(data) && !strings.ContainsAny(string(data), "\r\x1b\ufeff") && text != string(data) {
			t.Errorf("the UTF-8 %q became %q", data, text)
		}
	})
}
