package terminal

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
	"github.com/fieldnote-go/fieldnote/host/view/viewtest"
)

var update = flag.Bool("update", false, "rewrite the golden frames")

func TestMain(m *testing.M) { viewtest.Main(m) }

// A screen is the model at 80x24, with its slow work done at once.
type screen struct {
	*viewtest.Host
	t *testing.T
	m *model
}

func open(t *testing.T) *screen {
	h := viewtest.Open(t)
	return &screen{h, t, newModel(t.Context(), h.Host)}
}

func (s *screen) send(msg tea.Msg) {
	s.m.read()
	if _, cmd := s.m.Update(msg); cmd != nil {
		s.send(cmd())
	}
}

// press takes named keys, and text to type.
func (s *screen) press(keys ...string) {
	named := map[string]rune{"enter": tea.KeyEnter, "esc": tea.KeyEscape, "tab": tea.KeyTab, "end": tea.KeyEnd}
	for _, key := range keys {
		if code, ok := named[key]; ok {
			s.send(tea.KeyPressMsg{Code: code})
			continue
		}
		for _, r := range key {
			s.send(tea.KeyPressMsg{Code: r, Text: string(r)})
		}
	}
}

// frame is the screen without colour.
func (s *screen) frame() string {
	s.m.read()
	plain := strings.NewReplacer("\u00a0", " ", time.Now().Format("2 January 2006"), "1 May 2030").Replace(ansi.Strip(s.m.View().Content))
	return regexp.MustCompile(`(?m) +$`).ReplaceAllString(plain, "") + "\n"
}

func (s *screen) sees(text string) {
	s.t.Helper()
	if frame := s.frame(); !strings.Contains(frame, text) {
		s.t.Fatalf("the screen lacks %q:\n%s", text, frame)
	}
}

func (s *screen) golden(name string) {
	s.t.Helper()
	path := filepath.Join("testdata", name+".txt")
	if *update {
		_ = os.WriteFile(path, []byte(s.frame()), 0o644)
	}
	if want, _ := os.ReadFile(path); s.frame() != string(want) {
		s.t.Errorf("%s differs; if this is right, run with -update:\n%s", path, s.frame())
	}
}

func TestGoldenFrames(t *testing.T) {
	s, now := open(t), time.Now()
	s.m.now = func() time.Time { return now }
	s.Emit(protocol.Loading{What: "Downloading the writer", Done: 1e8, Total: 4e8})
	s.golden("ask")
	s.press("?")
	s.golden("keys")

	lines := []protocol.Line{{Text: "Tidal barrages", Source: "corpus"}, {Text: "Stream turbines", Source: "web"}, {Text: "Wildlife"}}
	s.Emit(protocol.Loaded{},
		protocol.Started{Brief: "live", At: now, Ask: protocol.Ask{Question: viewtest.Question, Depth: protocol.Quick, Review: true, Sources: []string{"corpus", "web"}}},
		protocol.Probed{Source: "corpus", Holds: "4 files", Titles: []string{"Tidal barrages", "Predicting tides"}},
		protocol.Probed{Source: "web", Error: "blocked by a rate limit"},
		protocol.Outlined{Revision: 1, Lines: lines, Shape: protocol.ShapeSurvey})
	s.press("g", "j")
	s.golden("frame")

	step := protocol.Step{Tool: "search", Input: "tidal barrages", Found: 9, Admitted: 2}
	record := protocol.Record{
		Question: viewtest.Question, Stats: protocol.Stats{Seconds: 12},
		Sentences: []protocol.Sentence{
			{Text: "A barrage holds the tide back and lets it out through turbines, as on the Rance since 1966.", Citations: []int{1}, Check: protocol.Checked},
			{Text: "潮汐可以提前多年预测，因为它们跟随月球和太阳，而不是天气，所以电网能够提前安排。", Citations: []int{1, 7}, Check: protocol.Unchecked, Heading: "Forecasts", Block: protocol.Item},
		},
		Evidence:  []protocol.Evidence{{N: 1, Title: "Tidal barrages", URI: "https://tides.example/a", Quote: "It is a low dam. The barrage on the Rance opened in 1966."}},
		Inquiries: []protocol.Inquiry{{Line: "Tidal barrages", Status: protocol.Settled, Steps: []protocol.Step{step}}},
		Marks:     []protocol.Mark{{Kind: protocol.MarkSingleSource, Text: "Rests on a single source."}},
	}
	s.Emit(protocol.Accepted{Lines: lines, Shape: protocol.ShapeSurvey},
		protocol.Stepped{Step: step},
		protocol.Finished{Status: protocol.Settled, Sentences: record.Sentences[:1], Evidence: record.Evidence},
		protocol.Working{Line: 1, Verb: "Waiting for the search engine", Until: now.Add(8 * time.Second)},
		protocol.Working{Line: 2, Verb: "Writing"}, protocol.Wrote{Line: 2, Text: "Wading birds lose the mudflats [E1] where"})
	s.press("j", "enter")
	s.golden("write")

	s.Store(record)
	s.press("/", "j")
	s.golden("library")
	s.press("enter", "j", "enter")
	s.golden("settle")
	s.send(tea.WindowSizeMsg{Width: 44, Height: 30})
	s.golden("settle-narrow")
}

