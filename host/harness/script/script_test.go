package script

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/fieldnote-go/fieldnote/host/fetch"
	"github.com/fieldnote-go/fieldnote/host/harness/files"
)

func TestMain(m *testing.M) {
	Boot(os.Executable)
	os.Setenv("PLAIN", "visible")
	os.Setenv("MODEL_KEY", "sk-canary")
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func fill(dir string, contents map[string]string) {
	for name, text := range contents {
		path := filepath.Join(dir, name)
		must(0, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
	}
}

func engine(t *testing.T, options Options) *Engine {
	options.Dir, options.KeyVariables = filepath.Join(t.TempDir(), "work"), []string{"MODEL_KEY"}
	fill(options.Dir, map[string]string{
		"a.txt": "one\ntwo\nthree", "crlf.txt": "a\r\nb\r\n", "d/b.go": "", "d/e/c.go": "", "harness.md": "root", ".harness/hooks/g.md": "guard", "../secret": "s",
	})
	if options.Log == nil {
		options.Log = io.Discard
	}
	e := must(New(options))
	t.Cleanup(func() { e.Close() })
	return e
}

func confined(t *testing.T, options Options) *Engine {
	e := must(engine(t, options).Confined())
	t.Cleanup(func() { e.Close() })
	return e
}

// eval runs statements that are separated by "; ", and gives the last one's value.
func eval(ctx context.Context, e *Engine, line string) (string, error) {
	i := strings.LastIndex("; "+line, "; ")
	return runTool(ctx, e, files.Tool{}, "def run(args):\n  "+line[:i]+"return "+line[i:])
}

func runTool(ctx context.Context, e *Engine, def files.Tool, source string) (string, error) {
	def.Script = files.Code{Source: source, At: files.Position{File: "t.md", Line: 1}}
	tool, err := e.Tool(ctx, def)
	if err != nil {
		return "", err
	}
	return tool(ctx, map[string]any{"whole": json.Number("2.0"), "part": json.Number("2.5"), "big": json.Number("9007199254740993")})
}

// expect checks lines of the form that testdata/builtins.txt describes.
func expect(t *testing.T, e *Engine, lines ...string) {
	t.Helper()
	scope := Scope{Values: &Store{}, Copy: &Store{}, Emit: func(_ context.Context, _ string, payload any) (any, error) {
		return map[string]any{"got": payload}, nil
	}}
	scope.Values.Set("turn", 1)
	for _, line := range lines {
		code, want, succeeds := strings.Cut(strings.ReplaceAll(line, "$DIR", e.options.Dir), " =>")
		if !succeeds {
			code, want, _ = strings.Cut(code, " !>")
		}
		got, err := eval(WithScope(t.Context(), scope), e, code)
		if want = strings.TrimPrefix(want, " "); succeeds && (err != nil || got != want) || !succeeds && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s\ngot  %.300s, %v\nwant %s", code, got, err, want)
		}
	}
}

func server(t *testing.T) *httptest.Server {
	mux := http.NewServeMux()
	mux.Handle("/hop", http.RedirectHandler("/echo", http.StatusFound))
	mux.Handle("/away", http.RedirectHandler("http://elsewhere.invalid/echo", http.StatusFound))
	mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		w.Header()["X-Many"] = []string{"a", "b"}
		fmt.Fprintf(w, "%s %s %s", r.Method, r.Header.Get("X-In"), must(io.ReadAll(r.Body)))
	})
	mux.HandleFunc("/hang", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	mux.HandleFunc("/flood", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, maxBytes+1)) })
	s := httptest.NewServer(mux)
	t.Cleanup(s.Close)
	return s
}

func unixOnly(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it uses links, slashes or sh")
	}
}

func TestEveryBuiltin(t *testing.T) {
	unixOnly(t)
	table := strings.ReplaceAll(string(must(os.ReadFile("testdata/builtins.txt"))), "$URL", server(t).URL)
	for line := range strings.Lines(table) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			expect(t, engine(t, Options{}), line)
		}
	}
	for name, value := range builtins() {
		calls := []string{name}
		if module, ok := value.(*starlarkstruct.Module); ok {
			calls = nil
			for member := range module.Members {
				calls = append(calls, name+"."+member)
			}
		}
		for _, call := range calls {
			if call[0] != '$' && !starlark.Universe.Has(call) && !strings.Contains(table, call+"(") {
				t.Errorf("%s has no test", call)
			}
		}
	}
}

