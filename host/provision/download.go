package provision

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fieldnote-go/fieldnote/internal/durable"
)

// A download is one file whose digest is known before it is asked for.
type download struct {
	url, token string
	sha256     string
	limit      int64         // bytes
	stall      time.Duration // the longest silence
	progress   func(done int64)
}

// A refusal is a server's answer that it does not have a file, or will not give it.
type refusal struct{ url, status string }

func (r refusal) Error() string { return fmt.Sprintf("%s answered %s", r.url, r.status) }

func refused(err error) bool {
	_, ok := errors.AsType[refusal](err)
	return ok
}

var errWrongFile = errors.New("it is not the file that was pinned")

// to puts the file at path, and only once its digest is right. An interrupted download goes on from path+".part".
func (d download) to(ctx context.Context, path string) error {
	if sum, err := hashFile(ctx, path); err == nil && sum == d.sha256 {
		return nil
	}
	part := path + ".part"
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return diskAdvice(err)
	}
	_, statErr := os.Stat(part)
	err := d.complete(ctx, part)
	if errors.Is(err, errWrongFile) && statErr == nil { // what was there from before may be the cause
		os.Remove(part)
		err = d.complete(ctx, part)
	}
	_, local := errors.AsType[*fs.PathError](err)
	if info, statErr := os.Stat(part); local || errors.Is(err, errWrongFile) || statErr == nil && info.Size() == 0 {
		os.Remove(part)
	}
	switch {
	case err == nil:
		return errors.Join(os.Rename(part, path), durable.SyncDir(filepath.Dir(path)))
	case ctx.Err() != nil:
		return ctx.Err()
	case local:
		return diskAdvice(err)
	case refused(err):
		return err
	case errors.Is(err, errWrongFile):
		return fmt.Errorf("download %s: %w; check your proxy or mirror, or update fieldnote", d.url, err)
	}
	return networkAdvice(d.url, err)
}

func diskAdvice(err error) error {
	return fmt.Errorf("%w; free some space, or set FIELDNOTE_MODELS to a folder that you can write to and that has room", err)
}

func networkAdvice(url string, err error) error {
	return fmt.Errorf("download %s: %w; check the network and run the command again, which goes on where this stopped", url, err)
}

// complete asks for the rest of part for as long as each try brings more of it.
func (d download) complete(ctx context.Context, part string) error {
	f, err := os.OpenFile(part, os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	defer f.Close()
	for {
		had, _ := f.Seek(0, io.SeekEnd)
		if err = d.rest(ctx, f, had); err == nil {
			break
		}
		_, local := errors.AsType[*fs.PathError](err)
		if has, _ := f.Seek(0, io.SeekEnd); has <= had || local || errors.Is(err, errWrongFile) {
			return err
		}
	}
	if err := f.Sync(); err != nil {
		return err
	}
	sum, err := hashFile(ctx, part)
	if err == nil && sum != d.sha256 {
		return fmt.Errorf("%w (its SHA-256 is %s, not %s)", errWrongFile, sum, d.sha256)
	}
	return err
}

func (d download) rest(ctx context.Context, f *os.File, offset int64) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(d.stall, func() { cancel(fmt.Errorf("nothing arrived for %s", d.stall)) })
	defer watchdog.Stop()
	reply, err := d.ask(ctx, http.MethodGet, offset)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	switch {
	case reply.StatusCode == http.StatusRequestedRangeNotSatisfiable: // we have all there is
		return nil
	case reply.StatusCode == http.StatusOK && offset > 0: // the server starts again
		if offset, err = f.Seek(0, io.SeekStart); err == nil {
			err = f.Truncate(0)
		}
		if err != nil {
			return err
		}
	}
	_, err = io.Copy(writerFunc(func(chunk []byte) (int, error) {
		watchdog.Reset(d.stall)
		if offset += int64(len(chunk)); offset > d.limit {
			return 0, fmt.Errorf("%w (it is longer than %d bytes)", errWrongFile, d.limit)
		}
		d.progress(offset)
		return f.Write(chunk)
	}), reply.Body)
	return err
}

func (d download) ask(ctx context.Context, method string, offset int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, d.url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept-Encoding", "identity") // so that offsets are the file's
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	if d.token != "" {
		request.Header.Set("Authorization", "Bearer "+d.token) // net/http drops it on a redirect to another host
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the address
	}
	switch reply.StatusCode {
	case http.StatusOK, http.StatusPartialContent, http.StatusRequestedRangeNotSatisfiable:
		return reply, nil
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound:
		err = refusal{d.url, reply.Status}
	default:
		err = errors.New("the server answered " + strings.TrimSpace(reply.Status))
	}
	reply.Body.Close()
	return nil, err
}

// probe finds out whether the server would give the file.
func (d download) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, d.stall)
	defer cancel()
	reply, err := d.ask(ctx, http.MethodHead, 0)
	if err == nil {
		return reply.Body.Close()
	} else if refused(err) {
		return err
	}
	return networkAdvice(d.url, err)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(chunk []byte) (int, error) { return f(chunk) }

func hashFile(ctx context.Context, path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	err = copyUntil(ctx, sum, f)
	return hex.EncodeToString(sum.Sum(nil)), err
}

// copyUntil is io.Copy for files of gigabytes, which must give way to Ctrl-C.
func copyUntil(ctx context.Context, to io.Writer, from io.Reader) error {
	_, err := io.Copy(writerFunc(func(chunk []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		return to.Write(chunk)
	}), from)
	return err
}
