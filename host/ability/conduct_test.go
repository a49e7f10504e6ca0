package ability

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/fieldnote-go/fieldnote/host/agent"
	pb "github.com/fieldnote-go/fieldnote/proto/fieldnote/ability/v1"
	"github.com/fieldnote-go/fieldnote/proto/wire"
	"github.com/fieldnote-go/fieldnote/sdk"
)

type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func TestPromise9NoAmbientSecretsOrKeystrokes(t *testing.T) {
	t.Setenv("CANARY", "canary-variable")
	t.Setenv("PROBE_KEY", "canary-key")
	keyboard, keys, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	stdin := os.Stdin
	os.Stdin = keyboard
	defer func() { os.Stdin = stdin }()
	fmt.Fprint(keys, "canary-keystrokes")

	var seen transcript
	s := open(t, Options{Log: hclog.New(&hclog.LoggerOptions{Output: &seen, Level: hclog.Trace})})
	l := lease(t, s, "probe", Brief{})
	fmt.Fprintln(&seen, mustDo(t, l, "env", ""))
	ctx := agent.WithNotices(t.Context(), func(n agent.Notice) { fmt.Fprintln(&seen, "notice:", n.Text) })
	for _, how := range []string{"result", "error", "crash"} {
		result, err := do(ctx, l, "leak", how)
		fmt.Fprintf(&seen, "%s: %v %v\n", how, result, err)
	}
	_, _ = s.Close(), keys.Close()

	// The SDK drains its standard input, so any keystroke that had reached it would be gone.
	if left, _ := io.ReadAll(keyboard); string(left) != "canary-keystrokes" {
		t.Errorf("the ability read the keyboard, leaving %q", left)
	}
	all := seen.text.String()
	if strings.Contains(all, "canary") {
		t.Errorf("a canary got out:\n%s", all)
	}
	for _, hidden := range []string{"notice: key is [secret]", "probe: key is [secret]", "result: {key is [secret]", "panic: key is [secret]"} {
		if !strings.Contains(all, hidden) {
			t.Errorf("%q is missing, so that way out was not tried", hidden)
		}
	}
}

func TestPromise10ServicesAreDeniedByDefault(t *testing.T) {
	var served atomic.Int32
	count := func() error { served.Add(1); return errors.New("served") }
	s := open(t, Options{Services: sdk.Services{
		Rerank:      func(context.Context, string, []string) ([]float64, error) { return nil, count() },
		CountTokens: func(context.Context, string) (int, error) { return 0, count() },
		Fetch:       func(*http.Request) (*http.Response, error) { return nil, count() },
		ReadMedia:   func(context.Context, string) ([]byte, error) { return nil, count() },
		PutMedia:    func(context.Context, []byte) (string, error) { return "", count() },
		Extract:     func(context.Context, sdk.File) (sdk.Document, error) { return sdk.Document{}, count() },
		OCR:         func(context.Context, []byte) (string, error) { return "", count() },
	}})
	brief := Brief{Attachments: []sdk.Attachment{{Digest: "mine", Password: "hush"}}}
	liar, granted := lease(t, s, "liar", brief), lease(t, s, "probe", brief)
	for _, p := range everything {
		if _, err := do(t.Context(), liar, string(p), "mine"); !errors.Is(err, sdk.ErrDenied) || served.Load() > 0 {
			t.Errorf("%s without its permission gave %v", p, err)
		}
	}
	for _, p := range everything {
		_, err := do(t.Context(), granted, string(p), "mine")
		wantError(t, err, "served")
	}
	if liar.Status.Holds != "0 attachments" {
		t.Errorf("without media.read it was told of %s", liar.Status.Holds)
	}
}

