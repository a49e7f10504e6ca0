//go:build linux

package host_test

import (
	"bufio"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

var kills = flag.Int("kills", 8, "how many hosts TestSoakOfKills kills")

// victimKey gives a process that is to be killed the folder that holds its project, its home and its temporary files.
const victimKey = "SOAK_VICTIM"

func openIn(t *testing.T, root string) *desk {
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "TMPDIR"} {
		t.Setenv(name, root)
	}
	return open(t, setup{options: host.Options{Project: root}})
}

// resumeAll finishes every interrupted brief.
func (d *desk) resumeAll() (resumed int) {
	interrupted, err := d.Library().Interrupted()
	if err != nil {
		d.t.Fatal(err)
	}
	for _, run := range interrupted {
		if record, err := d.Resume(d.t.Context(), run.ID); err != nil || record.Status != protocol.Settled {
			d.t.Fatalf("%s was resumed, and ended %s: %v", run.ID, record.Status, err)
		}
	}
	return len(interrupted)
}

// victim resumes, asks and follows up for ever. It prints a line for each event, and one for each question that it has taken.
func victim(t *testing.T, root string) {
	_ = os.RemoveAll(os.Getenv("HOME")) // TestMain's, which would be left behind
	d := openIn(t, root)
	fmt.Println("event")
	d.resumeAll()
	for ask := (protocol.Ask{Question: overview, Shape: protocol.Shapes[os.Getpid()%3], Depth: protocol.Quick}); ; {
		record, err := d.drive(ask, func(id string, e protocol.Event) {
			if _, started := e.(protocol.Started); started {
				fmt.Println("took", id)
			}
			fmt.Println("event")
		})
		if err != nil {
			t.Fatal(err)
		}
		ask = protocol.Ask{Question: whenOpened, Follow: record.ID}
	}
}

// killVictim kills a host a while after one of its events, and counts, by brief, the questions that it had taken.
func killVictim(t *testing.T, root string, events int, delay time.Duration, taken map[string]int) {
	self, _ := os.Executable()
	cmd := exec.CommandContext(t.Context(), self, "-test.run=^TestSoakOfKills$")
	cmd.Env, cmd.Stderr = append(os.Environ(), victimKey+"="+root), os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if id, took := strings.CutPrefix(lines.Text(), "took "); took {
			taken[id]++
		} else if lines.Text() != "event" {
			t.Error("the host said:", lines.Text())
		} else if events--; events == 0 {
			time.AfterFunc(delay, func() { _ = cmd.Process.Kill() })
		}
	}
	if err := cmd.Wait(); err == nil || cmd.ProcessState.Exited() {
		t.Fatalf("the host ended by itself: %v", err)
	}
}

// wantNoOrphans finds abilities by the private folders that they work in.
func wantNoOrphans(t *testing.T, root string) {
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(time.Millisecond) {
		orphan := ""
		links, _ := filepath.Glob("/proc/[0-9]*/cwd")
		for _, link := range links {
			if dir, _ := os.Readlink(link); strings.HasPrefix(dir, root+"/") {
				orphan = link
			}
		}
		if orphan == "" {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%s has outlived its host", orphan)
		}
	}
}

// scratchIn lists what is being written, or was when its writer died.
func scratchIn(root string) (paths []string) {
	scratch := regexp.MustCompile(`^\.tmp|^\.settling|\.partial$|^fieldnote-launch|^plugin|^journal`)
	_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
		if scratch.MatchString(filepath.Base(path)) {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// Real hosts are killed at random moments: while abilities start, while they index, in a brief, in a follow-up, in a resume.
// Every question that one had taken ends up in the library, whole and once, and nothing else stays.
func TestSoakOfKills(t *testing.T) {
	if root := os.Getenv(victimKey); root != "" {
		victim(t, root)
	}
	root, err := os.MkdirTemp("", "") // short, so that the abilities' sockets are in it too
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(root)
	random, taken, resumed := rand.New(rand.NewPCG(5, 6)), map[string]int{}, 0
	survive := func(work func(*desk)) {
		t.Run("survivor", func(t *testing.T) { work(openIn(t, root)) })
	}
	survive(func(d *desk) { taken[d.ask(survey).ID]++ })
	before := holding()
	for i := range *kills {
		if i%4 == 0 { // the next host must index again
			_ = os.RemoveAll(filepath.Join(root, "fieldnote", "abilities", "abilities"))
		}
		killVictim(t, root, 1+random.IntN(3)*random.IntN(40), time.Duration(random.ExpFloat64()*float64(time.Duration(1+i%2*60)*time.Millisecond)), taken)
		if wantNoOrphans(t, root); random.IntN(2) == 0 {
			survive(func(d *desk) { resumed += d.resumeAll() })
		}
	}

	// A temporary file cannot be told from a live host's until it is old.
	left := scratchIn(root)
	for _, path := range left {
		_ = os.Chtimes(path, time.Time{}, time.Now().Add(-2*time.Hour))
	}
	survive(func(d *desk) {
		resumed += d.resumeAll()
		taken[d.ask(survey).ID]++
		d.wantWhole(taken)
	})
	if still := scratchIn(root); len(still) > 0 {
		t.Errorf("%q stayed", still)
	}
	t.Logf("%d kills, %d briefs, %d resumed here, %d temporary files cleared", *kills, len(taken), resumed, len(left))
	before.wantFlat(t)
}

// wantWhole requires a sound record for each question taken. A host may have died before it could tell of its last one.
func (d *desk) wantWhole(taken map[string]int) {
	if listing, err := d.Library().List(); err != nil || len(listing.Damaged) > 0 || len(listing.Briefs) > len(taken)+*kills {
		d.t.Errorf("%v: %d briefs for %d, damage %v", err, len(listing.Briefs), len(taken), listing.Damaged)
	}
	for id, questions := range taken {
		stored, err := d.Library().Load(id)
		if n := len(stored.Records()); err != nil || n < questions || n > questions+1 || len(stored.Damaged) > 0 {
			d.t.Errorf("%s has %d records for %d questions: %v, %v", id, n, questions, err, stored.Damaged)
		}
		for _, record := range stored.Records() {
			if wantSound(d.t, record); len(record.Sentences) == 0 {
				d.t.Errorf("%s has an empty answer", id)
			}
		}
	}
}
