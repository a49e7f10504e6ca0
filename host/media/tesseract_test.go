//go:build cgo && tools

package media_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"codeberg.org/go-pdf/fpdf"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/sdk"
)

func TestTesseractReadsAScanAndAPhotoOfAPage(t *testing.T) {
	path := os.Getenv("PATH")
	d := newDesk(t, model.Info{}, writes)
	t.Setenv("PATH", path)
	page, err := d.Abilities().Extract(t.Context(), sdk.File{Data: guide(t, "", 0), Page: 2, Render: true})
	must(t, err)

	pdf, scan := fpdf.New("P", "pt", "A4", ""), filepath.Join(d.root, "scan.pdf")
	pdf.AddPage()
	pdf.RegisterImageOptionsReader("page", fpdf.ImageOptions{ImageType: "png"}, bytes.NewReader(page.Image))
	pdf.ImageOptions("page", 0, 0, 595, 842, false, fpdf.ImageOptions{}, 0, "")
	must(t, pdf.OutputFileAndClose(scan))
	if doc, err := d.Read(t.Context(), scan, 0, ""); err != nil || doc.Pages[0].Text != "The longest glacier is the Aletsch." {
		t.Errorf("%+v, %v", doc, err)
	}

	record := d.settle(protocol.Ask{Question: "Which is the longest glacier?", Attachments: d.add("page.png", page.Image)})
	if !strings.Contains(record.Evidence[0].Quote, "Aletsch") {
		t.Errorf("%+v", record)
	}
}
