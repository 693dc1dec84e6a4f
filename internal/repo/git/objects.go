package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bugbot/bugbot/internal/tools/proc"
)

// ErrMissing means that the repository does not hold the blob asked for.
var ErrMissing = errors.New("git does not have this content")

// Objects reads blobs through one git process, started at first need. It is safe for concurrent use.
type Objects struct {
	repo Repo

	mu       sync.Mutex
	requests *os.File
	replies  *bufio.Reader
	stop     func() // nil while no process runs; may be called twice
}

// Objects returns a reader of the repository's blobs, which the caller closes.
func (r Repo) Objects() *Objects { return &Objects{repo: r} }

// Read passes the blob with the given hexadecimal id, which may be abbreviated, to use.
func (o *Objects) Read(id string, use func(size int64, content io.Reader) error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for retry := o.stop != nil; ; retry = false {
		if o.stop == nil {
			if err := o.start(); err != nil {
				return fmt.Errorf("start git cat-file: %w", err)
			}
		}
		answered, err := o.request(id, use)
		if answered || !retry {
			return err
		}
	}
}

func (o *Objects) request(id string, use func(int64, io.Reader) error) (answered bool, err error) {
	defer time.AfterFunc(timeout, o.stop).Stop()
	var header string
	_, err = io.WriteString(o.requests, id+"\n")
	if err == nil {
		header, err = o.replies.ReadString('\n')
	}
	if err != nil {
		// In a partial clone git exits when it may not fetch what it lacks.
		o.end()
		return false, fmt.Errorf("%w (git cat-file: %w)", ErrMissing, err)
	}
	fields := strings.Fields(header)
	if len(fields) != 3 {
		return true, ErrMissing
	}
	size, err := strconv.ParseInt(fields[2], 10, 64)
	if err != nil || fields[1] != "blob" {
		o.end()
		return true, ErrMissing
	}
	content := io.LimitReader(o.replies, size)
	err = use(size, content)
	_, _ = io.Copy(io.Discard, content) // a failure shows in the next line
	if _, cut := o.replies.ReadByte(); cut != nil {
		o.end()
		return true, fmt.Errorf("git cat-file stopped within blob %s: %w", id, cut)
	}
	return true, err
}

func (o *Objects) start() error {
	stdin, requests, err := os.Pipe()
	if err != nil {
		return err
	}
	replies, stdout, err := os.Pipe()
	if err != nil {
		return errors.Join(err, stdin.Close(), requests.Close())
	}
	cmd := o.repo.command("cat-file", "--batch")
	cmd.Stdin, cmd.Stdout, cmd.Timeout = stdin, stdout, time.Hour // Read starts another when this one has gone
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer stdin.Close()
		defer stdout.Close()
		_, _ = proc.Run(ctx, cmd) // the reader sees the replies end
	}()
	o.requests, o.replies = requests, bufio.NewReaderSize(replies, 64<<10)
	o.stop = sync.OnceFunc(func() {
		defer replies.Close()
		_ = requests.Close()
		cancel()
		<-done
	})
	return nil
}

func (o *Objects) end() {
	if o.stop != nil {
		o.stop()
		o.stop = nil
	}
}

// Close ends the process, if one runs.
func (o *Objects) Close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.end()
}
