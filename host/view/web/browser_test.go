//go:build browser

package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
	"github.com/fieldnote-go/fieldnote/host/view/viewtest"
)

const outlineText = `$$("#outline .line textarea").map((t) => t.defaultValue).join("|")`
const switchedOn = `$$("[name=source]:checked").map((box) => box.value)`

func (b *tab) survey() {
	b.t.Helper()
	b.click("[name=shape][value=survey]")
	b.click("#question")
	b.keys(viewtest.Question + kb.Enter)
	b.sees("Accept the outline")
}

func TestABriefGoesThroughItsFourMoments(t *testing.T) {
	f := serve(t, Options{})
	f.Emit(protocol.Loading{What: "Downloading the writer", Done: 1e8, Total: 4e8})
	b := f.tab("/")
	b.sees("100 MB of 400 MB")
	b.sees("What do my files say about estuary wildlife?")
	b.accessible("ask")

	release := f.Pause()
	b.survey()
	b.sees("4 Markdown files")
	b.accessible("frame")
	b.click(`#line-1 [data-move="-1"]`)
	b.want(outlineText, "Tidal stream turbines|Tidal barrages|Estuary wildlife and tidal power")
	b.click("#line-2 [data-remove]")
	b.want(outlineText, "Tidal stream turbines|Tidal barrages")
	b.click("#new-line")
	b.keys("Predicting tidal power" + kb.Enter)
	b.until(`$("#line-2")`)
	b.click("#line-1 textarea")
	b.keys(kb.End + " in estuaries")
	b.click("[data-action=accept]") // with that edit not yet sent
	b.want(`$$(".inquiry h2").map((h) => h.innerText).join("|")`, "Tidal stream turbines|Tidal barrages in estuaries|Predicting tidal power")

	b.click("#inquiry-0 summary")
	b.sees("Searched")
	b.click("#inquiry-2 [data-command=drop_line]")
	b.sees("Dropped")
	b.click("#hold")
	b.want(`$(".status").innerText`, "Held")
	b.accessible("write")
	b.click("#hold")
	release()

	b.until(`$("#export")`)
	b.click(".steps summary")
	b.accessible("settle")
	b.read(`void (navigator.clipboard.write = async ([item]) => (window.copied = await (await item.getType("text/plain")).text()))`)
	b.click("#export summary")
	b.click("[data-copy]")
	b.until(`window.copied?.startsWith("# ` + viewtest.Question + `")`)
	first := b.read("location.pathname")
	b.click("#question")
	b.keys("When did the tidal barrage on the Rance open?" + kb.Enter)
	b.until(`$("#text-1 .chip")`)
	b.want("location.pathname", first)
	b.want(`[$("#margin-marks"), $("#marks-0").checkVisibility()]`, ",true") // not beside the follow-up

	b.click("#delete")
	b.accessible("a question to confirm")
	b.click("#confirm [value=yes]")
	b.sees("Your briefs will be kept here.")
	b.want("location.pathname", "/")
}

func cited() protocol.Record {
	return protocol.Record{
		Question: "When did it open?",
		Sentences: []protocol.Sentence{
			{Text: "It opened in 1966.", Citations: []int{1}, Check: protocol.Checked, Support: "It opened in 1966."},
			{Text: strings.Repeat("The tide comes in and the turbines turn, and then it goes out again. ", 12), Citations: []int{7}, Check: protocol.Unchecked, Block: protocol.Paragraph},
			{Text: "افتتحت محطة المد والجزر في عام 1966.", Citations: []int{1}, Check: protocol.Unchecked, Block: protocol.Paragraph},
			{Text: strings.Repeat("潮汐发电站于一九六六年开始运行", 9), Citations: []int{1}, Check: protocol.Checked, Block: protocol.Paragraph},
		},
		Evidence: []protocol.Evidence{{N: 1, Title: "The Rance", URI: "https://tides.example/rance", Quote: "It spans the river. It opened in 1966. A road crosses it."}},
	}
}

func TestAChipShowsItsPassageByPointerKeyboardAndTouch(t *testing.T) {
	f := serve(t, Options{})
	b := f.tab("/brief/" + f.Store(cited()))
	b.hover(".chip")
	b.want(`$("#card:not([hidden]) mark").innerText`, "It opened in 1966.")
	b.hover("#card blockquote")
	b.want(`new Promise((done) => setTimeout(() => done($("#card").hidden), 600))`, "false")
	b.hover("h1")
	b.until(`$("#card").hidden`)

	b.keys("j")
	b.sees("A road crosses it.\n")
	b.accessible("a card")
	b.keys(kb.Enter + kb.Tab)
	b.want("document.activeElement.href", "https://tides.example/rance")
	b.keys(kb.Escape)
	b.until(`$("#card").hidden && document.activeElement === $(".chip")`)

	b.do(chromedp.EmulateViewport(1360, 860, chromedp.EmulateTouch), chromedp.Tap(chromedp.CSS(".chip.unresolved")))
	b.sees("names no passage")
	b.want(`$("#card a")`, "null")
}