func TestPromise10MediaBelongToOneBrief(t *testing.T) {
	s := open(t, Options{Services: sdk.Services{
		ReadMedia: func(context.Context, string) ([]byte, error) { return nil, nil },
		PutMedia:  func(context.Context, []byte) (string, error) { return "drawn", nil },
	}})
	mine, other := lease(t, s, "probe", Brief{Attachments: []sdk.Attachment{{Digest: "attached"}}}), lease(t, s, "probe", Brief{})
	if result, err := do(t.Context(), mine, "media.put", "x"); err != nil || result.Media[0].Digest != "drawn" {
		t.Fatalf("got %+v, %v", result, err)
	}
	for _, digest := range []string{"attached", "drawn"} {
		mustDo(t, mine, "media.read", digest)
		if _, err := do(t.Context(), other, "media.read", digest); !errors.Is(err, sdk.ErrDenied) {
			t.Errorf("another brief read %s: %v", digest, err)
		}
		if result, _ := do(t.Context(), other, "show", digest); len(result.Media) > 0 || len(result.Notes) != 1 {
			t.Errorf("another brief showed %s: %+v", digest, result)
		}
	}
	mine.put.Store(maxPut)
	_, err := do(t.Context(), mine, "media.put", "x")
	wantError(t, err, "may put 1024 MiB")
}

func TestPromise12OnlyTheHostCanCall(t *testing.T) {
	l := lease(t, open(t, Options{}), "probe", Brief{})
	p := l.slot.latest.process
	if _, err := os.Stat(p.child.socketDir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the socket is still there for a second client: %v", err)
	}

	// The same handshake, but with a socket that stays and takes more connections: the certificate alone must do.
	self, _ := os.Executable()
	config := p.config(nil)
	config.RunnerFunc, config.GRPCBrokerMultiplex = nil, false
	config.Cmd = &exec.Cmd{Path: self, Env: []string{builtinKey + "=probe"}}
	config.Stderr, config.SyncStdout, config.SyncStderr = nil, nil, nil
	held, hold, _ := os.Pipe()
	defer hold.Close()
	stdin := os.Stdin
	os.Stdin = held // which go-plugin hands to the child
	defer func() { os.Stdin = stdin }()
	client := plugin.NewClient(config)
	defer client.Kill()
	protocol, err := client.Client()
	if err != nil {
		t.Fatal(err)
	}
	start := func(conn *grpc.ClientConn) error {
		_, err := pb.NewAbilityServiceClient(conn).Start(t.Context(), &pb.StartRequest{})
		return wire.Decode(err)
	}
	address := client.ReattachConfig().Addr
	target := map[string]string{"unix": "unix://"}[address.Network()] + address.String()
	for name, with := range map[string]credentials.TransportCredentials{
		"no TLS":              insecure.NewCredentials(),
		"no certificate":      credentials.NewTLS(&tls.Config{InsecureSkipVerify: true}),
		"another certificate": credentials.NewTLS(&tls.Config{InsecureSkipVerify: true, Certificates: otherCertificate(t)}),
	} {
		conn, err := grpc.NewClient(target, grpc.WithTransportCredentials(with))
		if err != nil {
			t.Fatal(err)
		}
		if start(conn) == nil {
			t.Errorf("a client with %s was served", name)
		}
		_ = conn.Close()
	}
	if err := start(protocol.(*plugin.GRPCClient).Conn); err != nil {
		t.Errorf("the host was refused: %v", err)
	}
}

func otherCertificate(t *testing.T) []tls.Certificate {
	server := httptest.NewTLSServer(nil)
	t.Cleanup(server.Close)
	return server.TLS.Certificates
}

func TestPromise13ABadAbilityCostsOneCall(t *testing.T) {
	for move, says := range map[string]string{
		"crash": "the probe broke", "hang": "did not answer for", "huge": "over the size limit", "spew": "flooded", "print": "flooded",
	} {
		t.Run(move, func(t *testing.T) {
			s := open(t, Options{})
			l := lease(t, s, "probe", Brief{})
			first := l.slot.latest.process
			if move == "hang" {
				s.Patience = 100 * time.Millisecond
			}
			_, err := do(t.Context(), l, move, "")
			wantError(t, err, says)
			eventually(t, "the process ends", first.child.gone)
			s.Patience = time.Minute
			mustDo(t, l, "pid", "")
		})
	}
}

func TestPromise13WrongVersionIsRefused(t *testing.T) {
	_, err := open(t, Options{}).Lease(t.Context(), "impostor", Brief{})
	wantError(t, err, `"impostor 2.0.0", but version 1.0.0 was signed`)
}

func TestPanicInAToolKeepsTheProcess(t *testing.T) {
	l := lease(t, open(t, Options{}), "probe", Brief{})
	pid := mustDo(t, l, "pid", "")
	_, err := do(t.Context(), l, "panic", "")
	if wantError(t, err, "panic: oops"); mustDo(t, l, "pid", "") != pid {
		t.Error("the process was replaced")
	}
}

