package main

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/fieldnote-go/fieldnote/host/media"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// A sampleFile is a row of the manifest of the pdf or the images set.
type sampleFile struct {
	File, Note, Password string
	Gold                 string `json:"gold_text"`
	Characters           int    `json:"text_chars"` // as Poppler counts them
	Upright              []int  `json:"upright_size"`
}

const sampleBook = "GeoTopo-komprimiert.pdf"

func documentsSuite(ctx context.Context, b *bench) error {
	files, err := readLines[sampleFile](b.data("pdf", "manifest.jsonl"))
	if err != nil {
		return err
	}
	if err := b.readSamples(ctx, files, false); err != nil {
		return err
	}
	if _, err := exec.LookPath("tesseract"); err != nil {
		b.row("`pdf`, with Tesseract", "", "not run: it is not installed")
	} else if err := b.readSamples(ctx, files, true); err != nil {
		return err
	}
	return uprightImages(b)
}

// readSamples runs `read` on each PDF. A text counts as right if it scores 0.9 against the reference text or, where
// there is none, has within a quarter of the characters that Poppler finds and almost no unknown ones.
func (b *bench) readSamples(ctx context.Context, files []sampleFile, tesseract bool) error {
	condition := map[bool]string{true: "with", false: "without"}[tesseract] + " Tesseract"
	var right int
	var named, wrong []string
	for _, f := range files {
		cmd := b.fieldnote(ctx, "documents", "read", b.data("pdf", f.File), "--password", f.Password)
		if !tesseract {
			cmd.Env = append(os.Environ(), "PATH=")
		}
		out, err := output(cmd)
		if err != nil && strings.Contains(err.Error(), "fieldnote: "+f.File+": page") || err != nil && strings.Contains(err.Error(), f.File+": each of") {
			named = append(named, f.File)
			continue
		}
		text := string(out)
		ok := err == nil && plausible(text, f.Characters)
		if strings.Contains(f.Note, "same scan") {
			f.Gold = "linn.txt"
		}
		if f.Gold != "" && err == nil {
			gold, err := os.ReadFile(b.data("pdf", f.Gold))
			if err != nil {
				return err
			}
			score := wordF1(text, strings.Repeat(string(gold)+" ", copiesOf(f, text)))
			if ok = score >= 0.9; f.File == sampleBook && !tesseract || f.File == "linn.pdf" {
				b.row(fmt.Sprintf("word F1 on `%s` (%s)", f.File, f.Note), "0.97", "%.3f", score)
			}
		}
		if ok {
			right++
		} else {
			wrong = append(wrong, f.File)
		}
	}
	b.row("`pdf`, "+condition+": read right; refused with the page and the cause; neither", "neither: 0",
		"%d; %d %v; %d %v", right, len(named), named, len(wrong), wrong)
	return ctx.Err()
}

// copiesOf is how often a file holds its reference text: a scan has it on every page.
func copiesOf(f sampleFile, text string) int {
	if f.Characters > 0 {
		return 1
	}
	return 1 + strings.Count(text, "\f")
}

func plausible(text string, characters int) bool {
	got := 0
	for _, r := range text {
		if !unicode.IsSpace(r) && r != '|' && r != '#' {
			got++
		}
	}
	// Poppler counts each dot of a table of contents' leaders, which read as one "…".
	leaders := strings.Count(text, " … ") * 150
	return got > 0 && strings.Count(text, "\ufffd")*100 < got && (characters == 0 || (got+leaders)*4 >= characters*3 && got*4 <= characters*5)
}

// wordF1 compares bags of words: runs of letters and digits, in lower case and compatibility form.
func wordF1(got, want string) float64 {
	split := func(text string) []string {
		return strings.FieldsFunc(strings.ToLower(norm.NFKC.String(text)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
	}
	gotWords, wantWords := split(got), split(want)
	left, shared := map[string]int{}, 0
	for _, word := range wantWords {
		left[word]++
	}
	for _, word := range gotWords {
		if left[word]--; left[word] >= 0 {
			shared++
		}
	}
	return 2 * float64(shared) / float64(len(gotWords)+len(wantWords))
}

// uprightImages checks each image's size, and that the eight orientations of one photograph look like the first.
func uprightImages(b *bench) error {
	files, err := readLines[sampleFile](b.data("images", "manifest.jsonl"))
	if err != nil {
		return err
	}
	store := media.New(filepath.Join(b.scratch, "images"))
	defer store.Close()
	var first image.Image
	var wrong []string
	for _, f := range files {
		img, err := storedImage(store, b.data("images", f.File))
		if err == nil && first == nil {
			first = img
		}
		if err != nil || f.Upright != nil && img.Bounds().Size() != image.Pt(f.Upright[0], f.Upright[1]) ||
			strings.HasPrefix(f.File, "Landscape") && meanDifference(img, first) > 0.03 {
			wrong = append(wrong, f.File)
		}
	}
	b.row("`images`: decoded and upright", "all", "%d of %d %v", len(files)-len(wrong), len(files), wrong)
	return nil
}

func storedImage(store *media.Store, path string) (image.Image, error) {
	a, err := store.AddFile(path)
	if err != nil {
		return nil, err
	}
	d, _ := media.ParseDigest(a.Digest)
	picture, err := store.Image(d, 1<<14)
	if err != nil {
		return nil, err
	}
	img, _, err := image.Decode(bytes.NewReader(picture.Data))
	return img, err
}

// meanDifference compares the green of two images of one size, from 0 to 1.
func meanDifference(a, b image.Image) float64 {
	var sum, n float64
	for y := 0; y < a.Bounds().Dy(); y += 8 {
		for x := 0; x < a.Bounds().Dx(); x += 8 {
			_, p, _, _ := a.At(x, y).RGBA()
			_, q, _, _ := b.At(x, y).RGBA()
			sum, n = sum+float64(max(p, q)-min(p, q))/0xffff, n+1
		}
	}
	return sum / n
}

// pdfQuestionsSuite asks each question of an attached PDF, with the starter models.
func pdfQuestionsSuite(ctx context.Context, b *bench) error {
	questions, err := b.questions("pdf-qa-alps")
	if err != nil {
		return err
	}
	questions = questions[:b.size(6, len(questions))]
	batch, err := writeLines(b, questions)
	if err != nil {
		return err
	}
	records, err := runLines[protocol.Record](b.fieldnote(ctx, "pdf-qa", "ask", "--json", "--batch", batch, "--attach", b.data("pdf-qa-alps", "alps_wiki.pdf")))
	if err != nil {
		return err
	}
	var cited, answered int
	for i, r := range records {
		if slices.ContainsFunc(r.Evidence, func(e protocol.Evidence) bool { return e.N <= 3 && e.Page == questions[i].Support[0].Page }) {
			cited++
		}
		if questions[i].answeredBy(firstWords(r.Answer, 150)) {
			answered++
		}
	}
	n := len(questions)
	b.row("`pdf-qa-alps`: the right page is among the first three citations", "0.85", "%.2f (%d of %d)", float64(cited)/float64(n), cited, n)
	b.row("`pdf-qa-alps`: the answer is in the first 150 words", "", "%.2f (%d of %d)", float64(answered)/float64(n), answered, n)
	return nil
}
