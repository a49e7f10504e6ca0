//go:build cgo

package media_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/scripted"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/sdk"
)

func cites(r protocol.Record, a protocol.Attachment, page int) bool {
	uri := fmt.Sprintf("attachment://%s/page/%d", a.Digest[7:19], page)
	return slices.ContainsFunc(r.Evidence, func(e protocol.Evidence) bool { return e.URI == uri && e.Page == page })
}

func marked(r protocol.Record, text string) bool { return strings.Contains(fmt.Sprint(r.Marks), text) }

func TestAttachingADocumentCostsOnlyItsEntryOnTheSpine(t *testing.T) {
	d := newDesk(t, model.Info{}, writes)
	var read []int
	for _, filler := range []int{1, 300} {
		a := d.add("guide.pdf", guide(t, "", filler))
		record := d.settle(protocol.Ask{Attachments: a})
		turns := d.model.Turns()
		read = append(read, d.model.Count(fmt.Sprint(turns[len(turns)-1].System, turns[len(turns)-1].Messages)))
		if !cites(record, a[0], 2) || !slices.Equal(record.Attachments, a) || !slices.Equal(record.Media, []string{a[0].Digest}) {
			t.Errorf("the record does not name and cite it: %+v", record)
		}
	}
	turns := d.model.Turns()
	if read[0] != read[1] || d.model.Usage().Projections > 0 || !strings.Contains(turns[0].System, "guide.pdf") || strings.Contains(fmt.Sprint(turns), "October") {
		t.Errorf("3 pages cost %d tokens and 302 cost %d; the model read %+v", read[0], read[1], turns)
	}
}

func TestOneImageMeansOneProjectionWhateverTheNumberOfLinesAndFollowUps(t *testing.T) {
	d := newDesk(t, model.Info{Sees: true}, writes)
	picture := d.add("photo.png", photo(t, 40))
	record := d.settle(protocol.Ask{Shape: protocol.ShapeSurvey, Attachments: slices.Concat(picture, d.add("guide.pdf", guide(t, "", 0)))})
	d.settle(protocol.Ask{Follow: record.ID})
	d.settle(protocol.Ask{Follow: record.ID, Attachments: d.add("the same photo.png", photo(t, 40))})
	if n := d.model.Usage().Projections; n != 1 || len(record.Inquiries) != 2 {
		t.Errorf("%d projections for %d lines and two follow-ups", n, len(record.Inquiries))
	}
	for _, turn := range d.model.Turns() {
		if images(turn) != 1 {
			t.Errorf("a branch sees %d images: %q", images(turn), turn.Last())
		}
	}
}

func images(turn scripted.Turn) (n int) {
	for _, m := range turn.Messages {
		n += len(m.Images)
	}
	return n
}

func TestWhatTheModelSaysOfAPictureCitesThatPicture(t *testing.T) {
	d := newDesk(t, model.Info{Sees: true, Small: true}, scripted.Say("A black square."))
	a := d.add("photo.png", photo(t, 40))
	record := d.settle(protocol.Ask{Question: "What does it show?", Attachments: a})
	if !cites(record, a[0], 1) || record.Sentences[0].Check != protocol.Unchecked {
		t.Fatalf("%+v", record)
	}
	if picture, err := d.Picture(t.Context(), record.Evidence[0]); picture.Width != 40 {
		t.Errorf("%d pixels wide, %v", picture.Width, err)
	}
}

func TestPicturesBeyondTheirShareOfTheRoomAreRefusedBeforeAnyWork(t *testing.T) {
	d := newDesk(t, model.Info{Sees: true, Room: 4096}, writes)
	var many []protocol.Attachment
	for i := range 2048/scripted.ImageCells + 1 {
		many = append(many, d.add("photo.png", photo(t, 40+i))...)
	}
	_, err := d.Ask(t.Context(), protocol.Ask{Question: question, Attachments: many})
	if !errors.Is(err, model.ErrNoRoom) || !strings.Contains(err.Error(), "attachments.context") || len(d.model.Turns()) > 0 {
		t.Errorf("%v, after %d turns", err, len(d.model.Turns()))
	}
}

