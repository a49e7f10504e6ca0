package sdk

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// A Setting is one field of an ability's Config struct, set by the user as abilities.<name>.<key>:
//
//	Folder string `json:"folder" describe:"the notes to search" sdk:"folder,required"`
//	APIKey string `json:"apiKey" describe:"the service's key" sdk:"secret" env:"ACME_API_KEY"`
type Setting struct {
	Key         string `json:"key"`
	Description string `json:"description,omitempty"`
	// Type is "string", "boolean", "integer", "number", "array" (of strings) or "object".
	Type    string   `json:"type"`
	Enum    []string `json:"enum,omitempty"`
	Default any      `json:"default,omitempty"`
	// Secret keeps the value out of harness.yml, events, logs and records.
	Secret bool `json:"secret,omitempty"`
	// Folder lets the ability read the folder that the user names here. It arrives as an absolute path.
	Folder bool `json:"folder,omitempty"`
	// Required keeps the ability off until the key is set.
	Required bool `json:"required,omitempty"`
	// Env names a variable that the host reads when the key is not set. The user is shown it as a permission.
	Env string `json:"env,omitempty"`
}

// Config returns the settings as they stood when this call began. T must be the type of the ability's Config.
func Config[T any](ctx context.Context) T {
	config, ok := envOf(ctx).Config.(T)
	if !ok {
		panic(fmt.Sprintf("sdk.Config[%T]: the ability's Config is a %T", config, envOf(ctx).Config))
	}
	return config
}

// Configure lays the user's values over the defaults, and returns a value of the type of a.Config.
func (a *Ability) Configure(values map[string]any) (any, error) {
	if a.Config == nil {
		return nil, nil
	}
	merged, err := a.defaults()
	if err != nil {
		return nil, err
	}
	maps.Copy(merged, values)
	data, err := json.Marshal(merged)
	if err != nil {
		return nil, err
	}
	config := reflect.New(reflect.TypeOf(a.Config))
	in := json.NewDecoder(bytes.NewReader(data))
	in.DisallowUnknownFields()
	if err := in.Decode(config.Interface()); err != nil {
		return nil, fmt.Errorf("the settings of %s: %w", a.Name, err)
	}
	return config.Elem().Interface(), nil
}

func (a *Ability) defaults() (map[string]any, error) {
	data, err := json.Marshal(a.Config)
	if err != nil {
		return nil, err
	}
	values := map[string]any{}
	return values, json.Unmarshal(data, &values)
}

func (a *Ability) settings() ([]Setting, error) {
	if a.Config == nil {
		return nil, nil
	}
	config := reflect.ValueOf(a.Config)
	schema, err := schemaOf(config.Type())
	if err != nil {
		return nil, err
	}
	defaults, err := a.defaults()
	if err != nil {
		return nil, err
	}
	var settings []Setting
	for key, field := range jsonFields(config.Type()) {
		property := schema.Properties[key]
		s := Setting{Key: key, Description: property.Description, Type: property.Type}
		if s.Type == "" && len(property.Types) > 0 {
			s.Type = property.Types[len(property.Types)-1] // a pointer is also "null"
		}
		if property.Items != nil && property.Items.Type != "string" {
			return nil, fmt.Errorf("%s is a list, so it must hold strings", key)
		}
		if !config.FieldByIndex(field.Index).IsZero() {
			s.Default = defaults[key]
		}
		if err := s.readTags(field.Tag); err != nil {
			return nil, err
		}
		settings = append(settings, s)
	}
	return settings, nil
}

func (s *Setting) readTags(tag reflect.StructTag) error {
	s.Env = tag.Get("env")
	if enum := tag.Get("enum"); enum != "" {
		s.Enum = strings.Split(enum, ",")
	}
	flags := map[string]*bool{"secret": &s.Secret, "folder": &s.Folder, "required": &s.Required, "": new(bool)}
	for flag := range strings.SplitSeq(tag.Get("sdk"), ",") {
		if flags[flag] == nil {
			return fmt.Errorf("%s has the unknown flag %q; use secret, folder or required", s.Key, flag)
		}
		*flags[flag] = true
	}
	return nil
}

func (s Setting) validate() error {
	switch {
	case !keyPattern.MatchString(s.Key):
		return fmt.Errorf("%q cannot be a setting's key; use letters, digits and _", s.Key)
	case s.Env != "" && !keyPattern.MatchString(s.Env):
		return fmt.Errorf("%q cannot be an environment variable", s.Env)
	case !slices.Contains([]string{"string", "boolean", "integer", "number", "array", "object"}, s.Type):
		return fmt.Errorf("setting %s has the unknown type %q", s.Key, s.Type)
	case (s.Folder || s.Secret || s.Env != "") && s.Type != "string":
		return fmt.Errorf("setting %s must be a string", s.Key)
	case s.Secret && s.Default != nil:
		return fmt.Errorf("setting %s is a secret, and its default would be published; remove it", s.Key)
	case s.Folder && (s.Default != nil || s.Env != ""):
		return fmt.Errorf("setting %s names a folder, which only the user may choose; remove its default", s.Key)
	}
	return nil
}
