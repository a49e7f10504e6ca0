package config

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Type is the kind of value that a setting holds.
type Type string

// The types, each with the Go type of its values.
const (
	Text   Type = "text"    // string
	Path   Type = "path"    // string, read as an absolute path
	Int    Type = "integer" // int
	Number Type = "number"  // float64
	Bool   Type = "boolean" // bool
	List   Type = "list"    // []string
	JSON   Type = "json"    // as encoding/json decodes it
)

// Applies says when a saved value takes effect.
type Applies string

// A setting that does not say applies at its next read.
const (
	NextRead   Applies = "next read"   // at once, even in a running brief
	NextLaunch Applies = "next launch" // when its ability next starts
	BootOnly   Applies = "boot only"   // when fieldnote next starts
)

// A Setting declares one key. Validation, the config command, the settings pane and the reference page all read it.
type Setting struct {
	// Key is dotted, as in defaults.depth.
	Key         string  `json:"key"`
	Type        Type    `json:"type"`
	Default     any     `json:"default,omitempty"`
	Description string  `json:"description"`
	Applies     Applies `json:"applies"`
	// Choices lists the values allowed for text, or for the items of a list.
	Choices []string `json:"choices,omitempty"`
	// Secret values are refused in harness.yml and never listed.
	Secret bool `json:"secret,omitempty"`
	// Approve is set where a value can run code or move data, so that a cloned project's needs the user's approval.
	Approve bool `json:"approve,omitempty"`
	// Env is a customary variable, read when nothing else sets the key.
	Env string `json:"env,omitempty"`
	// Check refuses values of the right type that make no sense.
	Check func(value any) error `json:"-"`

	ability string // that declared it
}

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	notInName = regexp.MustCompile(`[^A-Za-z0-9]+`)
)

// EnvName is the variable that sets a key: FIELDNOTE_SOURCES_OUTPUT_DIR for sources.outputDir.
func EnvName(key string) string {
	return "FIELDNOTE_" + strings.ToUpper(notInName.ReplaceAllString(wordStart.ReplaceAllString(key, "${1}_$2"), "_"))
}

// parse turns a value from a file, or the text of a flag or variable, into the setting's type.
func (s Setting) parse(raw any) (any, error) {
	value, err := s.convert(raw)
	if err == nil && s.Check != nil {
		err = s.Check(value)
	}
	return value, err
}

func (s Setting) convert(raw any) (any, error) {
	switch s.Type {
	case JSON:
		return anyValue(raw)
	case List:
		return s.list(raw)
	}
	text, ok := scalar(raw)
	if !ok {
		return nil, errors.New("takes a single value, not a list or a group of keys")
	}
	word := strings.ToLower(strings.TrimSpace(text))
	switch s.Type {
	case Int:
		if n, err := strconv.Atoi(word); err == nil {
			return n, nil
		}
		return nil, s.refuse("a whole number in plain digits", text)
	case Number:
		if x, err := strconv.ParseFloat(word, 64); err == nil && !math.IsNaN(x) && !math.IsInf(x, 0) {
			return x, nil
		}
		return nil, s.refuse("a number such as 0.5", text)
	case Bool:
		if at := slices.Index([]string{"false", "true", "no", "yes", "off", "on", "0", "1"}, word); at >= 0 {
			return at%2 == 1, nil
		}
		return nil, s.refuse("true or false", text)
	default:
		return s.choose(text)
	}
}

func (s Setting) choose(text string) (string, error) {
	if len(s.Choices) == 0 {
		return text, nil
	}
	for _, choice := range s.Choices {
		if strings.EqualFold(choice, strings.TrimSpace(text)) {
			return choice, nil
		}
	}
	return "", s.refuse("one of "+strings.Join(s.Choices, ", "), text)
}

// list takes a list, or text with commas between its items.
func (s Setting) list(raw any) ([]string, error) {
	items, isList := raw.([]any)
	if text, ok := scalar(raw); ok {
		for item := range strings.SplitSeq(unbracket(text), ",") {
			items = append(items, strings.Trim(item, ` "'`))
		}
	} else if !isList {
		return nil, errors.New("takes a list, such as [a, b]")
	}
	list := []string{}
	for _, item := range items {
		text, ok := scalar(item)
		if !ok {
			return nil, errors.New("takes a list of single values, such as [a, b]")
		}
		if text == "" {
			continue
		}
		text, err := s.choose(text)
		if err != nil {
			return nil, err
		}
		list = append(list, text)
	}
	return list, nil
}

func (s Setting) refuse(want, got string) error {
	if s.Secret {
		return fmt.Errorf("must be %s", want)
	}
	return fmt.Errorf("must be %s, not %q", want, got)
}

func scalar(raw any) (string, bool) {
	switch v := raw.(type) {
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), true
	case string, bool, int, int64, uint64:
		return fmt.Sprint(v), true
	}
	return "", false
}

func between(low, high float64) func(any) error {
	return func(value any) error {
		x, _ := value.(float64)
		if n, ok := value.(int); ok {
			x = float64(n)
		}
		switch {
		case x < low:
			return fmt.Errorf("must be at least %v, not %v", low, value)
		case x > high:
			return fmt.Errorf("must be at most %v, not %v", high, value)
		}
		return nil
	}
}

func atLeast(low float64) func(any) error { return between(low, math.Inf(1)) }

// unbracket lets a list be typed as it is written in a file.
func unbracket(text string) string {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		return text[1 : len(text)-1]
	}
	return text
}
