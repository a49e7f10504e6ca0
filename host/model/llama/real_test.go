//go:build real

package llama_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/gguf"
	"github.com/fieldnote-go/fieldnote/host/model/llama"
	"github.com/fieldnote-go/fieldnote/host/model/modeltest"
	"github.com/fieldnote-go/fieldnote/host/provision"
	"github.com/fieldnote-go/fieldnote/host/provision/convert"
	"github.com/fieldnote-go/fieldnote/internal/durable"
)

var runtime *llama.Runtime

func TestMain(m *testing.M) {
	models, err := provision.New(provision.Options{})
	if err == nil {
		err = models.Start(context.Background())
	}
	if err == nil {
		runtime, err = models.Runtime(context.Background())
	}
	if err != nil {
		log.Fatal(err)
	}
	m.Run()
}

// must is for steps that only set a test up.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writer(t *testing.T, opts provision.Options) *llama.Model {
	m := must(must(provision.New(opts)).Writer(t.Context(), false))
	t.Cleanup(func() { m.Close() })
	return m.(*llama.Model)
}

func user(text string, images ...[]byte) model.Message {
	return model.Message{Role: model.User, Text: text, Images: images}
}

func told(t *testing.T, m model.Model, tools []model.Tool, messages ...model.Message) model.Branch {
	b := must(m.Root(t.Context(), "", tools))
	t.Cleanup(b.Prune)
	return must(b, b.Append(t.Context(), messages...))
}

var starter = provision.Options{Profile: "starter"}

func TestContract(t *testing.T) { modeltest.Run(t, writer(t, starter)) }

// checks are what the publishers' own library computes in float32.
type checks struct {
	Tokens []struct {
		Text string
		IDs  []int32
	}
	Chats []struct {
		User, Prompt, Greedy string
		TopIDs               []int     `json:"top_ids"`
		TopLogits            []float64 `json:"top_logits"`
	}
	Scores []struct {
		Query, Passage string
		Logit          float64
	}
}

func reference(name string) (c checks) {
	must(0, json.Unmarshal(must(os.ReadFile("testdata/"+name+".json")), &c))
	return c
}

func sameTokens[T ~int32](got []T, want []int32) bool {
	return slices.EqualFunc(got, want, func(a T, b int32) bool { return int32(a) == b })
}

func checkWriter(t *testing.T, m *llama.Model, name string, tolerance float64) {
	want := reference(name)
	for _, c := range want.Tokens {
		if got := m.PlainTokens(c.Text); !sameTokens(got, c.IDs) {
			t.Errorf("%q is %v, want %v", c.Text, got, c.IDs)
		}
	}
	for _, c := range want.Chats {
		b := told(t, m, nil, user(c.User))
		logits, cells := must(llama.Logits(t.Context(), b)), b.Cells()
		for i, id := range c.TopIDs {
			if math.Abs(float64(logits[id])-c.TopLogits[i]) > tolerance {
				t.Errorf("after %q, token %d has logit %.2f, want %.2f", c.User, id, logits[id], c.TopLogits[i])
			}
		}
		reply := must(b.Generate(t.Context(), model.Request{MaxTokens: 30}))
		if greedy := strings.TrimSuffix(c.Greedy, "<|im_end|>"); !strings.HasPrefix(reply.Text, greedy) || tolerance < 1 && reply.Text != greedy || cells+reply.Read != len(m.Tokens(c.Prompt)) {
			t.Errorf("after %d cells, %q was answered with %+v", cells, c.User, reply)
		}
	}
}

// Four bits a weight move a logit by one or two, which can decide whether a reply goes on after its first sentence.
func TestStarterMatchesItsPublisher(t *testing.T) {
	checkWriter(t, writer(t, starter), "SmolLM2-360M-Instruct", 2)
}

func unquantised[C any](recipe func(C) (gguf.Metadata, []gguf.Tensor, error)) func(C) (gguf.Metadata, []gguf.Tensor, error) {
	return func(c C) (gguf.Metadata, []gguf.Tensor, error) {
		meta, tensors, err := recipe(c)
		for i := range tensors {
			tensors[i].Type = gguf.F32
		}
		return meta, tensors, err
	}
}

// exactly converts a model without rounding its weights, which tells a fault of the conversion from that loss.
func exactly(t *testing.T, repository string, recipe convert.Recipe) string {
	dir, hub := t.TempDir(), os.Getenv("HF_ENDPOINT")
	if hub == "" {
		hub = "https://huggingface.co"
	}
	for _, name := range []string{"config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"} {
		reply := must(http.Get(hub + "/" + repository + "/resolve/main/" + name)) //nolint:bodyclose // the next line does
		must(0, errors.Join(os.WriteFile(filepath.Join(dir, name), must(io.ReadAll(reply.Body)), 0o644), reply.Body.Close()))
	}
	f := must(os.Create(filepath.Join(dir, "exact.gguf")))
	return must(f.Name(), errors.Join(recipe.Write(t.Context(), f, dir, runtime.Encode, func(int64, int64) {}), f.Close()))
}

