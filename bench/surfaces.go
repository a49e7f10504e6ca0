package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/css"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
	"github.com/fieldnote-go/fieldnote/host/view/viewtest"
	"github.com/fieldnote-go/fieldnote/host/view/web"
)

// surfacesSuite needs Chromium, which draws in software on the same cores as the model.
func surfacesSuite(ctx context.Context, b *bench) error {
	stop, err := viewtest.Project(filepath.Join(b.scratch, "surfaces"))
	defer stop()
	if err != nil {
		return err
	}
	browser, cancel := chromedp.NewExecAllocator(ctx, viewtest.Chromium()...)
	defer cancel()
	tab, cancel := chromedp.NewContext(browser)
	defer cancel()
	if err := chromedp.Do(tab, chromedp.EmulateViewport(1360, 860)); err != nil {
		return err
	}
	return errors.Join(pageStreams(tab, b), pageOpens(tab, b), pageSlows(tab, b))
}

func inPage[T any](tab context.Context, script string) (T, error) {
	return chromedp.Run(tab, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
}

// serving leaves the page before its server stops.
func serving(tab context.Context, b *bench, use func(address *url.URL) error) error {
	return whileServing(b.fieldnote(tab, "surfaces", "serve", "--no-open"), func(address *url.URL) error {
		return errors.Join(use(address), chromedp.Do(tab, chromedp.Navigate("about:blank")))
	})
}

func pageOpens(tab context.Context, b *bench) error {
	// Modules have run by DOMContentLoaded, so from then on the composer works.
	const usable = `new Promise((done) => new PerformanceObserver((painted) => done(performance.timeOrigin +
		Math.max(painted.getEntries().at(-1).startTime, performance.getEntriesByType("navigation")[0].domContentLoadedEventEnd))).observe({type: "paint", buffered: true}))`
	var took []float64
	for range b.size(2, 7) {
		err := serving(tab, b, func(address *url.URL) error {
			listening := time.Now()
			if err := chromedp.Do(tab, chromedp.Navigate(address.String())); err != nil {
				return err
			}
			at, err := inPage[float64](tab, usable)
			took = append(took, at-float64(listening.UnixMilli()))
			return err
		})
		if err != nil {
			return err
		}
	}
	b.row("From `serve` listening to a usable page, while the models load (median)", "300 ms", "%.0f ms", median(took))
	return nil
}

// pageStreams feeds a long brief to the page, far faster than a model writes, and types into the composer meanwhile.
func pageStreams(tab context.Context, b *bench) error {
	h, err := host.Open(tab, host.Options{Project: filepath.Join(b.scratch, "surfaces"), NoModels: true})
	if err != nil {
		return err
	}
	defer h.Close(tab)
	server, err := web.Listen(h, web.Options{})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(tab)
	defer cancel()
	go server.Serve(ctx) //nolint:errcheck // the page would fail to open
	h.Hub().Emit(protocol.Started{Brief: "long", At: time.Now(), Ask: protocol.Ask{Question: viewtest.Question}})
	if err := chromedp.Do(tab, chromedp.Navigate(strings.Replace(server.URL(), "/?", "/brief/long?", 1)), chromedp.Click(chromedp.CSS("#question"))); err != nil {
		return err
	}
	// Each token is the time at which it was emitted, and is late by however long it takes to reach a drawn frame.
	if _, err := inPage[int](tab, `window.late = []; let seen = 0;
		document.addEventListener("drawn", () => {
			const fresh = (document.querySelector(".draft")?.textContent.match(/\d+/g) ?? []).map(Number).filter((at) => at > seen);
			seen = fresh.at(-1) ?? seen;
			requestAnimationFrame(() => late.push(...fresh.map((at) => Date.now() - at)));
		}); 0`); err != nil {
		return err
	}
	written := make(chan struct{})
	go func() {
		defer close(written)
		writeLongBrief(h.Hub())
	}()
	var typed string
	var waits []time.Duration
	for writing := true; writing; {
		key, pressed := string(rune('a'+len(typed)%26)), time.Now()
		if err := chromedp.Do(tab, chromedp.KeyEvent(key)); err != nil {
			return err
		}
		typed, waits = typed+key, append(waits, time.Since(pressed))
		select {
		case <-written:
			writing = false
		case <-time.After(100 * time.Millisecond):
		}
	}
	got, err := inPage[struct {
		Late  []float64
		Typed string
		Chips int
	}](tab, `new Promise((done) => setTimeout(() => done({Late: late, Typed: question.value, Chips: document.querySelectorAll(".chip").length}), 500))`)
	if err != nil || len(got.Late) == 0 {
		return errors.Join(err, errors.New("the page showed no tokens"))
	}
	slices.Sort(got.Late)
	b.row("From a token to its frame, at 400 tokens a second (median; 95th percentile)", "100 ms", "%.0f ms; %.0f ms", median(got.Late), got.Late[len(got.Late)*95/100])
	b.row(fmt.Sprintf("Keys dropped while 5,000 words with %d citations stream", got.Chips), "none", "%d of %d; the slowest took %d ms",
		len(typed)-len(got.Typed), len(typed), slices.Max(waits).Milliseconds())
	return nil
}

func writeLongBrief(hub *view.Hub) {
	const lines, sentences, words = 10, 20, 25
	hub.Emit(protocol.Accepted{Lines: slices.Repeat([]protocol.Line{{Text: "A line"}}, lines), Shape: protocol.ShapeSurvey})
	pace := time.NewTicker(2500 * time.Microsecond)
	defer pace.Stop()
	for line := range lines {
		section := protocol.Finished{Line: line, Status: protocol.Settled}
		for n := 1; n <= sentences; n++ {
			for range words {
				<-pace.C
				hub.Emit(protocol.Wrote{Line: line, Text: fmt.Sprint(time.Now().UnixMilli(), " ")})
			}
			text := strings.Repeat("water ", words)
			section.Sentences = append(section.Sentences, protocol.Sentence{Text: text, Citations: []int{n}, Check: protocol.Checked, Support: text})
			section.Evidence = append(section.Evidence, protocol.Evidence{N: n, Title: "A source", Quote: strings.Repeat(text, 4)})
		}
		hub.Emit(section)
	}
}

// pageSlows asks the same survey in turns, with the page on it and with no page open.
func pageSlows(tab context.Context, b *bench) error {
	// These would copy each event and each change of the page to this process, which a reader's browser does not.
	for _, disable := range []cdp.Command[cdp.Empty, cdp.Empty]{css.Disable, dom.Disable, network.Disable} {
		if _, err := chromedp.Call(tab, disable, cdp.Empty{}); err != nil {
			return err
		}
	}
	return serving(tab, b, func(address *url.URL) error {
		seconds := map[bool][]float64{}
		for turn := range 1 + 2*b.size(1, 7) {
			watched := turn%2 == 1
			if err := chromedp.Do(tab, chromedp.Navigate("about:blank")); err != nil {
				return err
			}
			record, err := askOverHTTP(tab, address, watched)
			if err != nil {
				return err
			}
			if turn > 0 { // the first fills the caches
				seconds[watched] = append(seconds[watched], record.Stats.Stages["write"]+record.Stats.Stages["settle"])
			}
		}
		b.row("How much longer a quick survey takes to write with its page open (medians)", "under 5%", "%+.1f%% (%.2f s against %.2f s)",
			100*(median(seconds[true])/median(seconds[false])-1), median(seconds[true]), median(seconds[false]))
		return nil
	})
}

func askOverHTTP(tab context.Context, address *url.URL, watched bool) (record protocol.Record, err error) {
	// The outline waits for review, so that opening the page is no part of what is timed.
	var started struct{ Brief string }
	ask := protocol.Ask{Question: viewtest.Question, Shape: protocol.ShapeSurvey, Depth: protocol.Quick, Sources: []string{"corpus"}, Review: true, Seed: 1}
	if err = callAPI(tab, address, "POST", "/api/commands/ask", ask, &started); err == nil && watched {
		err = chromedp.Do(tab, chromedp.Navigate(address.JoinPath("brief", started.Brief).String()))
	}
	for err == nil {
		time.Sleep(2 * time.Second)
		var state view.State
		switch err = callAPI(tab, address, "GET", "/api/state", nil, &state); {
		case err != nil:
		case state.Live() == nil && state.Run.Record.Status != protocol.Settled:
			err = fmt.Errorf("the survey ended as %s %s", state.Run.Record.Status, state.Run.Record.Error)
		case state.Live() == nil:
			return *state.Run.Record, nil
		case state.Run.Reviewing():
			err = callAPI(tab, address, "POST", "/api/commands/accept", protocol.Accept{Brief: started.Brief, Revision: state.Run.Outline.Revision}, new(any))
		}
	}
	return record, err
}
