package llama

import (
	"bytes"
	"image"
	"testing"

	"pgregory.net/rapid"
)

func TestTilesKeepWithinTheUpperLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side, cells := rapid.IntRange(1, 5000), rapid.IntRange(0, 2000)
		most := cells.Draw(t, "most")
		cut := grid(image.Pt(side.Draw(t, "width"), side.Draw(t, "height")), cells.Draw(t, "least"), most)
		if n := cut.X * cut.Y; n < 1 || n > 1 && (n+1)*tileCells > most {
			t.Fatalf("a grid of %v", cut)
		}
	})
}

func TestTilesAreLabelledAsSmolVLMLearnedThem(t *testing.T) {
	small, labels := image.NewGray(image.Rect(0, 0, 30, 20)), ""
	for _, each := range tiles(small, 300, 1024) {
		labels += each.label + "#"
	}
	want := imageEdge + "<row_1_col_1>#" + imageEdge + "<row_1_col_2>#\n" + imageEdge + "<row_2_col_1>#" + imageEdge + "<row_2_col_2>#\n\n" + imageEdge + "<global-img>#"
	if labels != want || len(tiles(small, 0, 1024)) != 1 {
		t.Errorf("labels %q", labels)
	}
}

func TestTransparencyBecomesWhite(t *testing.T) {
	picture := image.NewNRGBA(image.Rect(0, 0, 2, 1))
	copy(picture.Pix, []byte{1, 2, 3, 255})
	if got := rgb(picture); !bytes.Equal(got, []byte{1, 2, 3, 255, 255, 255}) {
		t.Errorf("pixels %v", got)
	}
}