func TestConversionOfAWriterIsExact(t *testing.T) {
	path := exactly(t, "HuggingFaceTB/SmolLM2-135M-Instruct", unquantised(convert.Writer))
	checkWriter(t, writer(t, provision.Options{LLM: provision.Choice{Path: path}}), "SmolLM2-135M-Instruct", 0.05)
}

func TestRerankerMatchesItsPublisher(t *testing.T) {
	models, want := must(provision.New(starter)), reference("ms-marco-MiniLM-L6-v2")
	shipped := must(models.Named("ms-marco-minilm-l6-v2"))[0]
	must(0, models.Pull(t.Context(), shipped))
	for path, tolerance := range map[string]float64{
		models.Path(shipped, provision.Reranker):                          0.35,
		exactly(t, shipped.Repository, unquantised(convert.CrossEncoder)): 0.02,
	} {
		scorer := must(runtime.LoadScorer(t.Context(), path, ""))
		defer scorer.Close()
		for _, c := range want.Tokens {
			if got := llama.ScorerTokens(scorer, c.Text); !sameTokens(got, c.IDs) {
				t.Errorf("%q is %v, want %v", c.Text, got, c.IDs)
			}
		}
		for _, c := range want.Scores {
			// Its neighbours in the pack must not matter, whatever they are.
			scores := must(scorer.Score(t.Context(), c.Query, []string{"", c.Passage, "[SEP] \xff", strings.Repeat("long ", 9000)}))
			if math.Abs(scores[1]-c.Logit) > tolerance {
				t.Errorf("%q scores %.3f for %q, want %.3f", c.Passage, scores[1], c.Query, c.Logit)
			}
		}
	}
}

func TestStopIsHeardInsideOneBatch(t *testing.T) {
	b := told(t, writer(t, starter), nil)
	before := llama.Cached(b)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	err := b.Append(ctx, user(strings.Repeat("boat ", 4000)))
	if after := llama.Cached(b); !errors.Is(err, context.DeadlineExceeded) || len(runtime.GPUs) == 0 && after != before {
		t.Errorf("got %v, with %d more tokens in the cache", err, after-before)
	}
}

func TestAToolResultIsUsed(t *testing.T) {
	weather := model.Tool{Name: "weather", Description: "Gives a city's weather.", Schema: json.RawMessage(`{"properties":{"city":{"type":"string"}},"required":["city"]}`)}
	b := told(t, writer(t, starter), []model.Tool{weather}, user("What is the weather in Oslo?"))
	reply := must(b.Generate(t.Context(), model.Request{Calling: model.MustCall, MaxTokens: 60}))
	if len(reply.Calls) == 0 || string(reply.Calls[0].Arguments) != `{"city": "Oslo"}` {
		t.Fatalf("%+v", reply)
	}
	must(0, b.Append(t.Context(), model.Message{Role: model.ToolResult, Text: "It is snowing in Oslo."}))
	if reply := must(b.Generate(t.Context(), model.Request{Prefix: "In Oslo it is", MaxTokens: 10})); !strings.Contains(reply.Text, "snow") {
		t.Errorf("%+v", reply)
	}
}

func TestUnfitFilesAreNamed(t *testing.T) {
	path := save(t, modeltest.Hybrid(""))
	whole := must(os.ReadFile(path))
	for _, broken := range [][]byte{nil, []byte("<html>Not found</html>"), whole[:100], whole[:len(whole)/2]} {
		must(0, os.WriteFile(path, broken, 0o644))
		if _, err := runtime.Load(t.Context(), llama.Options{Path: path}); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%d bytes gave %v", len(broken), err)
		}
	}
	if _, err := runtime.Load(t.Context(), llama.Options{Path: save(t, modeltest.Projector())}); err == nil {
		t.Error("a projector was loaded as a writer")
	}
	if _, err := runtime.LoadScorer(t.Context(), save(t, modeltest.Hybrid("")), ""); err == nil {
		t.Error("a writer was loaded as a reranker")
	}
}

func save(t *testing.T, w modeltest.Weights) string {
	path := filepath.Join(t.TempDir(), "random.gguf")
	return must(path, durable.Write(path, 0o644, func(file io.Writer) error { return gguf.Write(file, w.Meta, w.Tensors, runtime.Encode) }))
}