func TestTheAuditFindsFaults(t *testing.T) {
	b := serve(t, Options{}).tab("/")
	b.read(`Object.assign($("h1").style, {color: "#aaa", width: "200vw"})`)
	if faults := b.audit(); !strings.Contains(faults, "contrast 2.") || !strings.Contains(faults, "scrolls sideways") {
		t.Errorf("a faint heading that is too wide gave %q", faults)
	}
}

func TestTheTypeIsSetForReading(t *testing.T) {
	f := serve(t, Options{})
	b := f.tab("/brief/" + f.Store(cited()))
	b.until(`document.fonts.status === "loaded"`)
	var perLine float64
	_, _ = fmt.Sscan(b.read(`((s) => s.firstChild.length / s.getClientRects().length)($$(".sentence")[1])`), &perLine)
	if perLine < 62 || perLine > 75 { // the last line is short, which lowers the mean
		t.Errorf("%.0f characters a line", perLine)
	}
	b.want(`$$(".prose p").map((p) => getComputedStyle(p).direction)`, "ltr,ltr,rtl,ltr")

	b.want(`(getSelection().selectAllChildren($(".prose p")), getSelection().toString().trim())`, "It opened in 1966.")
}

func TestAClockRunsAndNothingIsAnimatedWhileAModelWrites(t *testing.T) {
	f := serve(t, Options{})
	f.Emit(append(viewtest.Run("live", "words"), protocol.Loaded{})...)
	b := f.tab("/brief/live")
	b.until(`$("#clock").innerText !== "` + b.read(`$("#clock").innerText`) + `"`)
	b.want(`document.getAnimations().length`, "0")
	f.Emit(protocol.Loading{What: "Loading"})
	b.until(`document.getAnimations().length > 0`)
	b.prefer("prefers-reduced-motion", "reduce")
	b.want(`document.getAnimations().length`, "0")
}

func TestAnAttachmentSwitchesTheWebOffAndItsCitationOpensThePage(t *testing.T) {
	f := serve(t, Options{})
	b := f.tab("/")
	b.click("[name=source][value=corpus]")
	b.click("[name=source][value=web]")
	b.want(switchedOn, "web")

	pdf, _ := os.ReadFile(viewtest.PDF(t, "open sesame", "A survey of the estuary.", "The sea wall of the lagoon was to be 9.5 kilometres long."))
	data, _ := json.Marshal(pdf)
	files := func(name, base64 string) string {
		return `((d) => (d.items.add(new File([Uint8Array.from(atob(` + base64 + `), (c) => c.charCodeAt(0))], "` + name + `")), d))(new DataTransfer())`
	}
	b.read(`$("#question").dispatchEvent(new ClipboardEvent("paste", {bubbles: true, clipboardData: ` + files("empty.pdf", `""`) + `}))`)
	b.until(`$("#problem").innerText.includes("empty.pdf") && !$("#attachments li")`)
	b.click("[name=source][value=web]")
	b.read(`$("h1").dispatchEvent(new DragEvent("drop", {bubbles: true, dataTransfer: ` + files("survey.pdf", string(data)) + `}))`)
	b.sees("survey.pdf needs its password.")
	b.keys("open sesame" + kb.Enter)
	b.until(`$("#attachments li:not(.pending)")`)
	b.sees("The web is now off")
	b.want(switchedOn, "")

	b.click("#question")
	b.keys("How long was the sea wall of the lagoon to be?" + kb.Enter)
	b.click("#text-0 .chip[data-page]")
	b.until(`$("#viewer img").naturalWidth > 500`)
	b.sees("page 2")
	b.accessible("a cited page")
	if sources := f.Hub().Snapshot().Run.Ask.Sources; !slices.Equal(sources, []string{"documents"}) {
		t.Errorf("the question used %v", sources)
	}
}

func TestSettingUpACorpusSwitchesTheWebOff(t *testing.T) {
	f := serve(t, Options{})
	notes := f.Config().String("abilities.corpus.corpusPath")
	f.text("POST", "/api/commands/set_setting", `{"key":"abilities.corpus.corpusPath","value":"reports"}`)
	b := f.tab("/")
	b.click("[name=source][value=web]")
	b.click("[name=source][value=web]")
	b.want(switchedOn, "web") // the library is empty
	b.click("#source-corpus [data-settings]")
	b.read("document.activeElement.select()")
	b.keys(notes + kb.Enter)
	b.want(switchedOn, "corpus")
}

