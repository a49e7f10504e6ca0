package files

import (
	"cmp"
	"strings"
	"time"

	"github.com/fieldnote-go/fieldnote/host/model/openai"
)

// A Model says which model answers, where, and how.
type Model struct {
	Name        string            `yaml:"name"`
	Provider    string            `yaml:"provider"`
	BaseURL     string            `yaml:"base_url"`
	APIKeyEnv   string            `yaml:"api_key_env"`
	MaxTokens   int               `yaml:"max_tokens" min:"1"`
	Temperature *float64          `yaml:"temperature" min:"0" max:"2"`
	Retry       Retry             `yaml:"retry"`
	Headers     map[string]string `yaml:"headers"`
	At          Position
}

// Retry says how failed requests are repeated.
type Retry struct {
	MaxRetries       *int    `yaml:"max_retries" min:"0"`
	InitialBackoffMS int     `yaml:"initial_backoff_ms" min:"0"`
	Multiplier       float64 `yaml:"multiplier" min:"0"`
	MaxBackoffMS     int     `yaml:"max_backoff_ms" min:"0"`
}

// Local reports whether m is the resident model.
func (m Model) Local() bool { return strings.EqualFold(m.Provider, "local") }

// Fill completes an entry of `models` from the root's `model`, and then from the defaults.
// A key and headers are borrowed only for the same URL.
func (c *Config) Fill(m Model) (Model, error) {
	base := c.Model
	if m.Provider == "" || strings.EqualFold(m.Provider, cmp.Or(base.Provider, "openai")) {
		if !base.Local() || m.BaseURL == "" {
			m.Provider = base.Provider
		}
		m.Name, m.BaseURL = cmp.Or(m.Name, base.Name), cmp.Or(m.BaseURL, base.BaseURL)
	}
	m.MaxTokens = cmp.Or(m.MaxTokens, base.MaxTokens, 4096)
	m.Temperature = cmp.Or(m.Temperature, base.Temperature, new(0.7))
	m.Retry = Retry{
		cmp.Or(m.Retry.MaxRetries, base.Retry.MaxRetries, new(3)),
		cmp.Or(m.Retry.InitialBackoffMS, base.Retry.InitialBackoffMS, 1000),
		cmp.Or(m.Retry.Multiplier, base.Retry.Multiplier, 2),
		cmp.Or(m.Retry.MaxBackoffMS, base.Retry.MaxBackoffMS),
	}
	if m.Local() {
		m.BaseURL, m.APIKeyEnv = "", ""
		return m, nil
	}
	own, err := m.address().Resolve()
	if err != nil {
		return m, m.At.Errorf("%w", err)
	}
	if root, err := base.address().Resolve(); err == nil && !base.Local() && root.BaseURL == own.BaseURL {
		own.KeyVariable = cmp.Or(m.APIKeyEnv, root.KeyVariable)
		if m.Headers == nil {
			m.Headers = base.Headers
		}
	}
	m.Name, m.Provider, m.BaseURL, m.APIKeyEnv = cmp.Or(m.Name, "gpt-4o"), own.Provider, own.BaseURL, own.KeyVariable
	return m, nil
}

func (m Model) address() openai.Options {
	return openai.Options{Provider: m.Provider, BaseURL: m.BaseURL, KeyVariable: m.APIKeyEnv, Headers: m.Headers}
}

// Client gives the chat client's options for a model that Fill returned.
func (m Model) Client() openai.Options {
	options := m.address()
	options.Retry = &openai.Retry{
		Max:        *m.Retry.MaxRetries,
		Initial:    time.Duration(m.Retry.InitialBackoffMS) * time.Millisecond,
		Multiplier: m.Retry.Multiplier,
		MaxBackoff: time.Duration(m.Retry.MaxBackoffMS) * time.Millisecond,
	}
	return options
}
