package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// A timeline is a line from our embedded command.
type timeline struct{ Trunk, Evidence, Token, End float64 }

// embedded prepares a run of that command, which it builds once.
func (b *bench) embedded(ctx context.Context, args ...string) (*exec.Cmd, error) {
	path, err := b.build(ctx, "./bench/embedded")
	return exec.CommandContext(ctx, path, args...), err
}

// A followUp is a Survey, and what is asked of it afterwards.
type followUp struct {
	survey string
	then   func(protocol.Record) string
}

// followUpSuite follows up Surveys of three lengths, since what a saved trunk spares grows with the brief.
func followUpSuite(ctx context.Context, b *bench) error {
	articles, err := b.sample("qa-squad2", 1)
	if err != nil {
		return err
	}
	questions, err := b.questions(hotpot)
	if err != nil {
		return err
	}
	var overviews, answers []followUp
	for i := range b.size(1, 5) {
		overviews = append(overviews, followUp{overviewOf(b.data("qa-squad2", "corpus", articles[i].Support[0].Doc)), func(protocol.Record) string { return articles[i].Question }})
		answers = append(answers, followUp{questions[i].Question, func(r protocol.Record) string {
			return "What else is known of " + strings.TrimSpace(r.Evidence[0].Title) + "?"
		}})
	}
	return errors.Join(b.followUps(ctx, "a two-hop question", hotpot, "standard", answers),
		b.followUps(ctx, "an overview", "qa-squad2", "standard", overviews), b.followUps(ctx, "an overview", "qa-squad2", "thorough", overviews))
}

func (b *bench) followUps(ctx context.Context, kind, set, depth string, followUps []followUp) error {
	corpus := b.data(set, "corpus")
	var saved, reread, words float64
	for _, f := range followUps {
		surveys, err := runLines[protocol.Record](b.fieldnote(ctx, "surveys", "ask", "--json", "--shape", "survey", "--depth", depth, "--corpus", corpus, f.survey))
		if err != nil {
			return err
		}
		survey := surveys[0]
		if len(survey.Evidence) == 0 {
			return fmt.Errorf("the Survey of %q found nothing", f.survey)
		}
		words += float64(len(strings.Fields(survey.Answer)))
		for megabytes, total := range map[string]*float64{"2048": &saved, "0": &reread} {
			cmd, err := b.embedded(ctx, "-follow", survey.ID, filepath.Join(b.scratch, "surveys"), corpus, f.then(survey))
			if err != nil {
				return err
			}
			cmd.Env = slices.Concat(os.Environ(), []string{config.EnvName("library.trunkCacheMB") + "=" + megabytes})
			took, err := runLines[timeline](cmd)
			if err != nil {
				return err
			}
			*total += took[0].Token
		}
		if _, err := output(b.fieldnote(ctx, "surveys", "library", "delete", survey.ID)); err != nil { // its trunk is in the user's cache
			return err
		}
	}
	n := float64(len(followUps))
	b.row(fmt.Sprintf("A follow-up's first token on a reopened %s Survey of %s (%.0f words): saved trunk against reading again", depth, kind, words/n), "5x",
		"%.1fx (%.2f s against %.2f s)", reread/saved, saved/n, reread/n)
	return nil
}
