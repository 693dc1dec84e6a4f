package patrol

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/bugbot/bugbot/internal/agent/transcript"
	"github.com/bugbot/bugbot/internal/base/paths"
)

// keepFor is how long a transcript is kept, and a clone that is no longer scanned.
const keepFor = 30 * 24 * time.Hour

// prune removes the checkout's old transcripts, and the clones and transcripts of patrols that were
// given up. No state is removed. Whatever cannot be removed is left for the next scan.
func (s *Checkout) prune(now time.Time) {
	old := func(file string) bool {
		info, err := os.Lstat(file)
		return err == nil && now.Sub(info.ModTime()) > keepFor
	}
	_ = os.Chtimes(s.mark(), now, now)
	for _, file := range paths.Glob(transcripts(s.Clone), "*.txt") {
		if old(file) {
			_ = os.Remove(file)
		}
	}
	for _, mark := range paths.Glob(s.clones, "*/*"+cloneMark) {
		if !old(mark) {
			continue
		}
		l := flock.New(mark)
		if free, _ := l.TryLock(); !free {
			continue
		}
		dir := strings.TrimSuffix(mark, cloneMark)
		for _, clone := range paths.Glob(dir, "*") {
			_ = os.RemoveAll(transcripts(clone))
		}
		_ = os.RemoveAll(dir)
		_ = l.Unlock() // the file stays, as another patrol may be waiting to lock it
	}
}

// transcripts returns the folder of a clone's transcripts, or "".
func transcripts(clone string) string {
	folder, err := transcript.Open(clone)
	if err != nil {
		return ""
	}
	return filepath.Dir(folder.Path("any"))
}
