// Package export writes a brief in the forms that a person would send to a colleague.
//
// Text from models and sources is plain text in every form, and no form asks anything of the network when opened.
package export

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/media"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
	"github.com/fieldnote-go/fieldnote/internal/durable"
	"github.com/fieldnote-go/fieldnote/internal/fileuri"
)

// Options are the project that a brief is exported from.
type Options struct {
	Settings *config.Config
	Media    *media.Store

	noSystemFonts bool // for tests, which must not depend on what is installed
}

// A Format is one form of export.
type Format struct {
	Name      string // as --format takes it
	Label     string
	Extension string // with its dot
	MediaType string
	write     func(io.Writer, library.Brief, Options) error
}

// Formats lists every format, in the order that they are offered.
var Formats = []Format{
	{"md", "Markdown", ".md", "text/markdown; charset=utf-8", writeMarkdown},
	{"html", "Web page", ".html", "text/html; charset=utf-8", writeHTML},
	{"pdf", "PDF", ".pdf", "application/pdf", writePDF},
	{"docx", "Word", ".docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document", writeDOCX},
	{"bibtex", "BibTeX", ".bib", "application/x-bibtex; charset=utf-8", writeBibTeX},
	{"csl-json", "CSL-JSON", ".json", "application/vnd.citationstyles.csl+json", writeCSL},
}

// Named finds a format by its name or its extension.
func Named(name string) (Format, error) {
	var names []string
	for _, f := range Formats {
		if strings.EqualFold(name, f.Name) || strings.EqualFold("."+strings.TrimPrefix(name, "."), f.Extension) {
			return f, nil
		}
		names = append(names, f.Name)
	}
	return Format{}, fmt.Errorf("there is no format %q; choose one of %s", name, strings.Join(names, ", "))
}

// Render returns the whole export.
func (f Format) Render(b library.Brief, o Options) ([]byte, error) {
	var out bytes.Buffer
	if err := f.write(&out, nameAttachments(b), o); err != nil {
		return nil, fmt.Errorf("export brief %s as %s: %w", b.ID, f.Label, err)
	}
	return out.Bytes(), nil
}

// FileName suggests a name made from the question.
func (f Format) FileName(b library.Brief) string {
	name := ""
	for word := range strings.FieldsFuncSeq(strings.ToLower(b.Question), notInWord) {
		if len(name)+len(word) > 60 {
			break
		}
		name += word + "-"
	}
	return name + "brief" + f.Extension
}

func notInWord(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) }

// Save writes an export to path. Unless replace is set, a file that is there stays, and the error matches fs.ErrExist.
func Save(path string, data []byte, replace bool) error {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return fmt.Errorf("%s is a folder; give the name of a file in it", path)
	case err == nil && !info.Mode().IsRegular(): // a pipe or a device must not be renamed over
		return os.WriteFile(path, data, 0o644)
	case replace:
		return durable.WriteFile(path, data, 0o644)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s: %w", path, fs.ErrExist)
	} else if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// writeMarkdown names a local file without its folders, as the other formats do.
func writeMarkdown(w io.Writer, b library.Brief, _ Options) error {
	b = readdress(b, func(e protocol.Evidence) string { return cmp.Or(view.Link(e), view.Place(e)) })
	_, err := io.WriteString(w, b.Markdown())
	return err
}

// nameAttachments gives each attachment the address of a file, since its name is all that a colleague can know it by.
func nameAttachments(b library.Brief) library.Brief {
	return readdress(b, func(e protocol.Evidence) string {
		for _, r := range b.Records() {
			for _, a := range r.Attachments {
				if strings.HasPrefix(e.URI, "attachment:") && a.Digest == cmp.Or(e.Digest, e.Media) {
					return fileuri.Of("/" + a.Digest + "/" + a.Name)
				}
			}
		}
		return e.URI
	})
}

// readdress returns a copy of b whose evidence has other addresses.
func readdress(b library.Brief, address func(protocol.Evidence) string) library.Brief {
	records := b.Records()
	for i := range records {
		records[i].Evidence = slices.Clone(records[i].Evidence)
		for j, e := range records[i].Evidence {
			records[i].Evidence[j].URI = address(e)
		}
	}
	b.Record, b.FollowUps = records[0], records[1:]
	return b
}
