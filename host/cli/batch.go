package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
)

// mostItems bounds a batch, since each item takes far more memory than its text.
const mostItems = 1_000_000

// An inputLine is one item of a batch file: an object of JSON Lines, or a line of text.
type inputLine struct {
	// id is the item's own as it was written, or else its line number.
	id    json.RawMessage
	where string
	text  string
	json  bool
}

// tableHeader is the first row of a spreadsheet saved as text, whose rows would pass for questions.
var tableHeader = regexp.MustCompile(`(?i)^([\w"]* *[,;\t] *)+"?(question|query)s?[" ]*([,;\t].*)?$|^"?(question|query)s?[" ]*[,;\t] *[\w"]+ *([,;\t].*)?$`)

// framing is a line that is no item: the fence around a pasted block, or the header of a single column.
var framing = regexp.MustCompile("(?i)^```\\w*$|^\"?(questions?|query|queries):?\"?$")

// readLines reads a batch file, or standard input for "-". Empty lines do not count.
func (a *app) readLines(ctx context.Context, path string) ([]inputLine, error) {
	in, name := a.stdin, "standard input"
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return nil, missingBatch(err)
		}
		defer f.Close()
		in, name = f, path
	}
	text, err := readText(ctx, name, in)
	if err != nil {
		return nil, err
	}
	return splitLines(name, text)
}

func missingBatch(err error) error {
	return fmt.Errorf("read the batch: %w; check the file's name", err)
}

// jsonItems reads text as a JSON array, or as objects with commas between them. It stops once there are too many.
func jsonItems(text string) (items []string, ok bool) {
	var source io.Reader = strings.NewReader(text)
	if strings.HasPrefix(text, "{") {
		source = io.MultiReader(strings.NewReader("["), source, strings.NewReader("]"))
	} else if !strings.HasPrefix(text, "[") {
		return nil, false
	}
	in := json.NewDecoder(source)
	_, err := in.Token()
	for err == nil && in.More() {
		var item json.RawMessage
		err = in.Decode(&item)
		if items = append(items, string(item)); len(items) > mostItems {
			return items, true
		}
	}
	if err == nil {
		_, err = in.Token()
	}
	_, end := in.Token()
	return items, err == nil && errors.Is(end, io.EOF)
}

func splitLines(path, text string) ([]inputLine, error) {
	rows, isArray := jsonItems(strings.TrimSpace(text))
	unit := "item"
	if !isArray {
		rows, unit = strings.SplitN(strings.TrimSuffix(text, "\n"), "\n", mostItems+1), "line"
	}
	if len(rows) > mostItems {
		return nil, fmt.Errorf("%s has over %d %ss; split it", path, mostItems, unit)
	}
	var lines []inputLine
	objects := 0
	for i, row := range rows {
		if isArray && strings.HasPrefix(row, `"`) {
			_ = json.Unmarshal([]byte(row), &row) // jsonItems has parsed it
		}
		line := inputLine{text: strings.TrimSpace(row), where: fmt.Sprintf("%s, %s %d", path, unit, i+1)}
		var own struct{ ID json.RawMessage }
		line.id = json.RawMessage(strconv.Quote(strconv.Itoa(i + 1)))
		switch line.json = strings.HasPrefix(line.text, "{"); {
		case line.text == "" || framing.MatchString(line.text):
			continue
		case strings.ContainsRune(line.text, 0):
			return nil, fmt.Errorf("%s is not text; save it as UTF-8", path)
		case tableHeader.MatchString(line.text):
			return nil, fmt.Errorf("%s is the header of a table; save the questions alone, one to a line, or as JSON Lines", line.where)
		case line.json:
			if objects++; json.Unmarshal([]byte(line.text), &own) == nil && own.ID != nil {
				line.id = own.ID
			}
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 {
		return nil, fmt.Errorf("%s is empty; give one item to a line", path)
	}
	// Among objects, a stray line such as a title is a mistake to name, not a question to research.
	for i := range lines {
		lines[i].json = lines[i].json || 2*objects >= len(lines)
	}
	return lines, nil
}

// decode fills item from a line of JSON.
func (l inputLine) decode(item any) error {
	if err := json.Unmarshal([]byte(l.text), item); err != nil {
		return fmt.Errorf("%s is not the JSON object expected: %w", l.where, err)
	}
	return nil
}

func (l inputLine) question() (string, error) {
	if !l.json {
		return l.text, nil
	}
	var item struct{ Question, Query string }
	if err := l.decode(&item); err != nil {
		return "", err
	}
	if item.Question == "" {
		item.Question = item.Query
	}
	if strings.TrimSpace(item.Question) == "" {
		return "", errors.New(l.where + ` has no "question"`)
	}
	return item.Question, nil
}

// label is the id as a person reads it.
func (l inputLine) label() string { return strings.Trim(string(l.id), `"`) }

// batchResult ends a batch: it failed only if an item did.
func batchResult(failed, total int) error {
	if failed > 0 {
		return fmt.Errorf("%d of %d items failed", failed, total)
	}
	return nil
}

// inputID is nil outside a batch.
func (l *inputLine) inputID() json.RawMessage {
	if l == nil {
		return nil
	}
	return l.id
}
