package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// sightSuite shows what starter-vision says of a few pictures. There are no labels, so it reports the words themselves.
func sightSuite(ctx context.Context, b *bench) error {
	files := []string{"Landscape_6.jpg", "yellow_rose.lossless.webp", "zPug_3.heic", "baiona_cmyk.jpg"}
	for _, file := range files[:b.size(1, len(files))] {
		cmd := b.fieldnote(ctx, "sight", "--models", "starter-vision", "ask", "--json", "--attach", b.data("images", file), "What does this picture show?")
		records, err := runLines[protocol.Record](cmd)
		if err != nil {
			return err
		}
		r := records[0]
		if len(r.Sentences) == 0 || !slices.ContainsFunc(r.Evidence, func(e protocol.Evidence) bool { return e.Media == r.Media[0] }) {
			return fmt.Errorf("%s: the brief does not cite the picture: %s", file, r.Answer)
		}
		b.row("`"+file+"`", "", "“%s” (%.1f s)", strings.ReplaceAll(r.Sentences[0].Text, "|", " "), r.Stats.Seconds)
	}
	return nil
}
