package llama

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"github.com/hybridgroup/yzma/pkg/llama"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/internal/durable"
)

// A saved branch is a line of JSON, llama.cpp's bytes for the sequence, and a checksum of both.
type saved struct {
	Maker    maker
	Cells    int
	Position llama.Pos
	State    state
}

// maker is all that must be the same for saved cells to mean the same.
type maker struct {
	Format           int
	Runtime, Weights string
}

func (m *Model) maker() maker { return maker{1, Version, m.identity} }

// Save writes an idle branch of this model to path.
func (m *Model) Save(ctx context.Context, kept model.Branch, path string) error {
	b, ok := kept.(*branch)
	if !ok || b.model != m {
		return errors.New("the branch belongs to another model")
	}
	if err := b.usable(ctx); err != nil {
		return err
	}
	var cells []byte
	err := m.thread.call(ctx, func() error {
		cells = make([]byte, llama.StateSeqGetSize(m.native, b.seq.id()))
		if llama.StateSeqGetData(m.native, cells, b.seq.id()) == 0 {
			return fmt.Errorf("save a branch: %s", complaint())
		}
		return nil
	})
	if err != nil {
		return err
	}
	return durable.Write(path, 0o600, func(file io.Writer) error {
		sum := crc32.NewIEEE()
		both := io.MultiWriter(file, sum)
		if err := json.NewEncoder(both).Encode(saved{m.maker(), b.Cells(), b.seq.position, b.state}); err != nil {
			return err
		}
		if _, err := both.Write(cells); err != nil {
			return err
		}
		_, err := file.Write(sum.Sum(nil))
		return err
	})
}

// Restore reads a branch back without decoding any of it.
func (m *Model) Restore(ctx context.Context, path string) (model.Branch, error) {
	head, cells, err := m.readSaved(path)
	if err != nil {
		return nil, err
	}
	seq, err := m.start()
	if err != nil {
		return nil, err
	}
	seq.position = head.Position
	b := &branch{model: m, seq: seq, state: head.State}
	if err = m.take(seq, head.Cells); err == nil {
		err = m.thread.call(ctx, func() error {
			if err := m.ready(); err != nil {
				return err
			}
			if llama.StateSeqSetData(m.native, cells, seq.id()) == 0 {
				return fmt.Errorf("restore %s: %s", path, complaint())
			}
			return nil
		})
	}
	if err != nil {
		b.Prune()
		return nil, err
	}
	return b, nil
}

func (m *Model) readSaved(path string) (head saved, cells []byte, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return head, nil, err
	}
	end := max(len(data)-crc32.Size, 0)
	line, cells, _ := bytes.Cut(data[:end], []byte("\n"))
	if end == 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) || json.Unmarshal(line, &head) != nil {
		return head, nil, fmt.Errorf("%s is damaged", path)
	}
	if head.Maker != m.maker() {
		return head, nil, fmt.Errorf("%s was saved by other weights or another runtime", path)
	}
	return head, cells, nil
}
