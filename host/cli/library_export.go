package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host/library/export"
	"github.com/fieldnote-go/fieldnote/host/media"
)

func (a *app) libraryExport() *cobra.Command {
	var format, path string
	var force bool
	cmd := &cobra.Command{
		Use:     "export ID",
		Short:   "Write a brief in a form to send to someone",
		Example: "  fieldnote library export k3f9x2 -o brief.pdf\n  fieldnote library export k3f9x2 --format bibtex >> references.bib",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			f, err := export.Named(cmp.Or(format, filepath.Ext(path), "md"))
			if err != nil {
				return usageError("%w, with --format", err)
			}
			b, settings, err := a.loadBrief(args[0])
			if err != nil {
				return err
			}
			store := media.New(filepath.Join(settings.Dir(), "media"))
			defer store.Close()
			data, err := f.Render(b, export.Options{Settings: settings, Media: store})
			if err != nil {
				return err
			}
			if path == "" && (f.Name == "pdf" || f.Name == "docx") && isTerminal(a.stdout) {
				path = f.FileName(b)
			}
			return a.deliver(path, data, force)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&format, "format", "", "md, html, pdf, docx, bibtex or csl-json (default: by the file's extension, else md)")
	flags.StringVarP(&path, "output", "o", "", "the `file` to write (default: standard output)")
	flags.BoolVar(&force, "force", false, "replace the file if it exists")
	return cmd
}

func (a *app) deliver(path string, data []byte, force bool) error {
	if path == "" || path == "-" {
		_, err := a.stdout.Write(data)
		return err
	}
	switch err := export.Save(path, data, force); {
	case errors.Is(err, fs.ErrExist):
		return fmt.Errorf("%w; choose another name, or replace it with --force", err)
	case err != nil:
		return err
	case a.json:
		return a.printJSON(map[string]string{"file": path})
	}
	fmt.Fprintln(a.stderr, "Wrote", path)
	return nil
}
