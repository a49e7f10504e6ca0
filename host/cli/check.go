package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host/evidence"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// longestPair bounds a claim with its evidence, in bytes.
const longestPair = 16 << 20

type checked struct {
	ID        json.RawMessage `json:"id"`
	Supported bool            `json:"supported"`
	Score     float64         `json:"score"`
	Faults    []string        `json:"faults"`
	Error     string          `json:"error,omitempty"`
}

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "check FILE",
		Short:   "Run the citation check on JSON Lines of id, claim and evidence",
		Example: `  echo '{"id": 1, "claim": "It opened in 1923.", "evidence": "It opened in 1932."}' | fieldnote check -`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			lines, err := a.readLines(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			failed := 0
			for _, line := range lines {
				verdict, err := checkLine(line)
				result := checked{ID: line.id, Supported: verdict.Supported, Score: verdict.Score, Faults: append([]string{}, verdict.Faults...)}
				if err != nil {
					failed, result.Error = failed+1, err.Error()
				}
				if err := errors.Join(cmd.Context().Err(), a.printChecked(line, result)); err != nil {
					return err
				}
			}
			return batchResult(failed, len(lines))
		},
	}
}

func checkLine(line inputLine) (evidence.Verdict, error) {
	var pair struct {
		Claim    *string
		Evidence json.RawMessage
	}
	if len(line.text) > longestPair {
		return evidence.Verdict{}, fmt.Errorf("%s is over %d MB; give the passages that the claim cites", line.where, longestPair>>20)
	}
	if err := line.decode(&pair); err != nil {
		return evidence.Verdict{}, err
	}
	quotes := []string{""}
	if pair.Claim == nil || json.Unmarshal(pair.Evidence, &quotes[0]) != nil && json.Unmarshal(pair.Evidence, &quotes) != nil {
		return evidence.Verdict{}, fmt.Errorf(`%s needs a "claim" and "evidence", as text`, line.where)
	}
	return evidence.Check(*pair.Claim, strings.Join(quotes, "\n\n"), ""), nil
}

func (a *app) printChecked(line inputLine, result checked) error {
	if a.json {
		return a.printJSON(result)
	}
	outcome := "supported"
	if result.Error != "" {
		outcome = "failed: " + result.Error
	} else if !result.Supported {
		outcome = "not supported: " + strings.Join(result.Faults, "; ")
	}
	_, err := fmt.Fprintf(a.stdout, "%s\t%.2f\t%s\n", protocol.OneLine(line.label()), result.Score, protocol.OneLine(outcome))
	return err
}
