package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"google.golang.org/grpc"

	pb "github.com/fieldnote-go/fieldnote/proto/fieldnote/ability/v1"
)

// A File is the bytes of a document.
type File struct {
	Name      string // for messages, and a hint at the format
	MediaType string // may be empty
	Password  string
	Data      []byte

	// Page, if not 0, asks for that page alone.
	Page int
	// Render asks for Page as a picture instead of text, and Figure, if not 0, for only that figure on it.
	Render bool
	Figure int
}

// A Document is a file's text.
type Document struct {
	Title string `json:"title,omitempty"`
	Pages []Page `json:"pages"`
	// Notes name what could not be read, such as a scanned page without Tesseract.
	Notes []string `json:"notes,omitempty"`
	// Partial means that another try could read more, so the text should not be cached.
	Partial bool `json:"partial,omitempty"`
	// Image is the PNG that File.Render asked for.
	Image []byte `json:"image,omitempty"`
}

// A Page is text in reading order, with Markdown headings.
type Page struct {
	// Number counts from 1. A format without pages gives one page numbered 0.
	Number int    `json:"number"`
	Text   string `json:"text"`
	// Figures counts its images and drawings.
	Figures int `json:"figures,omitempty"`
	// Visual marks a page worth looking at: it has a figure or a table, or lacks text.
	Visual bool `json:"visual,omitempty"`
}

// An ExtractClient is either service's Extract method.
type ExtractClient func(context.Context, ...grpc.CallOption) (grpc.ClientStreamingClient[pb.ExtractRequest, pb.ExtractResponse], error)

// Extract sends a file in pieces, and waits for its text.
func Extract(ctx context.Context, open ExtractClient, scope *pb.Scope, file File) (Document, error) {
	stream, err := open(ctx, grpc.MaxCallRecvMsgSize(MaxDocument))
	if err != nil {
		return Document{}, err
	}
	err = stream.Send(&pb.ExtractRequest{
		Scope: scope, Name: Text(file.Name), MediaType: Text(file.MediaType), Password: Text(file.Password), Size: int64(len(file.Data)),
		Page: int64(file.Page), Render: file.Render, Figure: int64(file.Figure),
	})
	for piece := range slices.Chunk(file.Data, Piece) {
		if err != nil {
			break // the reply says why
		}
		err = stream.Send(&pb.ExtractRequest{Data: piece})
	}
	resp, err := stream.CloseAndRecv()
	d := Document{Title: resp.GetTitle(), Notes: resp.GetNotes(), Partial: resp.GetPartial(), Image: resp.GetImage()}
	for _, p := range resp.GetPages() {
		d.Pages = append(d.Pages, Page{int(p.GetNumber()), p.GetText(), int(p.GetFigures()), p.GetVisual()})
	}
	return d, err
}

// ReceiveFile reads the rest of what Extract sent.
func ReceiveFile(head *pb.ExtractRequest, next func() (*pb.ExtractRequest, error)) (File, error) {
	data, err := Join(head, next)
	return File{
		Name: head.GetName(), MediaType: head.GetMediaType(), Password: head.GetPassword(), Data: data,
		Page: int(head.GetPage()), Render: head.GetRender(), Figure: int(head.GetFigure()),
	}, err
}

// EncodeDocument makes the reply that Extract waits for.
func EncodeDocument(d Document) *pb.ExtractResponse {
	resp := &pb.ExtractResponse{Title: Text(d.Title), Notes: Texts(d.Notes), Partial: d.Partial, Image: d.Image}
	for _, p := range d.Pages {
		resp.Pages = append(resp.Pages, &pb.Page{Number: int64(p.Number), Text: Text(p.Text), Figures: int64(p.Figures), Visual: p.Visual})
	}
	return resp
}

// A Part is one piece of a large value. The first says how long the whole is.
type Part interface {
	GetSize() int64
	GetData() []byte
}

// Join receives the pieces that follow first.
func Join[P Part](first P, next func() (P, error)) ([]byte, error) {
	size := first.GetSize()
	if size < 0 || size > MaxFile {
		return nil, fmt.Errorf("a file of %d MiB is over the limit of %d MiB", size>>20, MaxFile>>20)
	}
	data := append(make([]byte, 0, size), first.GetData()...)
	for int64(len(data)) <= size {
		part, err := next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		data = append(data, part.GetData()...)
	}
	if int64(len(data)) != size {
		return nil, fmt.Errorf("a file of %d bytes arrived as %d", size, len(data))
	}
	return data, nil
}
