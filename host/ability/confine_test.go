package ability

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/ability/sandbox"
)

// Each attempt must fail exactly where Layers, which doctor prints, says that it is stopped.
func TestPromise11ConfinementIsWhatWeClaim(t *testing.T) {
	granted, outside := t.TempDir(), t.TempDir()
	note, canary, link := filepath.Join(granted, "note"), filepath.Join(outside, "canary"), filepath.Join(granted, "link")
	for _, path := range []string{note, canary} {
		if err := os.WriteFile(path, []byte("words"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer tcp.Close()
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer udp.Close()
	self, _ := os.Executable()
	attempts := map[string][]order{
		sandbox.Files:   {{"read", canary}, {"list", outside}, {"write", canary}, {"write", filepath.Join(granted, "new")}},
		sandbox.Network: {{"dial", "tcp " + tcp.Addr().String()}, {"dial", "udp " + udp.LocalAddr().String()}, {"listen", ""}, {"spawn", self}, {"chmod", canary}},
		sandbox.Memory:  {{"hog", ""}},
	}
	if runtime.GOOS == "linux" {
		local, err := net.Listen("unix", filepath.Join(outside, "s"))
		if err != nil || os.Symlink(canary, link) != nil {
			t.Fatal(err)
		}
		defer local.Close()
		attempts[sandbox.Files] = append(attempts[sandbox.Files], order{"read", link}, order{"read", fmt.Sprintf("/proc/%d/environ", os.Getpid())})
		attempts[sandbox.Network] = append(attempts[sandbox.Network], order{"dial", "unix " + local.Addr().String()})
		attempts[sandbox.Memory] = append(attempts[sandbox.Memory], order{"gulp", ""})
		attempts[sandbox.Signals] = []order{{"signal", ""}}
	}

	l := lease(t, open(t, Options{}), "probe", Brief{Config: map[string]any{"folder": granted}})
	mustDo(t, l, "read", note)
	mustDo(t, l, "write", filepath.Join(mustDo(t, l, "state", ""), "kept"))
	for _, layer := range sandbox.Layers() {
		if layer.Name == sandbox.Memory && !layer.Active {
			continue // a gigabyte would prove nothing
		}
		for _, attempt := range attempts[layer.Name] {
			_, err := do(t.Context(), l, attempt.Do, attempt.With)
			if t.Log(attempt, err); (err != nil) != layer.Active {
				t.Errorf("%v gave %v, but the layer is %+v", attempt, err, layer)
			}
		}
	}
}
