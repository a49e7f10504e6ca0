//go:build real

package llama_test

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/png"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/modeltest"
	"github.com/fieldnote-go/fieldnote/host/provision"
)

// disc draws one on white.
func disc(side int, ink color.Color) []byte {
	picture := image.NewRGBA(image.Rect(0, 0, side, side))
	for i := range side * side {
		x, y := i%side-side/2, i/side-side/2
		if picture.Set(i%side, i/side, color.White); x*x+y*y < side*side/9 {
			picture.Set(i%side, i/side, ink)
		}
	}
	var file bytes.Buffer
	must(0, png.Encode(&file, picture))
	return file.Bytes()
}

var red, blue = color.RGBA{220, 0, 0, 255}, color.RGBA{0, 0, 220, 255}

func TestStarterVisionSeesAndForksShareThePicture(t *testing.T) {
	m := writer(t, provision.Options{Profile: "starter-vision", ImageMaxTokens: 100})
	for name, ink := range map[string]color.Color{"red": red, "blue": blue} {
		trunk := told(t, m, nil, user("", disc(1500, ink)))
		for question, want := range map[string]string{"What color is the shape?": name, "What shape is this?": "circle"} {
			fork := must(trunk.Fork(t.Context()))
			must(0, fork.Append(t.Context(), user(question)))
			if reply := must(fork.Generate(t.Context(), model.Request{MaxTokens: 20})); !strings.Contains(strings.ToLower(reply.Text), want) {
				t.Errorf("%s Want %s, got %q", question, want, reply.Text)
			}
		}
		if trunk.Cells() > 100 {
			t.Errorf("the picture took %d cells", trunk.Cells())
		}
	}
	if got := m.Usage().Projections; got != 2 {
		t.Errorf("%d projections of 2 pictures", got)
	}
}

func TestSightOnAHybrid(t *testing.T) {
	opts := provision.Options{Vision: provision.Choice{Path: save(t, modeltest.Projector())}, ImageMinTokens: 16, ImageMaxTokens: 100}
	m, fresh, ctx := hybrid(t, opts), hybrid(t, opts), t.Context()
	empty := told(t, m, nil).Cells()
	for side, want := range map[int]int{20: 16, 1500: 100} {
		if got := told(t, m, nil, user("", disc(side, red))).Cells() - empty; got != want+2 {
			t.Errorf("%d pixels a side took %d cells, want %d and two marks", side, got, want)
		}
	}
	shown, asked := user("Look.", disc(200, red)), user("Well?")
	trunk := told(t, m, nil, shown)
	fork := must(trunk.Fork(ctx))
	must(0, fork.Append(ctx, asked))
	wantReplay(t, "a fork of a picture", fork, fresh, shown, asked)
	if gap := distance(t, trunk, told(t, m, nil, user("Look.", disc(200, blue)))); gap < 0.05 {
		t.Errorf("another picture moves the logits by only %.3f", gap)
	}
	path := filepath.Join(t.TempDir(), "trunk")
	must(0, m.Save(ctx, trunk, path))
	restored := must(m.Restore(ctx, path))
	must(0, restored.Append(ctx, asked))
	wantReplay(t, "a restored picture", restored, fresh, shown, asked)

	if err := trunk.Append(ctx, user("", []byte("no picture"))); err == nil {
		t.Error("text was read as a picture")
	}
	wantReplay(t, "after a bad picture", trunk, fresh, shown)
	if err := told(t, hybrid(t, provision.Options{}), nil).Append(ctx, shown); !errors.Is(err, model.ErrBlind) {
		t.Errorf("a model without a projector gave %v", err)
	}
}
