package provision

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/fieldnote-go/fieldnote/host/model/llama"
	"github.com/fieldnote-go/fieldnote/internal/durable"
)

// executableVariable carries the program's path across a restart, after which the system names the loader instead.
const executableVariable = "FIELDNOTE_EXECUTABLE"

// Executable is os.Executable for a process that Start may have restarted.
func Executable() (string, error) {
	if path := os.Getenv(executableVariable); path != "" && underLoader() {
		return path, nil
	}
	return os.Executable()
}

func underLoader() bool {
	path, _ := os.Executable()
	return strings.HasPrefix(filepath.Base(path), "ld-linux")
}

// loaderIn finds the dynamic loader of a runtime that brings its own C library.
func loaderIn(dir string) string {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "ld-linux") {
			return filepath.Join(dir, entry.Name())
		}
	}
	return ""
}

// libraryPath keeps the user's own folders after the runtime's, since a GPU's driver may be found only there.
func libraryPath(dir string) string {
	return strings.TrimSuffix(dir+":"+os.Getenv("LD_LIBRARY_PATH"), ":") // an empty entry would mean the working folder
}

// Start fetches the runtime if need be. If that brings its own C library, Start does not return: the program starts again
// from the top under the runtime's loader, with the same process id, arguments and streams, and then Start returns nil.
// So call it before the program reads its input, listens, draws or spawns.
func (m *Models) Start(ctx context.Context) error {
	dir, err := m.fetchRuntime(ctx)
	if err != nil {
		return err
	}
	loader := loaderIn(dir)
	program, err := Executable()
	if loader == "" || err != nil {
		return err
	}
	if underLoader() {
		_ = os.WriteFile("/proc/self/comm", []byte(filepath.Base(program)), 0) // so that ps shows the program's name
		return nil
	}
	if err := os.Setenv(executableVariable, program); err != nil {
		return err
	}
	args := append([]string{loader, "--library-path", libraryPath(dir), "--argv0", os.Args[0], program}, os.Args[1:]...)
	return fmt.Errorf("restart under %s: %w; delete %s to fetch it again", loader, syscall.Exec(loader, args, os.Environ()), dir)
}

// Runtime loads llama.cpp, once in a process. Start must have run.
func (m *Models) Runtime(ctx context.Context) (*llama.Runtime, error) {
	dir, err := m.fetchRuntime(ctx)
	if err != nil {
		return nil, err
	}
	if loaderIn(dir) != "" && !underLoader() {
		return nil, fmt.Errorf("the runtime in %s needs a restart under its own loader; call Start before anything else", dir)
	}
	runtime, err := llama.Open(dir)
	if err != nil && m.opts.Runtime == "" {
		err = fmt.Errorf("%w; delete that folder to fetch it again, or set FIELDNOTE_RUNTIME to a build of your own", err)
	}
	return runtime, err
}

// RuntimeDir is where the runtime is or will be. Settled means that there is nothing to fetch: it is there, or the user named it.
func (m *Models) RuntimeDir() (dir string, settled bool) {
	if m.opts.Runtime != "" {
		dir, _ = filepath.Abs(m.opts.Runtime)
		return dir, true
	}
	dir = filepath.Join(m.opts.Cache, "runtime", "llama.cpp-"+llama.Version)
	_, err := os.Stat(dir)
	return dir, err == nil
}

// A way fills an empty folder with llama.cpp's libraries, using another as it likes.
type way func(ctx context.Context, dir, scratch string) error

func (m *Models) fetchRuntime(ctx context.Context) (string, error) {
	dir, settled := m.RuntimeDir()
	if !settled {
		p := thisPlatform()
		return dir, m.install(ctx, dir, m.ways(p, debian(p)))
	}
	if _, err := os.ReadDir(dir); err != nil {
		return "", fmt.Errorf("read the runtime's folder: %w; correct FIELDNOTE_RUNTIME, or unset it to fetch llama.cpp", err)
	}
	return dir, nil
}

// ways puts a GPU build first if there is a device for it, and Debian's build before the release for CPUs.
func (m *Models) ways(p platform, debian way) (ways []way) {
	for _, build := range p.builds() {
		if !build.gpu && debian != nil {
			ways = append(ways, debian)
		}
		ways = append(ways, func(ctx context.Context, dir, scratch string) error { return m.fromRelease(ctx, build, dir, scratch) })
	}
	return ways
}

// install tries each way until one works. The folder appears whole or not at all.
func (m *Models) install(ctx context.Context, dir string, ways []way) error {
	return m.locked(ctx, dir, "llama.cpp", func() error {
		if _, err := os.Stat(dir); err == nil {
			return nil
		}
		m.opts.Progress(Progress{What: "Fetching llama.cpp " + llama.Version})
		var causes []string
		for _, fill := range ways {
			err := fill.into(ctx, dir)
			if err == nil && causes != nil {
				m.opts.Notify(fmt.Sprintf("The best build of llama.cpp for this machine could not be had (%s), so another was fetched. To try again, delete %s.", causes[0], dir))
			}
			if err == nil || ctx.Err() != nil {
				return ctx.Err()
			}
			if !slices.Contains(causes, err.Error()) {
				causes = append(causes, err.Error())
			}
		}
		return fmt.Errorf("llama.cpp %s could not be fetched; try again online, or set FIELDNOTE_RUNTIME to a folder with its libraries\n  %s",
			llama.Version, strings.Join(causes, "\n  "))
	})
}

func (fill way) into(ctx context.Context, dir string) error {
	staged, scratch := dir+".new", dir+".scratch"
	defer os.RemoveAll(staged)
	if err := errors.Join(os.RemoveAll(staged), os.MkdirAll(staged, 0o755), os.MkdirAll(scratch, 0o755)); err != nil {
		return diskAdvice(err)
	}
	if err := fill(ctx, staged, scratch); err != nil {
		os.Remove(scratch) // unless it holds a download to go on with
		return err
	}
	return errors.Join(os.Rename(staged, dir), durable.SyncDir(filepath.Dir(dir)), os.RemoveAll(scratch))
}
