package fswatch

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/paths"
)

// operations are the files that git keeps while it waits for a conflict to be resolved.
var operations = [][2]string{
	{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
}

// A Head tells git's changes to a working tree apart from the user's edits. Without git it reports nothing.
type Head struct {
	dir    string // git's folder for this working tree
	read   int64  // how much of the reflog has been seen
	branch string // the content of HEAD
	busy   bool
}

// NewHead returns the head of the working tree at root, as it is now.
func NewHead(root string) *Head {
	h := &Head{dir: filepath.Join(root, ".git")}
	if link := lines(h.dir); len(link) > 0 { // a linked worktree or a submodule
		h.dir = paths.From(root, strings.TrimPrefix(link[0], "gitdir: "))
	}
	h.Check()
	return h
}

// Folders returns the folders to watch.
func (h *Head) Folders() []string { return []string{h.dir, filepath.Join(h.dir, "logs")} }

// Concerns reports whether a change to this path may mean that HEAD moved, or that an operation began or ended.
func (h *Head) Concerns(path string) bool {
	dir, name := filepath.Dir(path), filepath.Base(path)
	return slices.Contains(h.Folders(), dir) &&
		(name == "HEAD" || name == "logs" || slices.ContainsFunc(operations, func(o [2]string) bool { return o[0] == name }))
}

// Check returns the operation under way, such as "rebase", and whether
// git has put other code in the tree since the last call. A commit does not.
func (h *Head) Check() (operation string, moved bool) {
	for _, o := range slices.Backward(operations) {
		if paths.Exists(filepath.Join(h.dir, o[0])) {
			operation = o[1]
		}
	}
	branch := strings.Join(lines(filepath.Join(h.dir, "HEAD")), "")
	entries, logged := h.newEntries()
	moved = h.busy || operation != "" || slices.ContainsFunc(entries, moves) || !logged && branch != h.branch
	h.busy, h.branch = operation != "", branch
	return operation, moved
}

// newEntries returns the whole lines that the reflog has gained, and whether there is a reflog.
func (h *Head) newEntries() (entries []string, logged bool) {
	f, err := os.Open(filepath.Join(h.dir, "logs", "HEAD"))
	if err != nil {
		return nil, false
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, false
	}
	h.read = min(h.read, info.Size()) // git prunes it now and then
	data, _ := io.ReadAll(io.NewSectionReader(f, h.read, info.Size()-h.read))
	for line := range strings.Lines(string(data)) {
		if strings.HasSuffix(line, "\n") {
			h.read += int64(len(line))
			entries = append(entries, line)
		}
	}
	return entries, true
}

// moves reports whether a reflog entry, "OLD NEW WHO WHEN\tWHAT", is of something that changes files.
func moves(entry string) bool {
	head, what, _ := strings.Cut(entry, "\t")
	if ids := strings.Fields(head); strings.HasPrefix(what, "checkout") && len(ids) > 1 {
		return ids[0] != ids[1]
	}
	return !strings.HasPrefix(what, "commit") || strings.HasPrefix(what, "commit (merge)")
}