func TestABriefGoesThroughItsFourMoments(t *testing.T) {
	s := open(t)
	release := s.Pause()
	s.press("tab", "enter", viewtest.Question, "enter")
	s.Await("the outline", func(state view.State) bool { return state.Run.Reviewing() })
	s.press("j", "J", "enter", " in estuaries", "enter", "s", "j", "d")
	s.press("j", "j", "j", "enter", "Predicting tidal power", "enter", "a")
	run := s.Await("the inquiries", func(state view.State) bool { return state.Run.Moment == view.Write }).Run
	want := []protocol.Line{{Text: "Tidal stream turbines", Source: "corpus"}, {Text: "Tidal barrages in estuaries"}, {Text: "Predicting tidal power"}}
	if !slices.EqualFunc(run.Outline.Lines, want, func(a, b protocol.Line) bool { return a.Text == b.Text }) {
		t.Fatalf("the outline is %v", run.Outline.Lines)
	}

	s.press("h")
	s.sees("Held")
	s.press("h", "j", "d")
	s.Await("the drop", func(state view.State) bool { return state.Run.Inquiries[0].State() == "dropped" })
	s.press("i", "What else?", "enter")
	s.sees("Stop it and ask this instead?")
	s.press("n", "esc")
	release()
	if record := s.Await("the end", func(state view.State) bool { return state.Live() == nil }).Run.Record; record.ID != run.Brief {
		t.Fatal("the run was replaced without consent")
	}

	t.Chdir(t.TempDir())
	s.press("e", "enter", "enter")
	if saved, _ := os.ReadFile("how-does-tidal-power-work-brief.md"); !strings.Contains(string(saved), viewtest.Question) {
		t.Errorf("exported %q", saved)
	}
	s.press("e", "enter", "enter")
	s.sees("Replace it?")
	s.press("n", "/", "enter", "tidal", "enter")
	s.sees("Best matches")
	s.press("j", "D", "y", "esc", "/")
	s.sees("No briefs here.")
}

func TestADroppedFileIsAttachedAndSwitchesTheWebOff(t *testing.T) {
	s := open(t)
	s.press("tab", "tab", "tab", "enter", "tab", "enter")
	s.sees("○ Corpus: notes   ● Web")
	s.send(tea.PasteMsg{Content: "'" + viewtest.PDF(t, "open sesame", "The sea wall of the lagoon is 9.5 kilometres long.") + "' "})
	s.press("open sesame")
	s.sees("•••••••••••")
	s.press("enter")
	s.sees("○ Web   × survey.pdf")
	s.press("How long is the sea wall of the lagoon?", "enter")
	run := s.Await("the end", func(state view.State) bool { return state.Live() == nil }).Run
	if s.press("j", "enter"); !slices.Equal(run.Ask.Sources, []string{"documents"}) {
		t.Errorf("the question used %v", run.Ask.Sources)
	}
	s.sees("Attachment · page 1")
	s.sees("o open the page")
}

func TestSeveralFilesAreAttachedAtOnce(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"a b.txt": "One.", "blank.txt": "", "it's.txt": "Two."} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	s := open(t)
	attached := func(how string) {
		t.Helper()
		s.sees("× a b.txt   × it's.txt")
		if !strings.Contains(s.m.said.text, "blank.txt: the file is empty") {
			t.Errorf("%s, it says %q", how, s.m.said.text)
		}
		s.m.composer.attachments, s.m.said = nil, piece{}
	}
	s.send(tea.PasteMsg{Content: fmt.Sprintf(`'%s' %s "%s" `, filepath.Join(dir, "a b.txt"), filepath.Join(dir, "blank.txt"), filepath.Join(dir, "it's.txt"))})
	attached("dropped")
	s.send(then(func() tea.Cmd { return s.m.attach(filepath.Join(dir, "*.txt")) }))
	attached("by pattern")
	s.send(tea.PasteMsg{Content: filepath.Join(dir, "blank.txt") + " is what?"})
	s.sees("is what?")
}