func TestTabsAgreeAndAReplacementNeedsConsent(t *testing.T) {
	f := serve(t, Options{})
	one := f.tab("/")
	one.survey()
	path := one.read("location.pathname")
	two := f.tab(path)
	two.click("#line-1 textarea")
	two.keys(kb.End + ", half typed")
	one.click("#line-0 [data-remove]")
	two.want(outlineText, "Tidal stream turbines|Estuary wildlife and tidal power")
	two.want("document.activeElement.value", "Tidal stream turbines, half typed")
	two.keys(kb.Enter)
	one.want(outlineText, "Tidal stream turbines, half typed|Estuary wildlife and tidal power")

	one.click("#question")
	one.keys("What are tidal stream turbines?")
	one.click(".send")
	one.sees("A brief is still running.")
	one.read(`void (window.dismissed = new Promise((done) => $("#confirm").addEventListener("close", () => setTimeout(done))))`)
	one.keys(kb.Escape)
	one.read("dismissed") // a dialog reports its closing a frame later
	one.want(`$("#question").value`, "What are tidal stream turbines?")
	if run := f.Hub().Snapshot().Live(); run == nil || "/brief/"+run.Brief != path {
		t.Fatal("the run was replaced without consent")
	}
	one.click(".send")
	one.click("#confirm [value=yes]")
	one.want(`$("h1").innerText`, "What are tidal stream turbines?")
	two.sees("What are tidal stream turbines?")
}

func TestUpdatesReloadsAndDroppedConnectionsLoseNothing(t *testing.T) {
	f := serve(t, Options{})
	f.Emit(viewtest.Run("live", strings.Repeat("word ", 150))...)
	b := f.tab("/brief/live")
	b.click("#inquiry-0 summary")
	b.click("#question")
	b.keys("half a thought")
	b.read(`(window.kept = $("#section-1-text p"), $("#sheet").scrollTop = 300)`)
	f.Emit(protocol.Wrote{Text: "first"}, protocol.Stepped{Step: protocol.Step{Input: "another step"}})
	b.sees("first")
	b.want(`[kept.isConnected, $("#inquiry-0 details").open, $("#sheet").scrollTop, document.activeElement.value]`, "true,true,300,half a thought")

	b.read(`getSelection().setBaseAndExtent($(".draft p").firstChild, 0, $(".draft p").firstChild, 4)`)
	f.Emit(protocol.Wrote{Text: " second"})
	b.sees("first second")
	b.want("getSelection()", "word")

	b.read("window.stop()") // this cuts the event stream
	f.Emit(protocol.Wrote{Text: " third"})
	b.sees("first second third")
	b.do(chromedp.Reload())
	f.Emit(protocol.Wrote{Text: " fourth"})
	b.sees("first second third fourth")
}

func TestTheLibraryAndSettingsWorkByKeyboard(t *testing.T) {
	f := serve(t, Options{})
	id := f.Store(cited())
	f.Store(viewtest.Record("Wading birds"))
	b := f.tab("/")
	b.keys(kb.Escape + "/turbines")
	b.want(`$$("#found a").map((a) => a.innerText)`, "When did it open?")
	b.keys(kb.Tab + kb.Enter)
	b.want("location.pathname + ' ' + document.title", "/brief/"+id+" When did it open? · fieldnote")
	b.read("history.back()")
	b.want(`$("h1").innerText`, "What do you want to know?")
	b.read("history.forward()")
	b.want(`$("h1").innerText`, "When did it open?")

	b.until(`document.activeElement.id === "sheet"`)
	b.keys("?")
	b.sees(view.Keys[0].Does)
	b.accessible("the keys")
	b.keys(kb.Escape + ",")
	b.click("#settings-general summary")
	b.click(`[name="attachments.context"]`)
	b.keys("x" + kb.Enter)
	b.sees("must be a number")
	b.accessible("the settings")
	b.keys(kb.Backspace + "5" + kb.Enter)
	b.sees("Saved.")
	if got := f.Config().Float("attachments.context"); got != 0.55 {
		t.Errorf("saved %v", got)
	}
}

