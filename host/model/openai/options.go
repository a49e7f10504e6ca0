package openai

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	openAIURL  = "https://api.openai.com/v1"
	copilotURL = "https://api.githubcopilot.com"
)

// Options name a model on a server.
type Options struct {
	// Provider is "openai" (the default), "copilot", or any label if BaseURL is set.
	Provider string
	BaseURL  string
	// Name is the model. Open can leave it out where the server has only one.
	Name string
	// KeyVariable is the environment variable that holds the key.
	// Its default applies only on the provider's own URL, so that a key never reaches a server it was not meant for.
	KeyVariable string
	Headers     map[string]string
	// Context is the room, in tokens. Open defaults it to 32,768 (on Ollama 4,096), and keeps it within the server's limit.
	Context int
	// Retry is DefaultRetry if nil.
	Retry *Retry
	// HTTP replaces the client's own.
	HTTP *http.Client
}

// Resolve fills in BaseURL and KeyVariable from the provider. It reaches no server.
func (o Options) Resolve() (Options, error) {
	known := map[string]string{"openai": openAIURL, "copilot": copilotURL}
	o.Provider = strings.ToLower(cmp.Or(o.Provider, "openai"))
	o.BaseURL = strings.TrimRight(cmp.Or(o.BaseURL, known[o.Provider]), "/")
	o.BaseURL = strings.TrimSuffix(o.BaseURL, "/chat/completions") // as it is pasted from a service's examples
	if o.BaseURL == "" {
		return o, fmt.Errorf("the provider %q needs a base_url; only openai and copilot have one of their own", o.Provider)
	}
	if u, err := url.Parse(o.BaseURL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return o, fmt.Errorf("base_url %q is not an address like http://127.0.0.1:8080/v1", o.BaseURL)
	}
	o.KeyVariable = cmp.Or(o.KeyVariable, map[string]string{openAIURL: "OPENAI_API_KEY", copilotURL: "GITHUB_TOKEN"}[o.BaseURL])
	return o, nil
}

// Retry says how failed requests are repeated.
type Retry struct {
	Max        int
	Initial    time.Duration
	Multiplier float64
	// MaxBackoff caps a wait, unless the server names its own. Zero means a minute.
	MaxBackoff time.Duration
}

// DefaultRetry waits about 1, 2 and 4 seconds.
var DefaultRetry = Retry{Max: 3, Initial: time.Second, Multiplier: 2}

// backoff is the wait after n earlier retries, less up to a quarter so that clients drift apart.
func (r Retry) backoff(n int) time.Duration {
	wait := min(float64(r.Initial)*math.Pow(r.Multiplier, float64(n)), float64(cmp.Or(r.MaxBackoff, time.Minute)))
	return time.Duration(wait * (1 - rand.Float64()/4))
}
