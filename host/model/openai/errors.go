package openai

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/fieldnote-go/fieldnote/host/model"
)

// A StatusError is a server's refusal. One for a prompt that does not fit is also model.ErrNoRoom.
type StatusError struct {
	Status  int // 0 if it came inside a stream, without one
	Message string

	body   string
	header http.Header
}

func (e *StatusError) Error() string {
	if e.Status == 0 {
		return e.Message
	}
	return strings.TrimSuffix(fmt.Sprintf("%d %s: %s", e.Status, http.StatusText(e.Status), e.Message), ": ")
}

var (
	overflow = regexp.MustCompile(`(?i)context_length_exceeded|exceed_context_size|max_prompt_tokens_exceeded|maximum context length|context size has been exceeded|prompt is too long`)
	tooLarge = regexp.MustCompile(`(?i)too large|at most|less than|greater than|exceed`)
)

// Is matches model.ErrNoRoom.
func (e *StatusError) Is(target error) bool {
	return target == model.ErrNoRoom && overflow.MatchString(e.body)
}

func (e *StatusError) rejects(field string) bool {
	invalid := e.Status == http.StatusBadRequest || e.Status == http.StatusUnprocessableEntity
	return invalid && !e.Is(model.ErrNoRoom) && regexp.MustCompile(`\b`+field+`\b`).MatchString(e.body)
}

// newStatusError finds the message in any of the shapes that servers give errors.
func newStatusError(status int, header http.Header, body []byte) *StatusError {
	var flat struct{ Error, Message, Detail string }
	var nested struct{ Error struct{ Message string } }
	_, _ = json.Unmarshal(body, &flat), json.Unmarshal(body, &nested) // at most one shape fits
	message := cmp.Or(nested.Error.Message, flat.Error, flat.Message, flat.Detail, string(body))
	return &StatusError{status, fmt.Sprintf("%.500s", strings.Join(strings.Fields(message), " ")), string(body), header}
}

// A networkError is a failure to reach the server or to hear it out.
type networkError struct{ error }

func (e networkError) Unwrap() error { return e.error }

func readError(err error) error {
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return fmt.Errorf("the reply is over %d MiB", maxResponse>>20)
	}
	return networkError{err}
}

// retryAfter says whether err may pass, and how long to wait: as the server asks, else usual.
func retryAfter(err error, usual time.Duration) (time.Duration, bool) {
	e, ok := errors.AsType[*StatusError](err)
	if !ok {
		_, network := errors.AsType[networkError](err)
		return usual, network
	}
	passing := e.Status == http.StatusRequestTimeout || e.Status == http.StatusConflict || e.Status == http.StatusTooManyRequests || e.Status >= 500
	wait := usual.Seconds()
	if ms, err := strconv.ParseFloat(e.header.Get("Retry-After-Ms"), 64); err == nil {
		wait = ms / 1000
	} else if seconds, err := strconv.ParseFloat(e.header.Get("Retry-After"), 64); err == nil {
		wait = seconds
	} else if date, err := http.ParseTime(e.header.Get("Retry-After")); err == nil {
		wait = time.Until(date).Seconds()
	}
	return time.Duration(max(wait, 0) * float64(time.Second)), passing && wait <= patience.Seconds() && !e.Is(model.ErrNoRoom)
}

// explain names the server and the next step, and takes the key out of whatever the server echoed.
func (c *Client) explain(err error) error {
	advice := ""
	if _, ok := errors.AsType[networkError](err); ok {
		advice = "; check that it is running, and base_url"
	}
	if e, ok := errors.AsType[*StatusError](err); ok {
		if c.key != "" {
			e.Message = strings.ReplaceAll(e.Message, c.key, "***")
		}
		switch {
		case e.Status == http.StatusUnauthorized && c.options.KeyVariable == "":
			advice = "; name the key's variable in api_key_env"
		case e.Status == http.StatusUnauthorized:
			advice = "; check the key in " + c.options.KeyVariable
		case e.Status == http.StatusNotFound || e.Status/100 == 3:
			advice = "; check the model's name, and base_url (most end in /v1)"
		}
	}
	return fmt.Errorf("the model server %s: %w%s", c.base.Host, err, advice)
}
