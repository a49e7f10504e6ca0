package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/ability/store"
	"github.com/fieldnote-go/fieldnote/host/view"
)

// open opens the project's host, with the global flags. Unless o says NoModels, it may start the program again, so call it first.
func (a *app) open(ctx context.Context, o host.Options) (*host.Host, error) {
	settings, err := a.allSettings()
	if err != nil {
		return nil, err
	}
	if err := a.approve(ctx, settings); err != nil {
		return nil, err
	}
	a.warnOfBrokenPackages(store.Project(settings.Dir()))
	o.Project, o.Profile, o.Hub = a.project, a.profile, new(view.Hub)
	o.Model, o.Reranker = a.model, a.reranker
	o.Log = hclog.New(&hclog.LoggerOptions{Output: a.stderr, Level: logLevel()})
	defer a.showProgress(o.Hub)()
	return host.Open(ctx, o)
}

// warnOfBrokenPackages keeps a revoked or altered ability from going missing without a word.
func (a *app) warnOfBrokenPackages(project store.Project) {
	pins, _ := project.Pins() // reading the settings has reported a broken lock file
	for _, pin := range pins {
		if _, err := project.Package(pin); err != nil {
			fmt.Fprintf(a.stderr, "%s is switched off: %v\n", pin.Name, err)
		}
	}
}

func logLevel() hclog.Level {
	if level := hclog.LevelFromString(os.Getenv("FIELDNOTE_LOG")); level != hclog.NoLevel {
		return level
	}
	return hclog.Off
}

// showProgress prints what the host is doing, until its result is called.
func (a *app) showProgress(hub *view.Hub) (stop func()) {
	return hub.Progress(func(line string) { fmt.Fprintln(a.stderr, line) })
}

// offer lets a person at a terminal choose between the large download and the small one.
func (a *app) offer(ctx context.Context) func(question string) (large bool) {
	if !isTerminal(a.stdin) {
		return nil
	}
	return func(question string) bool {
		fmt.Fprintf(a.stderr, "%s [Y/n] ", question)
		reply := make(chan string, 1)
		go func() {
			line, _ := bufio.NewReader(a.stdin).ReadString('\n') // the end of input takes the default
			reply <- line
		}()
		select {
		case line := <-reply:
			return !strings.HasPrefix(strings.ToLower(strings.TrimSpace(line)), "n")
		case <-ctx.Done():
			return false
		}
	}
}
