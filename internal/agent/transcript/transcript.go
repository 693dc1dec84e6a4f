// Package transcript keeps each session's prompt and raw reply in the user's own state folder.
package transcript

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/base/redact"
	"github.com/bugbot/bugbot/internal/base/userdirs"
)

// MaxBytes bounds the transcripts of one repository. The oldest go first.
const MaxBytes = 200 << 20

// A Folder holds the transcripts of one repository. It is safe for concurrent use.
type Folder struct {
	dir   string
	limit int64

	mu    sync.Mutex
	files []file // oldest first; nil until the folder has been listed
	size  int64
}

type file struct {
	name string
	size int64
}

// Open returns the folder for the repository at root.
func Open(root string) (*Folder, error) {
	dir, err := userdirs.State("transcripts", userdirs.Key(root))
	return &Folder{dir: dir, limit: MaxBytes}, err
}

// Path returns where the transcript of a session is, if it is still kept.
func (f *Folder) Path(id string) string { return filepath.Join(f.dir, filepath.Base(id)+".txt") }

// Save writes a transcript, and makes room for it.
func (f *Folder) Save(id, prompt string, reply agent.Reply, failure error) error {
	text := "=== prompt ===\n" + prompt + "\n=== reply ===\n" + redact.Text(reply.Text) + "\n"
	if reply.Log != "" {
		text += "\n=== log ===\n" + redact.Text(reply.Log) + "\n"
	}
	if failure != nil {
		text += "\n=== failure ===\n" + redact.Text(failure.Error()) + "\n"
	}
	f.makeRoom(file{filepath.Base(f.Path(id)), int64(len(text))})
	if err := os.WriteFile(f.Path(id), []byte(text), 0o600); err != nil {
		return fmt.Errorf("save a transcript: %w", err)
	}
	return nil
}

func (f *Folder) makeRoom(next file) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.files == nil {
		f.list()
	}
	for f.size += next.size; f.size > f.limit && len(f.files) > 0; f.files = f.files[1:] {
		_ = os.Remove(filepath.Join(f.dir, f.files[0].name))
		f.size -= f.files[0].size
	}
	f.files = append(f.files, next)
}

func (f *Folder) list() {
	entries, _ := os.ReadDir(f.dir)
	var infos []fs.FileInfo
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, info := range infos {
		f.files = append(f.files, file{info.Name(), info.Size()})
		f.size += info.Size()
	}
}
