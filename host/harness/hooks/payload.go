package hooks

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
)

// spellings lists, for each event, the keys that name one thing. The first of each is the Go type's own.
var spellings = map[string][][]string{
	ToolPre:  {{"arguments", "args"}},
	ToolPost: {{"content", "result"}},
	TurnEnd:  {{"response", "Response", "text"}, {"tool_calls", "ToolCalls"}, {"tool_results", "ToolResults"}, {"usage", "Usage"}},
}

// Fire dispatches a Go value as an event's payload, by way of its JSON, and returns it as the hooks left it.
// A modify that does not fit T, or that T's Check method refuses, is that hook's failure.
func Fire[T any](ctx context.Context, chain Chain, event string, value T) (T, error) {
	if !chain.Has(event) {
		return value, nil
	}
	payload, err := Plain(value)
	if err != nil {
		return value, err
	}
	_, err = chain.run(ctx, event, complete(event, payload), func(modified any) error {
		var next T
		err := decode(event, modified, &next)
		if checker, ok := any(&next).(interface{ Check() error }); ok && err == nil {
			err = checker.Check()
		}
		if err == nil {
			value = next
		}
		return err
	})
	return value, err
}

// Plain gives a value as maps, slices, strings, json.Numbers and bools.
func Plain(value any) (plain any, err error) {
	err = convert(value, &plain)
	return plain, err
}

// convert goes by way of JSON, and keeps numbers exact.
func convert(value, into any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	in := json.NewDecoder(bytes.NewReader(data))
	in.UseNumber()
	return in.Decode(into)
}

func decode(event string, payload, into any) error {
	if fields, ok := payload.(map[string]any); ok {
		fields = maps.Clone(fields)
		for _, names := range spellings[event] {
			for _, name := range names[1:] {
				delete(fields, name)
			}
		}
		payload = fields
	}
	err := convert(payload, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%q cannot be a %s", wrong.Field, strings.NewReplacer("array", "list", "object", "dict").Replace(wrong.Value))
	}
	return err
}

// complete adds the other spellings, and what follows from the rest, to a payload that is ours to change.
func complete(event string, payload any) any {
	fields, ok := payload.(map[string]any)
	if !ok {
		return payload
	}
	for _, names := range spellings[event] {
		for _, name := range names[1:] {
			fields[name] = fields[names[0]]
		}
	}
	if event == ToolPost {
		if fields["error"] = ""; fields["is_error"] == true {
			fields["error"] = fields["content"]
		}
	}
	return fields
}

// merge replaces each top-level key that change holds. Of two spellings, the changed one wins.
func merge(event string, payload, change any) (any, error) {
	change, err := Plain(change)
	if err != nil {
		return nil, err
	}
	before, isDict := payload.(map[string]any)
	changed, givesDict := change.(map[string]any)
	_, givesText := change.(string)
	switch {
	case event == TurnStart && !givesText:
		return nil, errors.New("turn.start takes a string")
	case event == TurnStart, IsCustom(event) && (!isDict || !givesDict):
		return change, nil
	case !isDict:
		return payload, nil
	case !givesDict:
		return nil, fmt.Errorf("%s takes a dict", event)
	}
	after := maps.Clone(before)
	for key, value := range changed {
		old, had := before[key]
		if had && old != nil && value == nil && !IsCustom(event) && reflect.TypeOf(old).Kind() != reflect.Slice {
			return nil, fmt.Errorf("%q cannot be None", key)
		}
		if IsCustom(event) || key != "id" && key != "call_id" {
			after[key] = value
		}
	}
	for _, names := range spellings[event] {
		for _, name := range names {
			if value, given := changed[name]; given && !same(value, before[names[0]]) {
				after[names[0]] = value
				break
			}
		}
	}
	return complete(event, after), nil
}

// same compares as JSON with numbers by value, since a script hands 1.0 back as 1.
func same(a, b any) bool {
	var values [2]any
	for i, v := range []any{a, b} {
		data, _ := json.Marshal(v)
		_ = json.Unmarshal(data, &values[i]) // it was just encoded
	}
	return reflect.DeepEqual(values[0], values[1])
}

// Strings is a list that may be given as one string.
type Strings []string

// UnmarshalJSON reads either form.
func (s *Strings) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		data = fmt.Appendf(nil, "[%s]", data)
	}
	return json.Unmarshal(data, (*[]string)(s))
}