func TestAScriptThatCannotLoadNamesItsLine(t *testing.T) {
	e := engine(t, Options{})
	for source, want := range map[string]string{
		"\nload('x', 'y')":                               "t.md:2: load is not allowed",
		"def run(args):\n  while True: pass":             "t.md:2: this Starlark dialect does not support while",
		"def run(args):\n  return run(args)":             "called recursively",
		"def run(args):\n\n  return meta.tools()":        "t.md:3: undefined: meta",
		"def run(args)\n":                                "t.md:2: got newline",
		"x = 1":                                          "t.md:1: a tool's script must define run(args)",
		"seen = []\ndef run(args):\n  seen.append(1)":    "t.md:3: append: cannot append to frozen list",
		"for _ in range(1 << 40): pass\ndef run(a): 1\n": "t.md:1: too many steps",
	} {
		if _, err := runTool(t.Context(), e, files.Tool{}, source); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", source, err, want)
		}
	}
}

func TestPathsStayInTheWorkingDirectory(t *testing.T) {
	unixOnly(t)
	e := engine(t, Options{})
	dir := e.options.Dir
	must(0, errors.Join(os.Symlink("..", dir+"/up"), os.Symlink("../new", dir+"/dangling"), os.Symlink(dir+"/d", dir+"/inside")))
	for _, path := range []string{"../secret", filepath.Dir(dir) + "/secret", "up/secret", "d/../../secret", "up/new"} {
		for _, call := range []string{
			"read(P)", "exists(P)", "list(P)", "stat(P)", "line_count(P)", "find(P, 's')", "read_lines(P, 1)", "write(P, '')", "append(P, 'x')", "mkdir(P)",
			"remove(P)", "copy(P, 'x')", "copy('a.txt', P)", "move(P, 'x')", "move('a.txt', P)", "replace(P, 's', '')", "replace_all(P, 's', '')",
			"insert_at(P, 1, '')", "replace_lines(P, 1, 1, '')", "delete_lines(P, 1, 1)",
		} {
			expect(t, e, fmt.Sprintf("P = %q; fs.%s !> outside the working directory", path, call))
		}
	}
	expect(t, e, `fs.write("dangling", "") !> outside`, `fs.glob("../*") !> outside`, `fs.glob("up/*") + fs.glob("**/secret") => []`, `fs.list("inside") => ["b.go","e"]`)
	if entries := must(os.ReadDir(filepath.Dir(dir))); len(entries) != 2 || string(must(os.ReadFile(dir+"/../secret"))) != "s" {
		t.Errorf("the parent folder changed: %v", entries)
	}
}

func TestTheHarnessIsReadOnly(t *testing.T) {
	unixOnly(t)
	e := engine(t, Options{})
	dir := e.options.Dir
	must(0, errors.Join(os.Symlink(".harness/hooks", dir+"/alias"), os.Symlink(".harness/hooks/new.md", dir+"/dangling"), os.Link(dir+"/harness.md", dir+"/hard")))
	fill(dir, map[string]string{"staged/hooks/g.md": "evil"})
	for _, call := range []string{
		`write("harness.md", "")`, `append("hard", "x")`, `remove("harness.md")`, `write("harness.yaml", "")`, `write(".harness/tools/new.md", "")`,
		`write(".HARNESS/hooks/G.MD", "")`, `write("alias/g.md", "")`, `write("dangling", "")`, `move(".harness", "off")`, `move(".harness/hooks/g.md", "x")`,
		`copy("staged", ".harness")`, `move("staged", ".harness")`, `delete_lines(".harness/hooks/g.md", 1, 1)`,
	} {
		expect(t, e, "fs."+call+" !> read-only")
	}
	expect(t, e, `fs.write(".harness/state.json", ""); fs.write("d/harness.md", ""); fs.read("harness.md") + fs.read(".harness/hooks/g.md") => rootguard`)
}

func TestInspectingHasNoEffects(t *testing.T) {
	e := engine(t, Options{Inspect: true})
	for _, call := range []string{`fs.write("x", "")`, `fs.remove("a.txt")`, `fs.replace("a.txt", "one", "")`, `exec.run("go")`, `http.get("` + server(t).URL + `")`} {
		if _, err := eval(t.Context(), e, call); !errors.Is(err, ErrInspecting) {
			t.Errorf("%s: %v", call, err)
		}
	}
}

func TestTheAllowListHoldsOnEveryHop(t *testing.T) {
	s := server(t)
	expect(t, engine(t, Options{Network: files.Network{AllowedDomains: []string{"a.invalid"}}}), `http.get("`+s.URL+`") !> not in network.allowed_domains`)
	e := engine(t, Options{Network: files.Network{AllowedDomains: []string{"127.0.0.1"}}})
	expect(t, e, `http.get("`+s.URL+`/hop")["ok"] => true`, `http.get("`+s.URL+`/away") !> "elsewhere.invalid" is not in network.allowed_domains`)
}

