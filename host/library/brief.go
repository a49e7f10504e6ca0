package library

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	quick "github.com/segmentio/encoding/json"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

const (
	reportJSON    = "report.json"
	reportMD      = "report.md"
	maxRecordSize = 64 << 20
)

// A Brief is a settled brief with its follow-ups.
type Brief struct {
	protocol.Record
	FollowUps []protocol.Record `json:"follow_ups"`
	// Damaged names the follow-ups that could not be read.
	Damaged []Damage `json:"damaged,omitempty"`
}

// Records returns the brief and then its follow-ups.
func (b Brief) Records() []protocol.Record {
	return append([]protocol.Record{b.Record}, b.FollowUps...)
}

// Latest returns the last follow-up, or else the brief. It has every attachment so far.
func (b Brief) Latest() protocol.Record { return b.Records()[len(b.FollowUps)] }

// Damage is a record that cannot be read.
type Damage struct {
	ID    string `json:"id"`
	Path  string `json:"path"`
	Cause string `json:"cause"`
}

func (d Damage) Error() string {
	return fmt.Sprintf("brief %s cannot be read: %s %s", d.ID, d.Path, d.Cause)
}

// Load reads a brief. The error matches ErrNotFound, or is a Damage.
func (l *Library) Load(id string) (Brief, error) {
	n, err := parseID(id)
	if err != nil {
		return Brief{}, err
	}
	return l.load(n, l.exchanges(n))
}

// Find is Load for an id as a person types it, which [Library.Resolve] completes.
func (l *Library) Find(text string) (Brief, error) {
	id, err := l.Resolve(text)
	if err != nil {
		return Brief{}, err
	}
	return l.Load(id)
}

func (l *Library) load(id name, exchanges []int) (Brief, error) {
	record, damage := l.read(id, reportJSON)
	if damage != nil {
		if !l.holds(id) {
			return Brief{}, notFound(string(id))
		}
		return Brief{}, *damage
	}
	b := Brief{Record: record, FollowUps: []protocol.Record{}}
	for _, number := range exchanges {
		if record, damage := l.read(id, exchangeFile(number, "json")); damage != nil {
			b.Damaged = append(b.Damaged, *damage)
		} else {
			record.Exchange = number
			b.FollowUps = append(b.FollowUps, record)
		}
	}
	return b, nil
}

// holds tells a brief's folder, however damaged, from anything else that the user keeps there.
func (l *Library) holds(id name) bool {
	return exists(filepath.Join(l.folder(id), reportJSON)) || exists(filepath.Join(l.folder(id), reportMD))
}

func exchangeFile(number int, extension string) string {
	return fmt.Sprintf("exchange-%d.%s", number, extension)
}

// exchanges returns the numbers of a brief's follow-ups in order, with any that is missing just before one of them.
func (l *Library) exchanges(id name) []int {
	entries, _ := os.ReadDir(l.folder(id))
	var numbers []int
	for _, entry := range entries {
		digits := strings.TrimSuffix(strings.TrimPrefix(entry.Name(), "exchange-"), ".json")
		if n, err := strconv.Atoi(digits); err == nil && n > 0 && entry.Name() == exchangeFile(n, "json") {
			numbers = append(numbers, n, max(n-1, 1))
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

func (l *Library) nextExchange(id name) int { return slices.Max(append(l.exchanges(id), 0)) + 1 }

func (l *Library) read(id name, file string) (protocol.Record, *Damage) {
	path := filepath.Join(l.folder(id), file)
	record, err := readRecord(path)
	if err != nil {
		return record, &Damage{ID: string(id), Path: path, Cause: err.Error()}
	}
	record.ID = string(id) // a folder that was copied or renamed is a brief of its own
	return record.WithLists(), nil
}

const mend = "; restore it from a backup, or remove the brief with fieldnote library delete"

func readRecord(path string) (protocol.Record, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return protocol.Record{}, errors.New("is missing" + mend)
	case err != nil:
		return protocol.Record{}, err
	case !info.Mode().IsRegular() || info.Size() > maxRecordSize:
		return protocol.Record{}, errors.New("is not a file of under 64 MB" + mend)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return protocol.Record{}, err
	}
	return parseRecord(data)
}

func parseRecord(data []byte) (record protocol.Record, err error) {
	if err = unmarshal(data, &record); err != nil {
		// A newer format need not fit the record, but still has to be named as such.
		var head struct{ Format int }
		_ = json.Unmarshal(data, &head)
		record.Format = head.Format
	}
	switch {
	case record.Format > protocol.Format:
		return record, fmt.Errorf("has format %d, from a newer fieldnote; this one reads format %d, so update it", record.Format, protocol.Format)
	case err != nil:
		return record, fmt.Errorf("is damaged (%w)%s", err, mend)
	case record.Format < 1 || !record.Status.Kept():
		return record, errors.New("is not the record of a settled brief" + mend)
	}
	return record, nil
}

// unmarshal uses a decoder that is twice as quick as the standard one, but words its errors badly and does not limit
// nesting. So it gets only what is too short to overflow the stack.
func unmarshal(data []byte, into any) error {
	if len(data) <= 256<<10 && quick.Unmarshal(data, into) == nil {
		return nil
	}
	return json.Unmarshal(data, into)
}
