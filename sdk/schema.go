package sdk

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// input is the schema of a tool's arguments.
type input struct {
	schema   *jsonschema.Schema
	resolved *jsonschema.Resolved
}

func newInput(t reflect.Type) (*input, error) {
	schema, err := schemaOf(t)
	if err != nil {
		return nil, err
	}
	resolved, err := schema.Resolve(nil)
	return &input{schema, resolved}, err
}

func (in *input) decode(arguments json.RawMessage, into any) error {
	if len(bytes.TrimSpace(arguments)) == 0 {
		arguments = []byte("{}")
	}
	var value any
	if err := json.Unmarshal(arguments, &value); err != nil {
		return fmt.Errorf("they are not JSON: %w", err)
	}
	if err := in.resolved.Validate(value); err != nil {
		return errors.New(strings.NewReplacer("validating root: ", "", "validating /properties/", "").Replace(err.Error()))
	}
	return json.Unmarshal(arguments, into)
}

// argument names the one required string, which a role's query or URI goes into.
func (in *input) argument() (string, error) {
	if required := in.schema.Required; len(required) == 1 && in.schema.Properties[required[0]].Type == "string" {
		return required[0], nil
	}
	return "", errors.New("a tool with a role needs exactly one required field, a string; mark the others omitempty")
}

func schemaOf(t reflect.Type) (*jsonschema.Schema, error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%s is not a struct", t)
	}
	schema, err := jsonschema.ForType(t, nil)
	if err != nil {
		return nil, err
	}
	annotate(schema, t)
	return schema, nil
}

// annotate copies the describe and enum tags into a derived schema.
func annotate(s *jsonschema.Schema, t reflect.Type) {
	switch {
	case s == nil:
	case t.Kind() == reflect.Pointer:
		annotate(s, t.Elem())
	case t.Kind() == reflect.Slice:
		s.Type, s.Types = "array", nil // a model has no use for null as a second empty list
		annotate(s.Items, t.Elem())
	case t.Kind() == reflect.Struct:
		for name, field := range jsonFields(t) {
			if property := s.Properties[name]; property != nil {
				annotate(property, field.Type)
				applyTags(property, field.Tag)
			}
		}
	}
}

func applyTags(s *jsonschema.Schema, tag reflect.StructTag) {
	if description, ok := tag.Lookup("describe"); ok {
		s.Description = description
	}
	if s.Items != nil {
		s = s.Items
	}
	for value := range strings.FieldsFuncSeq(tag.Get("enum"), func(r rune) bool { return r == ',' }) {
		s.Enum = append(s.Enum, value)
	}
}

// jsonFields yields a struct's fields by the names that they have in JSON.
func jsonFields(t reflect.Type) iter.Seq2[string, reflect.StructField] {
	return func(yield func(string, reflect.StructField) bool) {
		for _, field := range reflect.VisibleFields(t) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name == "" {
				name = field.Name
			}
			if field.IsExported() && !field.Anonymous && name != "-" && !yield(name, field) {
				return
			}
		}
	}
}