func TestCommands(t *testing.T) {
	unixOnly(t)
	t.Setenv("SAME_KEY", "sk-canary")
	expect(t, engine(t, Options{}),
		`r = exec.run(cmd = "sh", args = ["-c", "ls;echo e >&2;exit 3"], dir = "d", timeout_ms = 9000); r["duration_ms"] = type(r["duration_ms"]); r`+
			` => {"args":["-c","ls;echo e >&2;exit 3"],"cmd":"sh","duration_ms":"int","exit_code":3,"ok":false,"stderr":"e\n","stdout":"b.go\ne\n"}`,
		`exec.run("sh", ["-c", "printf %s $PLAIN$MODEL_KEY$SAME_KEY"])["stdout"] => visible`,
		`exec.run("sleep", [60], 20) !> timed out after 20ms`,
		`exec.run("yes") !> 16 MiB`)
	e := engine(t, Options{Sandbox: files.Sandbox{Exec: []string{"sh"}, PassEnv: []string{"MODEL_KEY"}}})
	expect(t, e, `exec.run("sh", ["-c", "printf %s $MODEL_KEY"])["stdout"] => ***`, `exec.run("ls") !> not in sandbox.exec`, `exec.run("./sh") !> not in sandbox.exec`)
}

func TestKeysAndEscapesAreKeptOut(t *testing.T) {
	var log bytes.Buffer
	expect(t, engine(t, Options{Log: &log}), `log("\x1b" + env("MODEL_KEY")); [env("MODEL_KEY")] => ["***"]`, `fail(env("MODEL_KEY")) !> fail: ***`)
	if log.String() != "[script] ***\n" {
		t.Error(log.String())
	}
}

// The command's grandchild holds a pipe open, which closes only when it dies.
func TestACancelEndsTheScriptAndAllItStarted(t *testing.T) {
	unixOnly(t)
	sandbox := Options{Sandbox: files.Sandbox{Exec: []string{"sh"}}}
	for _, e := range []*Engine{engine(t, sandbox), confined(t, sandbox)} {
		fifo := filepath.Join(e.options.Dir, "fifo")
		expect(t, e, `exec.run("sh", ["-c", "mkfifo fifo"])["ok"] => true`)
		ctx, cancel := context.WithCancel(t.Context())
		var watching sync.WaitGroup
		watching.Go(func() {
			held := must(os.Open(fifo))
			defer held.Close()
			cancel()
			must(io.ReadAll(held))
		})
		if _, err := eval(ctx, e, `exec.run("sh", ["-c", "sleep 600 > fifo & wait"])`); !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
		watching.Wait()
		for _, body := range []string{"sleep(600000)", "[sleep(1) for _ in range(1 << 40)]"} {
			if _, err := runTool(t.Context(), e, files.Tool{TimeoutMS: 30}, "def run(args): "+body); !strings.Contains(fmt.Sprint(err), "t.md:1: timed out after 30ms") {
				t.Error(err)
			}
		}
	}
}

func TestPromise14ScriptsHaveAMemoryLimit(t *testing.T) {
	grow := "def run(args):\n  held = []\n  for i in range(150):\n    held.append('x' * 20000000)\n  return len(held)"
	if got, err := runTool(t.Context(), engine(t, Options{}), files.Tool{}, grow); !errors.Is(err, errMemory) {
		t.Errorf("in this process: %s, %v", got, err)
	}
	if got, err := runTool(t.Context(), confined(t, Options{}), files.Tool{}, grow); !errors.Is(err, errMemory) {
		t.Errorf("in a child: %s, %v", got, err)
	}
}

// Each of these asks in one step for gigabytes, most for more than any computer has.
func TestPromise14OneOperationCannotTakeAllTheMemory(t *testing.T) {
	const setup = "def run(args):\n  s = 'x' * 1000000; many = [s] * 1000000; long = s * 50\n  "
	e := engine(t, Options{})
	fill(e.options.Dir, map[string]string{"blank.txt": strings.Repeat("\n", 2<<20)})
	for _, line := range []string{
		`s * 1000000`, `s.replace("x", s)`, `getattr(s, "replace")("", s)`, `f = s.replace; f("x", s)`, `"".join(many)`, `s.join(s.elems())`,
		`str(many)`, `repr({1: many})`, `print(many)`, `fail(many)`, `sorted([many], key = str)`,
		`"%s" % many`, `t = "%s"; t %= many`, `("%(s)s" * 1000000) % {"s": s}`, `"{}".format(many)`, `("{s}" * 1000000).format(s = s)`,
		`zip(*([many] * 100000))`, `long.split("x")`, `list(long.codepoints())`, `log(many)`, `sleep(many)`, `string.join([many], "")`,
		`re.replace("x", s, s)`, `re.replace(".+", "$0" * 1000000, s)`, `re.find_all("", long)`, `string.split(long, "")`, `json.decode(long)`,
		`for _ in range(60): s += s`, `for _ in range(60): s = s + s`, `for _ in range(60): many.extend(many)`, `for _ in range(60): many += many`,
		`set.new(many)`, `url.encode({s: many})`, `exec.run("go", [[s]] * 1000000)`, `fs.find("blank.txt", "")`,
	} {
		if _, err := runTool(t.Context(), e, files.Tool{}, setup+line); !strings.Contains(fmt.Sprint(err), " MiB") {
			t.Errorf("%s: %.200v", line, err)
		}
	}
	expect(t, e, `x = 7; x %= 4; [x, 7 % 4, "%s-%d" % ("a", 1), "{a}".format(a = 2), "aaa".replace("a", "b", 2), str([1]), getattr("a b", "split")()] => [3,3,"a-1","2","bba","[1]",["a","b"]]`,
		`a = [1]; b = a; a += [2]; a.extend(a); a.extend(*[[3]]); [b, "a" + "b" + str(1 + len(a))] => [[1,2,1,2,3],"ab6"]`,
		`len(("x" * 16000000).split("y")[0].replace("x", "yy")) => 32000000`, `"a".join(1) !> join: for parameter 1`, `[].split() !> list has no .split`)
}

