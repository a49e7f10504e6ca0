package convert

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// A safetensors header cannot have more read, or set aside, than its file holds.
func FuzzSafetensors(f *testing.F) {
	f.Add("F32", int64(0), int64(8), int64(0), []byte("12345678"))
	f.Add("BF16", int64(8), int64(0), int64(0), []byte("12345678"))
	f.Add("BF16", int64(-4), int64(1)<<60, int64(3), []byte("1234"))
	dir := f.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "config.json"), []byte("{}"), 0o600); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, kind string, from, to, slack int64, data []byte) {
		header := fmt.Sprintf(`{"a":{"dtype":"%s","shape":[2],"data_offsets":[%d,%d]}}`, kind, from, to)
		file := append(append(binary.LittleEndian.AppendUint64(nil, uint64(int64(len(header))+slack)), header...), data...)
		if err := os.WriteFile(filepath.Join(dir, "model.safetensors"), file, 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := open(dir)
		if err != nil {
			return
		}
		defer c.file.Close()
		if values, err := c.values("a"); err == nil && 2*len(values) > len(data) {
			t.Errorf("%s gave %d numbers from %d bytes", header, len(values), len(data))
		}
	})
}
