//go:build cgo

package media_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"image"
	"image/png"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"codeberg.org/go-pdf/fpdf"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/scripted"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/plugins/documents"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// TestMain builds in the real documents ability, with one file that ends its parser's process.
func TestMain(m *testing.M) {
	fragile := documents.New()
	extract := fragile.Extract
	fragile.Extract = func(ctx context.Context, file sdk.File) (sdk.Document, error) {
		if file.Name == "crash.pdf" {
			os.Exit(2)
		}
		return extract(ctx, file)
	}
	host.Boot(fragile)
	os.Exit(m.Run())
}

// A desk is a real host over the scripted model, with its project and its user's folders under one root.
type desk struct {
	*host.Host
	t     *testing.T
	root  string
	model *scripted.Model
}

const outline = `{"readings":[],"lines":[{"text":"longest glacier","source":"any"},{"text":"club huts","source":"any"}]}`

// writes plans two lines, makes no move of its own, and cites the first evidence.
func writes(_ context.Context, turn scripted.Turn) (model.Reply, error) {
	switch {
	case turn.Request.Schema != nil:
		return model.Reply{Text: outline}, nil
	case turn.Request.Calling != model.NoCalls:
		return model.Reply{}, nil
	}
	return model.Reply{Text: "The longest glacier is the Aletsch. [E1]"}, nil
}

func newDesk(t *testing.T, info model.Info, script scripted.Script) *desk {
	d := &desk{t: t, root: t.TempDir()}
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "AppData", "LocalAppData"} {
		t.Setenv(name, filepath.Join(d.root, "home"))
	}
	t.Setenv("PATH", "") // no Tesseract
	d.open(info, script)
	t.Cleanup(func() { must(t, d.Close(context.Background())) })
	return d
}

// open starts a host, in place of any that is open.
func (d *desk) open(info model.Info, script scripted.Script) {
	if d.Host != nil {
		must(d.t, d.Close(d.t.Context()))
	}
	d.model = scripted.New(info, script)
	var err error
	d.Host, err = host.Open(d.t.Context(), host.Options{
		Project: filepath.Join(d.root, "project"), Model: d.model, Reranker: scripted.Reranker{},
		Flags: map[string]string{"defaults.sources": "corpus"},
	})
	must(d.t, err)
}

func (d *desk) add(name string, data []byte) []protocol.Attachment {
	a, err := d.Media().Add(name, bytes.NewReader(data))
	must(d.t, err)
	return []protocol.Attachment{a}
}

const question = "Which is the longest glacier, and how many huts has the club?"

func (d *desk) settle(ask protocol.Ask) protocol.Record {
	d.t.Helper()
	if ask.Question == "" {
		ask.Question = question
	}
	record, err := d.Ask(d.t.Context(), ask)
	if err != nil || record.Status != protocol.Settled {
		d.t.Fatalf("%v: %+v", err, record)
	}
	return record
}

// filesWith lists the files under the root that hold text.
func (d *desk) filesWith(text string) (paths []string) {
	must(d.t, filepath.WalkDir(d.root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil
		}
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(text)) {
			paths = append(paths, strings.TrimPrefix(path, d.root))
		}
		return nil
	}))
	return paths
}

// guide is a PDF with a fact on each of its first two pages, and then any number of pages about something else.
func guide(t *testing.T, password string, filler int) []byte {
	pages := []string{"The club has forty huts.", "The longest glacier is the Aletsch."}
	for range filler {
		pages = append(pages, "Marmots sleep from October to April.")
	}
	pdf := fpdf.New("P", "pt", "A4", "")
	pdf.SetCompression(false)
	if password != "" {
		pdf.SetProtection(0, password, "owner")
	}
	pdf.SetFont("Helvetica", "", 14)
	for _, text := range pages {
		pdf.AddPage()
		pdf.Text(72, 300, text)
	}
	var out bytes.Buffer
	must(t, pdf.Output(&out))
	return out.Bytes()
}

func photo(t *testing.T, width int) []byte {
	var out bytes.Buffer
	must(t, png.Encode(&out, image.NewGray(image.Rect(0, 0, width, 30))))
	return out.Bytes()
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// eventsOf returns, as JSON, the events of some work.
func (d *desk) eventsOf(work func()) string {
	_, events := d.Hub().Subscribe()
	work()
	update, err := events.Next(d.t.Context())
	data, encoding := json.Marshal(update.Entries)
	must(d.t, err, encoding)
	return string(data)
}