func TestAViewedPageGoesToTheOneInquiryThatAsked(t *testing.T) {
	d := newDesk(t, model.Info{Sees: true, Moves: 2}, func(ctx context.Context, turn scripted.Turn) (model.Reply, error) {
		if turn.Request.Calling != model.NoCalls && strings.HasSuffix(turn.Last(), "club huts") {
			return model.Reply{Calls: []model.Call{{Name: "view_page", Arguments: json.RawMessage(`{"document":"guide.pdf","page":1}`)}}}, nil
		}
		return writes(ctx, turn)
	})
	record := d.settle(protocol.Ask{Shape: protocol.ShapeSurvey, Attachments: d.add("guide.pdf", guide(t, "", 0))})
	d.settle(protocol.Ask{Follow: record.ID})
	seen := map[bool]int{} // the most images on the branch that asked, and on the other line's and the trunk's
	for _, turn := range d.model.Turns() {
		asked := slices.ContainsFunc(turn.Messages, func(m model.Message) bool { return len(m.Calls) > 0 })
		seen[asked] = max(seen[asked], images(turn))
	}
	if seen[true] != 1 || seen[false] != 0 || d.model.Usage().Projections != 1 {
		t.Errorf("images seen: %v, in %d projections", seen, d.model.Usage().Projections)
	}
}

func TestAReopenedBriefHasItsAttachmentsAndANewQuestionHasNone(t *testing.T) {
	d := newDesk(t, model.Info{}, writes)
	a := d.add("guide.pdf", guide(t, "", 1))
	first := d.settle(protocol.Ask{Attachments: a})

	d.open(model.Info{}, scripted.Say("Marmots sleep from October to April."))
	const next = "When do marmots sleep?"
	if reopened := d.settle(protocol.Ask{Question: next, Follow: first.ID}); !cites(reopened, a[0], 3) {
		t.Errorf("the follow-up did not reach the file: %+v", reopened)
	}
	fresh, err := d.Ask(t.Context(), protocol.Ask{Question: next, Attachments: d.add("other.txt", []byte("Snow is white."))})
	if fresh.Status != protocol.NothingFound || slices.Contains(fresh.Media, a[0].Digest) {
		t.Errorf("%v: %+v", err, fresh)
	}
}

func TestNoEventCarriesMediaBytesOrAPassword(t *testing.T) {
	d := newDesk(t, model.Info{Sees: true}, writes)
	locked, image := d.add("locked.pdf", guide(t, "edelweiss", 1)), photo(t, 40)
	for _, wrong := range []string{"", "gentian"} {
		if err := d.Unlock(t.Context(), locked[0], wrong); !errors.Is(err, sdk.ErrPassword) {
			t.Errorf("with %q: %v", wrong, err)
		}
	}
	must(t, d.Unlock(t.Context(), locked[0], "edelweiss"))
	events := d.eventsOf(func() {
		if record := d.settle(protocol.Ask{Attachments: slices.Concat(locked, d.add("photo.png", image))}); !cites(record, locked[0], 2) {
			t.Errorf("the file was not read: %+v", record)
		}
	})
	if !strings.Contains(events, locked[0].Digest) || strings.Contains(events, "edelweiss") || strings.Contains(events, base64.StdEncoding.EncodeToString(image[:12])) {
		t.Errorf("events: %s", events)
	}
	if kept := slices.Concat(d.filesWith("edelweiss"), d.filesWith("Marmots")); len(kept) > 0 {
		t.Errorf("the password, or text that was not quoted, is in %q", kept)
	}
}