func TestFileThatCrashesTheReaderCostsThatFileOnly(t *testing.T) {
	s := open(t, Options{})
	l := lease(t, s, "documents", Brief{})
	pid := mustDo(t, l, "pid", "")
	var wg sync.WaitGroup
	for _, name := range []string{"slow", "crash", "slow"} {
		wg.Go(func() {
			if _, err := do(t.Context(), l, "extract", name); (err != nil) != (name == "crash") {
				t.Errorf("%s gave %v", name, err)
			}
		})
	}
	if wg.Wait(); mustDo(t, l, "pid", "") != pid {
		t.Error("the crash reached the tools' process")
	}
}

func TestRestartsBackOff(t *testing.T) {
	l := lease(t, open(t, Options{}), "probe", Brief{})
	for range 3 {
		_, _ = do(t.Context(), l, "crash", "")
	}
	failures := int(l.slot.failures.Load())
	if mustDo(t, l, "pid", ""); failures != 2 || l.slot.failures.Load() != 0 {
		t.Errorf("counted %d failures, and %d after a success", failures, l.slot.failures.Load())
	}
	if got := fmt.Sprint(backOff(1), backOff(2), backOff(3), backOff(1000)); got != "0s 100ms 200ms 3.2s" {
		t.Errorf("back-off: %s", got)
	}
}

func TestWatch(t *testing.T) {
	for name, c := range map[string]struct {
		act  func(*watch)
		ends time.Duration
	}{
		"silence":         {func(*watch) {}, time.Minute},
		"progress":        {func(w *watch) { time.Sleep(50 * time.Second); w.heard(time.Time{}, 0) }, 110 * time.Second},
		"a wait":          {func(w *watch) { w.heard(time.Now().Add(5*time.Minute), 0); w.heard(time.Time{}, 0) }, 6 * time.Minute},
		"a slow service":  {func(w *watch) { w.heard(time.Time{}, 1); time.Sleep(3 * time.Minute); w.heard(time.Time{}, -1) }, 4 * time.Minute},
		"an endless wait": {func(w *watch) { w.heard(time.Now().AddDate(1, 0, 0), 0) }, time.Hour},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, end := context.WithCancelCause(t.Context())
			began, w := time.Now(), newWatch(time.Minute, end)
			defer w.stop()
			c.act(w)
			if <-ctx.Done(); time.Since(began) != c.ends {
				t.Errorf("after %s the call ended at %s, want %s", name, time.Since(began), c.ends)
			}
		})
	}
}

func TestWaitReachesTheReaderAndStopEndsIt(t *testing.T) {
	l := lease(t, open(t, Options{}), "probe", Brief{})
	pid := mustDo(t, l, "pid", "")
	ctx, stop := context.WithCancel(t.Context())
	heard := make(chan agent.Notice, 1)
	_, err := do(agent.WithNotices(ctx, func(n agent.Notice) { heard <- n; stop() }), l, "wait", "")
	if n := <-heard; !errors.Is(err, context.Canceled) || n.Text != "rate limit" || !n.Until.After(time.Now()) {
		t.Errorf("heard %+v, then %v", n, err)
	}
	if mustDo(t, l, "pid", "") != pid {
		t.Error("stopping a call replaced the process")
	}
}

func TestPromise13CloseLeavesNothing(t *testing.T) {
	before := runtime.NumGoroutine()
	s := open(t, Options{})
	l := lease(t, s, "probe", Brief{})
	ctx := agent.WithNotices(t.Context(), func(agent.Notice) { go s.Close() })
	if _, err := do(ctx, l, "hang", ""); !errors.Is(err, errClosed) {
		t.Errorf("the hanging call gave %v", err)
	}
	if _ = s.Close(); !l.slot.latest.process.child.gone() {
		t.Error("Close returned before the child had ended")
	}
	if _, err := s.Lease(t.Context(), "probe", Brief{}); !errors.Is(err, errClosed) {
		t.Errorf("a closed supervisor gave %v", err)
	}
	eventually(t, "the goroutines end", func() bool { return runtime.NumGoroutine() <= before })
}