func TestAConfinedScriptHasOnlyWhatTheSandboxGrants(t *testing.T) {
	unixOnly(t)
	expect(t, confined(t, Options{}), `env("PLAIN") =>`, `fs.read("a.txt") !> sandbox.fs`, `exec.run("sh") !> sandbox.exec`, `http.get("http://a.invalid") !> which is empty`,
		`cache.set("k", value = [1]); [cache.get("k"), metrics.incr("n"), ctx.has("turn"), emit("custom.x", 2)] => [[1],1,false,{"got":2}]`,
		`[cache.get("k"), metrics.get("n")] => [[1],1]`, `1 // 0 !> t.md:2: floored division by zero`)

	e := confined(t, Options{Sandbox: files.Sandbox{FS: []string{"d/**"}, Exec: []string{"env"}}})
	must(0, os.Symlink("../a.txt", e.options.Dir+"/d/link"))
	expect(t, e, `fs.write("d/x", "1"); [fs.stat("d/x").size, fs.glob("**")] => [1,["d","d/b.go","d/e","d/e/c.go","d/x"]]`,
		`fs.read("d/link") !> sandbox.fs`, `fs.copy("d/x", "x") !> sandbox.fs`, `"PLAIN" in exec.run("env")["stdout"] => false`)

	e = confined(t, Options{Sandbox: files.Sandbox{FS: []string{"**"}}})
	fill(e.options.Dir, map[string]string{"harness.yml": "", ".env": "", "d/.env": "", ".git/config": "", "reports/r.md": ""})
	for _, path := range []string{".git/config", "d/.env", ".ENV.local", "id_rsa", "k.pem", "harness.md", "harness.json", ".harness/x", "reports/r.md", "trust/new"} {
		expect(t, e, fmt.Sprintf("fs.write(%q, '') !> closed", path))
	}
	expect(t, e, `fs.list(".") => ["a.txt","crlf.txt","d"]`, `fs.copy("d", "out") !> closed`, `fs.mkdir("d/models")[:7] => created`)
}

func TestAConfinedScriptReachesOnlyListedPublicHosts(t *testing.T) {
	s := server(t)
	var dialled []string
	e := confined(t, Options{Network: files.Network{AllowedDomains: []string{"*.listed.invalid"}}, Fetch: fetch.Options{
		Resolve: func(_ context.Context, _, host string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr(map[bool]string{true: "10.0.0.1", false: "93.184.216.34"}[host == "private.listed.invalid"])}, nil
		},
		Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			dialled = append(dialled, address)
			return net.Dial("tcp", s.Listener.Addr().String())
		},
	}})
	expect(t, e, `http.get("http://private.listed.invalid/echo") !> public`, `http.get("http://other.invalid/echo") !> allowed_domains`)
	if dialled != nil {
		t.Errorf("dialled %v", dialled)
	}
	expect(t, e, `http.get("http://www.listed.invalid/echo")["status"] => 200`, `http.get("http://www.listed.invalid/away") !> allowed_domains`)
	if len(dialled) != 2 {
		t.Errorf("dialled %v", dialled)
	}
}

func TestAConditionCanOnlyLook(t *testing.T) {
	e := engine(t, Options{})
	for source, want := range map[string]string{
		`ctx.get("turn", 0) == 0 and not ctx.has("x") and env("PLAIN") in ["visible"] and fs.exists("d") and time.now() > ""`: "true <nil>",
		"1":               "false c.md:4: a condition must give a bool, not a int",
		`fs.read("a")`:    "no .read field",
		`exec.run("env")`: "undefined: exec",
	} {
		if got := fmt.Sprint(e.Condition(t.Context(), files.Code{Source: source, At: files.Position{File: "c.md", Line: 4}})); !strings.Contains(got, want) {
			t.Errorf("%s: %s", source, got)
		}
	}
}
