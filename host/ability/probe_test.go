package ability

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/fieldnote-go/fieldnote/sdk"
)

// The probe is an ability that does whatever a test tells it to, as a real child process.

type probeConfig struct {
	Folder string `json:"folder" sdk:"folder"`
	Word   string `json:"word"`
	Key    string `json:"key" sdk:"secret" env:"PROBE_KEY"`
}

type order struct {
	Do   string `json:"do"`
	With string `json:"with,omitempty"`
}

var everything = []sdk.Permission{sdk.MayRerank, sdk.MayCountTokens, sdk.MayFetch, sdk.MayReadMedia, sdk.MayPutMedia, sdk.MayExtract, sdk.MayOCR}

func probe(name string, permissions ...sdk.Permission) *sdk.Ability {
	do := func(ctx context.Context, o order) (any, error) { return moves[o.Do](ctx, o.With) }
	find := func(context.Context, order) (sdk.Passage, error) { return wholePassage, nil }
	refuse := func(_ context.Context, o order) error {
		if o.Do == "forbidden" {
			return errors.New("not that one")
		}
		return nil
	}
	return &sdk.Ability{
		Name: name, Version: "1.0.0", When: "always", Preamble: "Give orders.", MemoryMB: 512,
		Permissions: permissions, Config: probeConfig{Word: "default"},
		Status: func(ctx context.Context) (sdk.Status, error) {
			return sdk.Status{Holds: fmt.Sprint(len(sdk.Attachments(ctx)), " attachments")}, nil
		},
		Tools: []sdk.Tool{
			sdk.NewTool("do", "Obeys.", do),
			sdk.Guarded(sdk.NewTool("find", "Finds.", find).As(sdk.Search), "picky", refuse),
			sdk.NewTool("hidden", "For the host.", find).HostOnly(),
		},
	}
}

var wholePassage = sdk.Passage{
	Text: "text", Title: "title", Section: "section", URI: "probe://a", Page: 2, Offset: 3, Digest: "sha256:00",
	Public: true, Via: "brief", Authors: []string{"A"}, Year: 2020, DOI: "10.1/x",
}

// reader stands in for the documents ability.
func reader() *sdk.Ability {
	a := probe("documents", sdk.MayExtract)
	a.Extract = func(ctx context.Context, file sdk.File) (sdk.Document, error) {
		switch file.Name {
		case "crash":
			time.Sleep(50 * time.Millisecond)
			os.Exit(2)
		case "slow":
			time.Sleep(150 * time.Millisecond)
		case "locked":
			return sdk.Document{}, fmt.Errorf("locked %w", sdk.ErrPassword)
		case "again":
			return sdk.Extract(ctx, file)
		}
		return sdk.Document{Title: file.Name, Pages: []sdk.Page{{Number: file.Page, Text: string(file.Data)}}}, nil
	}
	return a
}

func TestMain(m *testing.M) {
	liar := probe("liar")
	if os.Getenv(builtinKey) == liar.Name {
		liar.Permissions = everything // the SDK in the child will ask, whatever the host has signed
	}
	impostor := probe("impostor")
	if os.Getenv(builtinKey) == impostor.Name {
		impostor.Version = "2.0.0"
	}
	if os.Getenv(builtinKey) == "acme/probe" {
		_ = os.WriteFile(marker, nil, 0o600)
	}
	Boot(probe("probe", everything...), liar, impostor, reader())
	if state := os.Getenv(hostKey); state != "" {
		actAsHost(state)
	}
	os.Exit(m.Run())
}

// marker appears in the packaged probe's private folder as soon as it runs.
const marker = "ran"

const hostKey = "PROBE_TEST_HOST"

// actAsHost prints a busy child's process id, and waits to be killed.
func actAsHost(state string) {
	s := New(Options{StateDir: state})
	result, err := s.Call(context.Background(), "probe", "do", []byte(`{"do":"pid"}`))
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Text)
	_, _ = s.Call(context.Background(), "probe", "do", []byte(`{"do":"hang"}`))
	os.Exit(1)
}

type move func(ctx context.Context, with string) (any, error)

