// Package shared keeps the dismissals that a team shares, one file each under .bugbot/dismissed.
//
// The files are the truth. A state only mirrors them, as decisions whose Source is the file, and is made
// to match them at each sync. Use a Folder's methods that take a state or a finding under the lock of the state.
package shared

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/repo/workspace"
)

// A Folder is the files that count. A nil one has none. It is safe for concurrent use.
type Folder struct {
	repo   *workspace.Repo
	files  func() (map[string][]byte, error)
	commit string // for errors

	mu      sync.Mutex
	id      [sha256.Size]byte
	records []*record // by path
	err     error
}

// OnDisk returns the folder of the working tree. It is read anew at each sync, so a run heeds what is shared or reopened meanwhile.
func OnDisk(repo *workspace.Repo) *Folder { return &Folder{repo: repo, files: repo.Dismissals} }

// AtBase returns the folder of a trusted commit, and tells notef of the files in the code under review that therefore do not count.
func AtBase(ctx context.Context, repo *workspace.Repo, commit string, v *workspace.View, notef func(string, ...any)) (*Folder, error) {
	base, err := repo.DismissalsAt(ctx, commit)
	if err != nil {
		return nil, err
	}
	proposed, err := repo.DismissalsOf(ctx, v)
	if err != nil {
		notef("the change's %s cannot be read: %v", workspace.DismissedDir, err)
	}
	maps.DeleteFunc(proposed, func(name string, data []byte) bool {
		old, ok := base[name]
		return ok && bytes.Equal(source.Normalize(old), source.Normalize(data))
	})
	if len(proposed) > 0 {
		notef("--ci does not count %s that the change adds or alters in %s, until it is merged", text.Count(len(proposed), "file"), workspace.DismissedDir)
	}
	if _, err := decodeAll(proposed, ""); err != nil {
		notef("%s; once merged, it will stop every run", fault.CauseOf(err))
	}
	return &Folder{repo: repo, commit: commit, files: func() (map[string][]byte, error) { return base, nil }}, nil
}

// Check reads the files, and returns what identifies them.
func (d *Folder) Check() (id string, err error) {
	_, id, err = d.read()
	return id, err
}

// current returns the records. If a file is unreadable, none counts, and the next Check says why.
func (d *Folder) current() []*record {
	records, _, _ := d.read()
	return records
}

func (d *Folder) read() (records []*record, id string, err error) {
	if d == nil {
		return nil, "", nil
	}
	files, err := d.files()
	if err != nil {
		return nil, "", fault.Causef("read the shared dismissals: %w", err).
			Remedyf("%s must be a folder in the repository, of plain files that you may read.", workspace.DismissedDir)
	}
	h := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(h, "%q %x\n", name, sha256.Sum256(files[name]))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if sum := [sha256.Size]byte(h.Sum(nil)); sum != d.id {
		d.id = sum
		d.records, d.err = decodeAll(files, d.commit)
	}
	return d.records, string(d.id[:]), d.err
}

func decodeAll(files map[string][]byte, commit string) (records []*record, err error) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		r, err := decode(name, commit, files[name])
		if err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, nil
}
