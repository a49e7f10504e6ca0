// Package documents is the ability that reads, searches and shows a brief's attachments. It also serves the host's
// extract service, through which the corpus and the web read their files.
//
// The two halves run in separate processes. Extract (extract.go) parses files, and may crash on one; the tools
// (tools.go) ask the host for text as any ability does, and keep it on a shelf (shelf.go).
package documents

import "github.com/fieldnote-go/fieldnote/sdk"

// Name is the ability's name.
const Name = "documents"

// Config holds the ability's settings.
type Config struct {
	// The host reads it to run Tesseract. Here it only tells one reading of a scan from another.
	OCRLanguages string `json:"ocrLanguages" describe:"Tesseract's languages for scans, such as eng+deu. Empty uses those installed, or English if there are more than three."`
}

// New returns the ability.
func New() *sdk.Ability {
	s := newShelves()
	return &sdk.Ability{
		Name:        Name,
		Version:     "0.1.0",
		Description: "The files attached to a question",
		When:        "The question is about an attached file.",
		Preamble: "Search the attached files with search_documents, and read a page that it finds with read_document. " +
			"For a figure, a chart or a table's layout, use view_page.",
		Permissions: []sdk.Permission{sdk.MayReadMedia, sdk.MayPutMedia, sdk.MayExtract, sdk.MayOCR},
		Config:      Config{},
		MemoryMB:    2048,
		Status:      s.status,
		Extract:     extract,
		Tools: []sdk.Tool{
			sdk.NewTool("search_documents", "Find passages in the attached files.", s.search).As(sdk.Search),
			sdk.NewTool("read_document", "Read one page of an attached file.", s.read).As(sdk.Read),
			sdk.NewTool("view_page", "Look at a page of an attached PDF, or at one figure on it.", s.view),
		},
	}
}