func TestDeletingTheLastBriefOnAFileForgetsIt(t *testing.T) {
	d := newDesk(t, model.Info{}, writes)
	a := d.add("guide.pdf", guide(t, "", 1))
	first, second := d.settle(protocol.Ask{Attachments: a}), d.settle(protocol.Ask{Attachments: a})
	must(t, d.Send(t.Context(), protocol.Delete{Brief: first.ID}))
	if kept := d.filesWith("Marmots"); len(kept) != 2 {
		t.Errorf("want the file and its text, got %q", kept)
	}
	must(t, d.Send(t.Context(), protocol.Delete{Brief: second.ID}))
	if kept := slices.Concat(d.filesWith("Marmots"), d.filesWith("guide.pdf")); len(kept) > 0 {
		t.Errorf("left behind: %q", kept)
	}
}

func TestAnAttachmentOutlastsABriefThatFoundNothingButNotTheHost(t *testing.T) {
	d := newDesk(t, model.Info{}, writes)
	a := d.add("guide.pdf", guide(t, "", 1))
	for range 2 {
		if record, err := d.Ask(t.Context(), protocol.Ask{Question: "Who painted Guernica?", Attachments: a}); record.Status != protocol.NothingFound {
			t.Fatalf("%v: %+v", err, record)
		}
	}
	if d.open(model.Info{}, writes); len(d.filesWith("Marmots")) > 0 {
		t.Errorf("left behind: %q", d.filesWith("Marmots"))
	}
}

func TestPromise13AFileThatCrashesTheParserCostsThatFileOnly(t *testing.T) {
	d := newDesk(t, model.Info{}, writes)
	sound := d.add("guide.pdf", guide(t, "", 0))
	record := d.settle(protocol.Ask{Attachments: slices.Concat(d.add("crash.pdf", guide(t, "", 1)), sound)})
	if !cites(record, sound[0], 2) || !marked(record, "crash.pdf") {
		t.Errorf("%+v", record)
	}
}

func TestPromise24ADamagedAttachmentIsNamedAndTheOthersAreUsed(t *testing.T) {
	d := newDesk(t, model.Info{Sees: true}, writes)
	sound := d.add("guide.pdf", guide(t, "", 0))
	hurt := slices.Concat(d.add("hurt.pdf", guide(t, "", 1)), d.add("hurt.png", photo(t, 40)))
	for _, a := range hurt {
		blob := filepath.Join(d.root, "project", "media", "blobs", "sha256", a.Digest[7:])
		must(t, os.Remove(blob), os.WriteFile(blob, []byte("rot"), 0o644))
	}
	record := d.settle(protocol.Ask{Attachments: slices.Concat(hurt, sound)})
	if !cites(record, sound[0], 2) || !marked(record, "hurt.pdf") || !marked(record, "hurt.png") || !marked(record, "damaged") {
		t.Errorf("%+v", record)
	}
}

func TestACitationReachesItsPageUnlessTheFileHasChanged(t *testing.T) {
	d := newDesk(t, model.Info{}, writes)
	data, path := guide(t, "", 0), filepath.Join(d.root, "my guide.pdf")
	must(t, os.WriteFile(path, data, 0o644))
	attached := d.settle(protocol.Ask{Attachments: d.add("guide.pdf", data)}).Evidence[0]
	inCorpus := protocol.Evidence{URI: "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/"), Page: attached.Page, Digest: digest.FromBytes(data).String()}
	other := attached
	other.Page = 3 - attached.Page

	var pictures []string
	for _, e := range []protocol.Evidence{attached, inCorpus, other} {
		picture, err := d.Picture(t.Context(), e)
		must(t, err)
		pictures = append(pictures, string(picture.Data))
	}
	if pictures[0] != pictures[1] || pictures[0] == pictures[2] {
		t.Error("the pictures do not follow the page")
	}
	must(t, os.WriteFile(path, guide(t, "", 1), 0o644))
	if _, err := d.Picture(t.Context(), inCorpus); err == nil || !strings.Contains(err.Error(), "has changed") {
		t.Errorf("a changed file: %v", err)
	}
}
