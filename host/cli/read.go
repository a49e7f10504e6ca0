package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/harness"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/sdk"
)

func (a *app) readCommand() *cobra.Command {
	var page int
	var password string
	cmd := &cobra.Command{
		Use:   "read FILE-OR-URL",
		Short: "Print a document's text as fieldnote reads it",
		Long: "Print a document's text as fieldnote reads it, with a form feed between pages. It reads PDF, EPUB, DOCX, PPTX,\n" +
			"XLSX, HTML, Markdown, CSV and text, and with Tesseract installed, scans and images.",
		Example: "  fieldnote read paper.pdf --page 3",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("page") && page < 1 {
				return usageError("there is no page %d; pages count from 1", page)
			}
			h, err := a.open(cmd.Context(), host.Options{NoModels: true})
			if err != nil {
				return err
			}
			defer h.Close(cmd.Context())
			ctx := agent.WithNotices(cmd.Context(), a.notice)
			var doc sdk.Document
			if err := a.withPassword(ctx, args[0], password, func(password string) (err error) {
				doc, err = h.Read(ctx, args[0], page, password)
				return err
			}); err != nil {
				return err
			}
			return a.printDocument(doc)
		},
	}
	cmd.Flags().IntVar(&page, "page", 0, "print only this page, slide or sheet, from 1")
	passwordFlag(cmd, &password)
	return cmd
}

func (a *app) printDocument(doc sdk.Document) error {
	if !slices.ContainsFunc(doc.Pages, func(p sdk.Page) bool { return p.Text != "" }) {
		return errors.New(protocol.OneLine(strings.Join(doc.Notes, "; ")))
	}
	if a.json {
		return a.printJSON(doc)
	}
	pages := make([]string, len(doc.Pages))
	for i, p := range doc.Pages {
		pages[i] = harness.Inert(strings.TrimRight(p.Text, "\n")) + "\n"
	}
	_, err := fmt.Fprint(a.stdout, strings.Join(pages, "\f\n"))
	for _, note := range doc.Notes {
		a.note(note)
	}
	return err
}