func TestThePlannersQuestionClosingEarlyAndResuming(t *testing.T) {
	f := serve(t, Options{})
	f.Emit(protocol.Started{Brief: "live", At: time.Now(), Ask: protocol.Ask{Question: "Mercury?", Review: true}},
		protocol.Questioned{Question: "Which do you mean?", Readings: []string{"The planet", "The metal"}})
	b := f.tab("/brief/live")
	b.accessible("the planner's question")
	b.read(`((real) => (window.fetch = (to, how) => ((window.sent = how.body), real(to, how))))(fetch)`)
	b.click(`[value="The metal"]`)
	b.want("window.sent", `{"brief":"live","reply":"The metal"}`)
	f.Emit(protocol.Ended{Record: protocol.Record{Question: "Mercury?", Status: protocol.NothingFound, Answer: "Searched:\n\n- the \\[corpus\\]"}})
	b.want(`$("#ending li").innerText`, "the [corpus]")

	f.Pause()
	b.keys("n")
	b.sees("What do you want to know?")
	b.survey()
	b.keys("a")
	b.want(`$$(".verb").map((v) => v.innerText)`, "Writing,Writing,Writing")
	b.click("#inquiry-0 [data-command=drop_line]")
	b.sees("Dropped")
	b.keys("X")
	b.click("[data-action=resume]")
	b.until(`$("#close") && $$(".verb").some((v) => v.innerText === "Writing")`)
	b.keys("C")
	b.until(`$("#export") && $("#margin-marks .caution")`)
}

func TestTheTokenSurvivesLinksAndReachesNoOtherPort(t *testing.T) {
	f := serve(t, Options{})
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(fmt.Sprint(r.Header), f.server.guard.token) {
			t.Errorf("another port was sent %v", r.Header)
		}
		fmt.Fprint(w, "Another server")
	}))
	defer other.Close()
	link := f.origin + "/brief/" + f.Store(cited())
	b := f.tab("/", other.URL)
	b.do(chromedp.Navigate(other.URL))
	b.sees("Another server")
	b.want(`document.cookie + localStorage.length`, "0")

	b.read(`void (location = "` + link + `")`)
	b.want(`location.href + $("h1").innerText`, link+"When did it open?")
	b.read(`void (localStorage.token = "of an earlier start", location.reload())`)
	b.sees("Open the address that fieldnote printed")
	b.accessible("the gate")
}

func TestTheReaderChoosesTheDownload(t *testing.T) {
	f := serve(t, Options{})
	b := f.tab("/")
	for _, large := range []bool{false, true} {
		chosen := f.Offer("Large or small?")
		b.sees("Large or small?")
		b.accessible("the offer")
		if b.click(fmt.Sprintf("[data-large=%t]", large)); <-chosen != large {
			t.Errorf("the host did not get the answer %v", large)
		}
		b.until(`!$(".offer")`)
	}
}

func TestAcceptStaysInSightUnderALongOutline(t *testing.T) {
	f := serve(t, Options{})
	f.Emit(protocol.Started{Brief: "live", Ask: protocol.Ask{Question: "Tides?", Review: true}},
		protocol.Outlined{Revision: 1, Shape: protocol.ShapeSurvey, Lines: slices.Repeat([]protocol.Line{{Text: "A line"}}, 20)})
	f.tab("/brief/live").until(`$("[data-action=accept]").getBoundingClientRect().bottom < $("#sheet").getBoundingClientRect().bottom`)
}

func TestTheDevPane(t *testing.T) {
	f := serve(t, Options{Dev: true})
	b := f.tab("/")
	b.keys(viewtest.Question + kb.Enter)
	b.until(`$("#export") && $(".timeline rect") && $(".tokens [title*=entropy]") && $(".prompts pre").textContent`)
	b.until(`$$(".funnel b").every((n) => n.innerText > 0) && $$(".charts polyline").every((line) => line.points.length > 0)`)
	b.accessible("the dev pane")
	if page := serve(t, Options{}).text("GET", "/", ""); strings.Contains(page, `id="dev`) {
		t.Error("the pane is there without --dev")
	}
}

func TestPromise20OpeningABriefMakesNoOutsideRequestAndRunsNothing(t *testing.T) {
	outside := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the page asked for %s", r.URL) }))
	defer outside.Close()
	f := serve(t, Options{Dev: true})
	record := viewtest.Record(viewtest.Hostile(outside.URL))
	record.Evidence[1].URI = outside.URL + "/cited"
	b := f.tab("/brief/" + f.Store(record))
	for _, chip := range []string{"1", "2"} {
		b.keys("j")
		b.until(`$("#card mark").innerText.includes("<script>") && document.activeElement.innerText === "` + chip + `"`)
	}
	f.Emit(viewtest.Run("live", viewtest.Hostile(outside.URL))...)
	b.click("[data-action=running]")
	b.until(`$(".draft").innerText.includes("<script>")`)
	b.want(`[window.harmed, $$("img[src], script:not([src])").length]`, ",0")
}