func TestTheReaderChoosesTheDownload(t *testing.T) {
	s := open(t)
	for large, keys := range map[bool]string{true: "j", false: "jj"} {
		chosen := s.Offer("Large or small?")
		s.sees("Large or small?")
		if s.press("enter", "esc", keys, "enter"); <-chosen != large {
			t.Errorf("%q should choose large: %v", keys, large)
		}
		if frame := s.frame(); strings.Contains(frame, "Large or small?") {
			t.Errorf("the offer is still shown:\n%s", frame)
		}
	}
}

func TestAFollowUpInALaterProcessKeepsItsCorpus(t *testing.T) {
	s := open(t)
	s.press(viewtest.Question, "enter")
	first := s.Await("the end", func(state view.State) bool { return state.Live() == nil }).Run.Record

	s.Host = s.Reopen("abilities: {}")
	s.m = newModel(t.Context(), s.Host.Host)
	s.sees("○ Corpus")
	s.m.show(first.ID)
	s.press("i", "When did the tidal barrage on the Rance open?")
	s.sees("● Corpus: notes   ○ Web")
	s.press("enter")
	if next := s.Await("the end", func(state view.State) bool { return state.Live() == nil }).Run.Record; next.Corpus != first.Corpus || len(next.Evidence) == 0 {
		t.Errorf("the follow-up is %s, from the folder %q", next.Status, next.Corpus)
	}
}

func TestASettingIsChangedFromThePane(t *testing.T) {
	s := open(t)
	s.m.openSettings("general")
	s.press("enter", " two", "enter")
	s.sees("fieldnote two")
}

func TestPromise19ModelAndSourceTextIsInertInTheTerminal(t *testing.T) {
	s, hostile := open(t), viewtest.Hostile("http://127.0.0.1:1")
	s.send(tea.WindowSizeMsg{Width: 80, Height: 400})
	ours := regexp.MustCompile(`\x1b\[[0-9;]*m|\x1b\]8;;(?:(?:https?|file):[!-~]*)?\a|\n`)
	check := func() {
		t.Helper()
		s.sees("harm")
		if found := regexp.MustCompile(`\p{Cc}.{0,20}`).FindString(ours.ReplaceAllString(s.m.View().Content, "")); found != "" {
			t.Fatalf("the terminal would be sent %q", found)
		}
	}
	record := viewtest.Record(hostile)
	record.Evidence[1].URI = "https://a.example/?\u009c\u009b2J"
	s.m.show(s.Store(record))
	for range 7 {
		s.m.quoting = false
		s.press("j", "enter")
		check()
	}
	s.press("/")
	check()
	s.m.show("live")
	s.m.open["inquiry0"] = true
	for _, event := range viewtest.Run("live", hostile)[1:] {
		s.Emit(event)
		check()
	}
}

func TestAnyKeysAtAnySizeFitTheScreen(t *testing.T) {
	s := open(t)
	s.Store(viewtest.Record("潮汐 tides and a veryveryveryveryveryveryveryveryveryverylongword"))
	s.Emit(viewtest.Run("live", "潮汐发电站于一九六六年开始运行 words")...)
	key := rapid.SampledFrom([]string{"j", "k", "enter", "esc", "esc", "tab", "end", "g", "/", "?", "n"})
	rapid.Check(t, func(t *rapid.T) {
		size := tea.WindowSizeMsg{Width: rapid.IntRange(1, 120).Draw(t, "width"), Height: rapid.IntRange(1, 40).Draw(t, "height")}
		s.m.prompt, s.m.composer.active, s.m.composer.working = nil, false, true // no question is sent
		s.send(size)
		s.press(rapid.SliceOfN(key, 0, 5).Draw(t, "keys")...)
		lines := strings.Split(s.m.View().Content, "\n")
		if widest := slices.MaxFunc(lines, func(a, b string) int { return ansi.StringWidth(a) - ansi.StringWidth(b) }); ansi.StringWidth(widest) > size.Width {
			t.Fatalf("%q is too wide", widest)
		}
		if size.Width >= 40 && size.Height >= 12 && len(lines) != size.Height {
			t.Fatalf("%d lines", len(lines))
		}
	})
}
