package library

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// Settle puts the record in the library and ends the run. It returns the record as stored: with the run's id,
// exchange and starting time. After an error the library is as it was, and the run can be released for later.
func (r *Run) Settle(record protocol.Record) (protocol.Record, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lock == nil || !record.Status.Kept() {
		return record, fmt.Errorf("brief %s cannot settle: its run has ended, or its status is %q", r.ID, record.Status)
	}
	record = record.WithLists()
	record.Format, record.ID, record.Exchange, record.Created = protocol.Format, r.ID, 0, r.Started
	l := r.library
	err := l.locked(func() error {
		publish := r.publishBrief
		if r.Exchange > 0 {
			record.Exchange, publish = l.nextExchange(r.name.brief()), r.publishExchange
		}
		if err := publish(record); err != nil {
			return errors.Join(err, l.disk.remove(r.stage()))
		}
		_ = r.erase() // the brief is safe, and Interrupted clears what is left
		summaries.add(l, r.name.brief())
		wordings.add(l, r.name.brief())
		return nil
	})
	if err != nil {
		return record, fmt.Errorf("save brief %s in %s: %w", r.ID, l.dir, err)
	}
	return record, nil
}

// stage is where a run's files are written. It is among the briefs because a rename cannot cross file systems.
func (r *Run) stage() string { return filepath.Join(r.library.dir, ".settling-"+string(r.name)) }

type file struct{ name, text string }

func (r *Run) publishBrief(record protocol.Record) error {
	files := []file{{reportMD, Report(record)}}
	for i := range record.Inquiries {
		files = append(files, file{fmt.Sprintf("annexure-%d.md", i+1), annexure(record, i)})
	}
	if err := r.writeStage(files, reportJSON, record); err != nil {
		return err
	}
	d, folder := r.library.disk, r.library.folder(r.name.brief())
	if err := d.move(r.stage(), folder); err != nil {
		if !exists(r.stage()) { // renamed but not synced, so it is taken back
			err = errors.Join(err, d.move(folder, r.stage()))
		}
		return err
	}
	return nil
}

func (r *Run) publishExchange(record protocol.Record) error {
	text, data := exchangeFile(record.Exchange, "md"), exchangeFile(record.Exchange, "json")
	if err := r.writeStage([]file{{text, Report(record)}}, data, record); err != nil {
		return err
	}
	d, folder := r.library.disk, r.library.folder(r.name.brief())
	for _, name := range []string{text, data} {
		if err := d.move(filepath.Join(r.stage(), name), filepath.Join(folder, name)); err != nil {
			return errors.Join(err, d.remove(filepath.Join(folder, data)), d.remove(filepath.Join(folder, text)))
		}
	}
	return nil
}

// writeStage writes the files and, last, the record.
func (r *Run) writeStage(files []file, recordName string, record protocol.Record) error {
	var data bytes.Buffer
	out := json.NewEncoder(&data)
	out.SetEscapeHTML(false)
	out.SetIndent("", "  ")
	d := r.library.disk
	if err := errors.Join(out.Encode(record), d.remove(r.stage()), d.mkdir(r.stage())); err != nil {
		return err
	}
	for _, f := range append(files, file{recordName, data.String()}) {
		if err := d.append(filepath.Join(r.stage(), f.name), []byte(f.text)); err != nil {
			return err
		}
	}
	return d.syncDir(r.stage())
}