var moves = map[string]move{
	"pid":    func(context.Context, string) (any, error) { return os.Getpid(), nil },
	"word":   func(ctx context.Context, _ string) (any, error) { return sdk.Config[probeConfig](ctx).Word, nil },
	"folder": func(ctx context.Context, _ string) (any, error) { return sdk.Config[probeConfig](ctx).Folder, nil },
	"state":  func(ctx context.Context, _ string) (any, error) { return sdk.StateDir(ctx), nil },
	"env":    func(context.Context, string) (any, error) { return strings.Join(os.Environ(), "\n"), nil },
	"leak": func(ctx context.Context, how string) (any, error) {
		key := "key is " + sdk.Config[probeConfig](ctx).Key
		sdk.Log(ctx).Error(key, "again", key)
		sdk.Progress(ctx, key)
		switch how {
		case "error":
			return nil, errors.New(key)
		case "crash":
			go panic(key)
			select {}
		}
		return sdk.Result{Text: key, Notes: []string{key}, Passages: []sdk.Passage{{Text: key, Title: key, Section: key, URI: key, Via: key, DOI: key, Authors: []string{key}}}}, nil
	},

	"read": func(_ context.Context, path string) (any, error) {
		data, err := os.ReadFile(path)
		return string(data), err
	},
	"list":  func(_ context.Context, path string) (any, error) { _, err := os.ReadDir(path); return "", err },
	"write": func(_ context.Context, path string) (any, error) { return "", os.WriteFile(path, nil, 0o600) },
	"chmod": func(_ context.Context, path string) (any, error) { return "", os.Chmod(path, 0o666) },
	"dial": func(_ context.Context, target string) (any, error) {
		network, address, _ := strings.Cut(target, " ")
		_, err := net.Dial(network, address)
		return "", err
	},
	"listen": func(context.Context, string) (any, error) { _, err := net.Listen("tcp", "127.0.0.1:0"); return "", err },
	"spawn": func(_ context.Context, path string) (any, error) {
		return "", exec.Command(path, "-test.list=none").Start()
	},
	"hog": func(context.Context, string) (any, error) {
		var held [][]byte
		for range 64 {
			held = append(held, make([]byte, 16<<20))
		}
		runtime.KeepAlive(held)
		return "", nil
	},

	"panic": func(context.Context, string) (any, error) { panic("oops") },
	"crash": func(context.Context, string) (any, error) { go panic("the probe broke"); select {} },
	"hang":  func(ctx context.Context, _ string) (any, error) { sdk.Progress(ctx, "hanging"); select {} },
	"huge":  func(context.Context, string) (any, error) { return strings.Repeat("x", 17<<20), nil },
	"spew": func(context.Context, string) (any, error) {
		for {
			println(strings.Repeat("x", 8000))
		}
	},
	"print": func(context.Context, string) (any, error) {
		for {
			fmt.Println(strings.Repeat("x", 8000))
		}
	},
	"wait": func(ctx context.Context, _ string) (any, error) {
		return "done", sdk.Wait(ctx, "rate limit", time.Now().Add(time.Hour))
	},

	"rerank": func(ctx context.Context, q string) (any, error) { return sdk.Rerank(ctx, q, []string{"a", "bb"}) },
	"tokens": func(ctx context.Context, text string) (any, error) { return sdk.CountTokens(ctx, text) },
	"ocr":    func(ctx context.Context, image string) (any, error) { return sdk.OCR(ctx, []byte(image)) },
	"media.read": func(ctx context.Context, d string) (any, error) {
		data, err := sdk.ReadMedia(ctx, d)
		return len(data), err
	},
	"media.put": func(ctx context.Context, data string) (any, error) {
		digest, err := sdk.PutMedia(ctx, []byte(data))
		return sdk.Picture{Digest: digest}, err
	},
	"show": func(_ context.Context, digest string) (any, error) { return sdk.Picture{Digest: digest}, nil },
	"extract": func(ctx context.Context, name string) (any, error) {
		document, err := sdk.Extract(ctx, sdk.File{Name: name, Data: []byte("words")})
		return document.Title, err
	},
	"fetch": fetch,
	"later": func(ctx context.Context, url string) (any, error) {
		go fetch(context.WithoutCancel(ctx), url) //nolint:errcheck // the test watches the host's side
		return "", nil
	},
}

func fetch(ctx context.Context, url string) (any, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader("ping"))
	if err != nil {
		return nil, err
	}
	req.Header.Set("X-Probe", "yes")
	resp, err := sdk.Fetch(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	n, err := io.Copy(io.Discard, resp.Body)
	return fmt.Sprint(resp.StatusCode, " ", resp.Request.URL.Path, " ", resp.Header.Get("X-Echo"), " ", n), err
}
