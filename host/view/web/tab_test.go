//go:build browser

package web

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/fieldnote-go/fieldnote/host/view/viewtest"
)

// A tab is a page in a real Chromium. A script error, a breach of the policy or a request to another host fails its test.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func (f *fixture) tab(path string, otherOrigins ...string) *tab {
	f.t.Helper()
	browser, cancel := chromedp.NewExecAllocator(context.Background(), viewtest.Chromium()...)
	f.t.Cleanup(cancel)
	var mu sync.Mutex
	var faults []string
	ctx, cancel := chromedp.NewContext(browser, chromedp.WithListener(func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			faults = append(faults, fmt.Sprintf("script error: %+v", e.ExceptionDetails.Exception))
		case *log.EventEntryAdded:
			if e.Entry.Source == "security" {
				faults = append(faults, e.Entry.Text)
			}
		case *network.EventRequestWillBeSent:
			under := func(origin string) bool { return strings.HasPrefix(e.Request.URL, origin+"/") }
			if !under(f.origin) && !slices.ContainsFunc(otherOrigins, under) && !strings.HasPrefix(e.Request.URL, "data:") {
				faults = append(faults, "a request for "+e.Request.URL)
			}
		}
	}))
	f.t.Cleanup(func() {
		_ = chromedp.Cancel(ctx)
		cancel()
		mu.Lock()
		defer mu.Unlock()
		for _, fault := range faults {
			f.t.Error(fault)
		}
	})
	b := &tab{f.t, ctx}
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(1360, 860), chromedp.Navigate(f.origin+path+"?token="+f.server.guard.token)); err != nil {
		f.t.Fatal(err)
	}
	b.until(`location.search === ""`)
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, viewtest.Patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// eval runs an expression, in which $ and $$ find elements.
func (b *tab) eval(expression string) (string, error) {
	const helpers = `const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)];`
	return chromedp.Run(b.ctx, chromedp.Evaluate[string]("(async () => {"+helpers+" return String(await ("+expression+")) })()", chromedp.EvalAwaitPromise))
}

func (b *tab) read(expression string) string {
	b.t.Helper()
	got, err := b.eval(expression)
	if err != nil {
		b.t.Fatal(err)
	}
	return got
}

// want waits for an expression to have a value.
func (b *tab) want(expression, want string) {
	b.t.Helper()
	for deadline := time.Now().Add(viewtest.Patience); ; time.Sleep(20 * time.Millisecond) {
		got, err := b.eval(expression)
		if got == want {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("%s is %q (%v), want %q; the page says:\n%s", expression, got, err, want, b.read(`$("main").innerText`))
		}
	}
}

func (b *tab) until(condition string) {
	b.t.Helper()
	b.want("Boolean("+condition+")", "true")
}

func (b *tab) sees(text string) {
	b.t.Helper()
	b.until("document.body.innerText.includes(" + strconv.Quote(text) + ")")
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b *tab) keys(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

func (b *tab) hover(selector string) {
	b.t.Helper()
	var x, y float64
	_, _ = fmt.Sscan(b.read(`((r) => (r.x + r.width / 2) + " " + (r.y + r.height / 2))($(`+strconv.Quote(selector)+`).getBoundingClientRect())`), &x, &y)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
}

func (b *tab) prefer(feature, value string) {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: feature, Value: value}}}); err != nil {
		b.t.Fatal(err)
	}
}

//go:embed testdata/audit.js
var audit string

func (b *tab) audit() (faults string) {
	b.t.Helper()
	return b.read("eval(" + strconv.Quote(audit) + ")")
}

// accessible checks the page as it stands, in both themes, wide and at 380px.
func (b *tab) accessible(moment string) {
	b.t.Helper()
	for _, width := range []int64{380, 1360} {
		for _, theme := range []string{"dark", "light"} {
			b.do(chromedp.EmulateViewport(width, 860))
			b.prefer("prefers-color-scheme", theme)
			if faults := b.audit(); faults != "" {
				b.t.Errorf("%s, %s, %dpx:\n%s", moment, theme, width, faults)
			}
		}
		tree, err := chromedp.Call(b.ctx, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{})
		if err != nil {
			b.t.Fatal(err)
		}
		for _, node := range tree.Nodes {
			const named = `"button" "link" "textbox" "searchbox" "combobox" "checkbox" "switch" "radio" "dialog" "image" "progressbar" "heading" "navigation"`
			if !node.Ignored && strings.Contains(named, string(node.Role.Value)) && (node.Name == nil || string(node.Name.Value) == `""`) {
				b.t.Errorf("%s, %dpx: a screen reader finds a %s without a name", moment, width, node.Role.Value)
			}
		}
	}
}
