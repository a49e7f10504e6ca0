// Package ocr reads the text in an image with Tesseract, run confined, where the user has installed it.
package ocr

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fieldnote-go/fieldnote/host/ability/sandbox"
	"github.com/fieldnote-go/fieldnote/host/media"
	"github.com/fieldnote-go/fieldnote/plugins/documents/filetype"
	"github.com/fieldnote-go/fieldnote/sdk"
)

const (
	longestSide = 4200 // pixels
	timeLimit   = 10 * time.Minute
	// Each language slows every page, so beyond this many the user chooses.
	mostLanguages = 3
)

// Read returns an image's text: a line for each line, and a blank one between paragraphs. It is empty where there are
// no words, and fails with sdk.ErrUnavailable where there is no Tesseract. The languages are Tesseract's, as in
// "eng+deu"; empty chooses among those installed.
func Read(ctx context.Context, image []byte, languages string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, fmt.Errorf("text recognition took over %v", timeLimit))
	defer cancel()
	listing, err := run(ctx, nil, "--list-langs")
	if err != nil {
		return "", err
	}
	if languages, err = choose(languages, listing); err != nil {
		return "", err
	}
	if image, err = prepare(image); err != nil {
		return "", err
	}
	// Page mode 1 also finds which way up the page is.
	table, err := run(ctx, image, "stdin", "stdout", "-l", languages, "--psm", "1", "-c", "tessedit_create_tsv=1")
	return paragraphs(table), err
}

// prepare passes on a drawn page (PGM) as it is, and a TIFF, which may have several pages. Nothing else reaches
// Tesseract undecoded: it takes text for a list of files and addresses to open.
func prepare(image []byte) ([]byte, error) {
	if mediaType, _ := filetype.Detect("", image); mediaType == filetype.TIFF || bytes.HasPrefix(image, []byte("P5\n")) {
		return image, nil
	}
	picture, err := media.Upright(image, longestSide)
	return picture.Data, err
}

// choose checks the wanted languages against Tesseract's listing, which has a heading and then a name a line.
func choose(wanted, listing string) (string, error) {
	_, names, _ := strings.Cut(listing, "\n")
	installed := slices.DeleteFunc(strings.Fields(names), func(name string) bool { return name == "osd" || name == "snum" })
	chosen := strings.FieldsFunc(wanted, func(r rune) bool { return r == '+' || r == ',' || r == ' ' })
	if len(chosen) == 0 {
		if chosen = installed; len(installed) == 0 || len(installed) > mostLanguages {
			chosen = []string{"eng"}
		}
	}
	for _, language := range chosen {
		if !slices.Contains(installed, language) {
			return "", fmt.Errorf("the language %q is %w in Tesseract; install it, or set abilities.documents.ocrLanguages", language, sdk.ErrUnavailable)
		}
	}
	return strings.Join(chosen, "+"), nil
}

func run(ctx context.Context, input []byte, args ...string) (string, error) {
	program, err := exec.LookPath("tesseract")
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return "", fmt.Errorf("text recognition is %w; install Tesseract to read it", sdk.ErrUnavailable)
	}
	var out, said bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &out, &said
	cmd.Env = []string{"OMP_THREAD_LIMIT=1"} // pages side by side are faster than threads within one
	policy := sandbox.Policy{MemoryMB: 2048}
	for _, folder := range []string{"lib", "share/tessdata", "share/tesseract", "share/tesseract-ocr"} {
		policy.Read = append(policy.Read, filepath.Join(program, "..", "..", folder))
	}
	if data := os.Getenv("TESSDATA_PREFIX"); data != "" {
		cmd.Env, policy.Read = append(cmd.Env, "TESSDATA_PREFIX="+data), append(policy.Read, data)
	}
	if err := sandbox.Run(ctx, cmd, policy); ctx.Err() != nil {
		return "", context.Cause(ctx)
	} else if err != nil {
		return "", fmt.Errorf("running Tesseract failed (%w): %.200s", err, strings.Join(strings.Fields(said.String()), " "))
	}
	return out.String(), nil
}
