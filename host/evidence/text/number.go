package text

import (
	"maps"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var scales = map[string]float64{
	"hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12, "bn": 1e9,
}

func addEnglishNumbers(numbers map[string]float64) {
	maps.Copy(numbers, scales)
	numbers["zero"], numbers["one"], numbers["twentieth"] = 0, 1, 20
	for i, word := range strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety") {
		numbers[word] = float64(20 + 10*i)
	}
	for i, word := range strings.Fields(`first second third fourth fifth sixth seventh eighth ninth tenth
		eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth`) {
		numbers[word] = float64(i + 1)
	}
}

// numberEnd takes in the separators of "4,250.5", but not the full stop after it.
func numberEnd(text string, at int) int {
	for {
		end := runEnd(text, at, unicode.IsDigit)
		next, _ := utf8.DecodeRuneInString(text[min(end+1, len(text)):])
		if end == len(text) || text[end] != '.' && text[end] != ',' || !unicode.IsDigit(next) {
			return end
		}
		at = end + 1
	}
}

// plainDigits writes the digits of any script in ASCII. Unicode puts each script's ten in order, from a multiple of 16 or 6 past one.
func plainDigits(number string) string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf {
			return r
		}
		if zero := r &^ 0xf; !unicode.IsDigit(zero) {
			r -= 6
		}
		return '0' + r&0xf
	}, number)
}

var (
	commaGroups = regexp.MustCompile(`^\d{1,3}(,\d{3})+(\.\d+)?$`)
	// shortRange leaves the century off its end, as in "2018–19". With a hyphen it could be a month.
	shortRange  = regexp.MustCompile(`^(?:1\d|20)\d\d–\d\d\D?$`)
	pointGroups = regexp.MustCompile(`^\d{1,3}(\.\d{3})+(,\d+)?$`)
)

// valueOf reads digits as the language writes them. "1.2.3" has no value, and must match as written.
func valueOf(digits string, tongue *language) (float64, bool) {
	english := tongue.name == "English"
	switch {
	case english && commaGroups.MatchString(digits):
		digits = strings.ReplaceAll(digits, ",", "")
	case !english && pointGroups.MatchString(digits):
		digits = strings.ReplaceAll(digits, ".", "")
	}
	value, err := strconv.ParseFloat(strings.Replace(digits, ",", ".", 1), 64)
	return value, err == nil && len(digits) < 16
}

// readNumbers makes one word of "twenty-five", "4.2 million" or "-3", whose stem is its value.
func readNumbers(text string, words []Word, tongue *language) []Word {
	out := words[:0]
	for i := 0; i < len(words); i++ {
		w := words[i]
		value, ok := tongue.numbers[w.Form]
		if w.Number {
			value, ok = valueOf(w.Form, tongue)
		}
		if !ok {
			out = append(out, w)
			continue
		}
		for ; i+1 < len(words); i++ {
			next := words[i+1]
			if gap := Between(text, w, next); len(gap) > 1 || strings.Trim(gap, " -\n") != "" {
				break
			}
			if scale, ok := scales[next.Form]; ok {
				value *= scale
			} else if unit := tongue.numbers[next.Form]; !w.Number && value >= 20 && int(value)%10 == 0 && unit > 0 && unit < 10 {
				value += unit
			} else {
				break
			}
			w.End = next.End
		}
		if w.Number && negative(text[:w.Start]) {
			value = -value
		}
		if n := len(out) - 1; n >= 0 && shortRange.MatchString(text[out[n].Start:min(w.End+1, len(text))]) {
			if from, _ := strconv.Atoi(out[n].Form); int(value) > from%100 {
				value += float64(from - from%100)
			}
		}
		w.Number, w.Function, w.Stem = true, false, strconv.FormatFloat(value, 'g', 15, 64)
		out = append(out, w)
	}
	return out
}

// negative tells a minus sign from the hyphen in a range.
func negative(before string) bool {
	for _, sign := range []string{"-", "−"} {
		if rest, ok := strings.CutSuffix(before, sign); ok {
			return rest == "" || strings.HasSuffix(rest, " ") || strings.HasSuffix(rest, "(")
		}
	}
	return false
}
