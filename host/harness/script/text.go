package script

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/mail"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"
)

var texts = map[string]builtin{
	"string.upper":     convert("s", strings.ToUpper),
	"string.lower":     convert("s", strings.ToLower),
	"string.trim":      convert("s", strings.TrimSpace),
	"string.split":     onStrings("s sep", func(_ *call, s []string) (any, error) { return strings.Split(s[0], s[1]), nil }),
	"string.join":      join,
	"string.truncate":  truncate,
	"string.pad_left":  pad(func(s, padding string) string { return padding + s }),
	"string.pad_right": pad(func(s, padding string) string { return s + padding }),
	"template.render":  render,

	"re.match": onPattern("text", match),
	"re.find_all": onPattern("text", func(re *regexp.Regexp, s []string) (any, error) {
		return re.FindAllString(s[0], -1), nil
	}),
	"re.replace": onPattern("repl text", func(re *regexp.Regexp, s []string) (any, error) {
		matches := 0
		re.ReplaceAllStringFunc(s[1], func(string) string { matches++; return "" })
		if float64(matches)*float64(len(s[0]))+float64(strings.Count(s[0], "$"))*float64(len(s[1])) > maxResult {
			return nil, errMemory
		}
		return re.ReplaceAllString(s[1], s[0]), nil
	}),

	"hash.sha256": convert("text", func(s string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))) }),
	"hash.md5":    convert("text", func(s string) string { return fmt.Sprintf("%x", md5.Sum([]byte(s))) }),
	"crypto.hmac_sha256": onStrings("key msg", func(_ *call, s []string) (any, error) {
		mac := hmac.New(sha256.New, []byte(s[0]))
		mac.Write([]byte(s[1]))
		return fmt.Sprintf("%x", mac.Sum(nil)), nil
	}),
	"base64.encode": convert("s", func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }),
	"base64.decode": onStrings("s", func(_ *call, s []string) (any, error) {
		decoded, err := base64.StdEncoding.DecodeString(s[0])
		return string(decoded), err
	}),

	"validate.email": convert("s", func(s string) bool {
		address, err := mail.ParseAddress(s)
		return err == nil && address.Address == s
	}),
	"validate.url": convert("s", func(s string) bool {
		u, err := url.Parse(s)
		return err == nil && u.Scheme != "" && u.Host != ""
	}),
	"validate.json": convert("s", func(s string) bool { return json.Valid([]byte(s)) }),
}

func convert[T any](name string, fn func(string) T) builtin {
	return onStrings(name, func(_ *call, s []string) (any, error) { return fn(s[0]), nil })
}

func onPattern(names string, fn func(*regexp.Regexp, []string) (any, error)) builtin {
	return onStrings("pattern "+names, func(_ *call, s []string) (any, error) {
		re, err := regexp.Compile(s[0])
		if err != nil {
			return nil, err
		}
		return fn(re, s[1:])
	})
}

func match(re *regexp.Regexp, s []string) (any, error) {
	groups, named := []string{}, map[string]any{}
	if at := re.FindStringIndex(s[0]); at == nil || at[0] != 0 {
		return map[string]any{"matched": false, "full_match": "", "groups": groups, "named_groups": named, "start": -1, "end": -1}, nil
	}
	groups = re.FindStringSubmatch(s[0])
	for i, name := range re.SubexpNames() {
		if name != "" {
			named[name] = groups[i]
		}
	}
	return map[string]any{"matched": true, "full_match": groups[0], "groups": groups[1:], "named_groups": named, "start": 0, "end": len(groups[0])}, nil
}

func join(c *call) (any, error) {
	var parts starlark.Iterable
	var separator string
	if err := c.unpack("parts", &parts, "sep", &separator); err != nil {
		return nil, err
	}
	var items []string
	size := 0
	for part := range starlark.Elements(parts) {
		items = append(items, str(part))
		if size += len(items[len(items)-1]) + len(separator); size > maxBytes {
			return nil, errTooLarge
		}
	}
	return strings.Join(items, separator), nil
}

var errNegative = errors.New("n must not be negative")

func truncate(c *call) (any, error) {
	var s string
	var n int
	if err := c.unpack("s", &s, "n", &n); err != nil {
		return nil, err
	}
	if n < 0 {
		return nil, errNegative
	}
	for offset := range s {
		if n--; n < 0 {
			return s[:offset], nil
		}
	}
	return s, nil
}

func pad(attach func(s, padding string) string) builtin {
	return func(c *call) (any, error) {
		s, n, char := "", 0, " "
		switch err := c.unpack("s", &s, "n", &n, "char??", &char); {
		case err != nil:
			return nil, err
		case n < 0:
			return nil, errNegative
		case n > maxBytes:
			return nil, errTooLarge
		case utf8.RuneCountInString(char) != 1:
			return nil, errors.New("char must be one character")
		}
		return attach(s, strings.Repeat(char, max(0, n-utf8.RuneCountInString(s)))), nil
	}
}

var placeholder = regexp.MustCompile(`{{\s*[^\s{}]+\s*}}`)

func render(c *call) (any, error) {
	var template string
	var vars starlark.Mapping
	err := c.unpack("tmpl", &template, "vars", &vars)
	size := 0
	text := placeholder.ReplaceAllStringFunc(template, func(mark string) (filled string) {
		if err == nil {
			filled, err = lookup(vars, strings.TrimSpace(mark[2:len(mark)-2]))
		}
		if size += len(filled); size > maxBytes {
			err = errTooLarge
		}
		return filled
	})
	return text, err
}

func lookup(value starlark.Value, path string) (string, error) {
	for step := range strings.SplitSeq(path, ".") {
		container := value
		value = nil
		switch v := container.(type) {
		case starlark.Mapping:
			if item, found, _ := v.Get(starlark.String(step)); found {
				value = item
			}
		case starlark.String:
		case starlark.Indexable:
			if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < v.Len() {
				value = v.Index(i)
			}
		case starlark.HasAttrs:
			value, _ = v.Attr(step)
		}
		if value == nil {
			return "", fmt.Errorf("{{ %s }} is missing from vars", path)
		}
	}
	return show(value)
}
