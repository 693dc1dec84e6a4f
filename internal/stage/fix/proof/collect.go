package proof

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/repo/filekind"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/workspace"
)

var doers = map[agent.Role]string{agent.Prove: "the prover", agent.Fix: "the fixer"}

// collect returns how a session's copy differs from the snapshot with a patch. What
// it finds on disk is the only account that counts, whatever the session says it did.
func (e *Env) collect(role agent.Role, draft *workspace.Copy, over patch.Patch) (patch.Patch, error) {
	edits, err := draft.Edits()
	if err != nil {
		return nil, blocked("%s left its copy unreadable: %v", doers[role], err)
	}
	names := over.Paths()
	for _, edit := range edits {
		_, ours := over.Lookup(edit.Path)
		_, known := e.Snapshot.File(edit.Path)
		if edit.Link || !ours && e.throughLink(edit.Path) {
			return nil, blocked("%s made, changed or wrote through a symbolic link at %s", doers[role], edit.Path)
		}
		if known || !edit.Deleted && !edit.Mode.IsDir() {
			names = append(names, edit.Path)
		}
	}
	slices.Sort(names)

	var changes patch.Patch
	for _, name := range slices.Compact(names) {
		f := patch.File{Path: name}
		if _, ours := over.Lookup(name); !ours && e.offLimits(name) {
			return nil, blocked("%s changed %s, which no session may change", doers[role], name)
		}
		f.Old, err = e.Reader(over)(name)
		if err == nil {
			f.New, f.Executable, err = readFile(filepath.Join(draft.Dir, filepath.FromSlash(name)))
		}
		if err != nil {
			return nil, blocked("%s changed %s, which cannot go into a patch: %v", doers[role], name, err)
		}
		if f.Old.Exists && f.New.Exists {
			if f.New.Data, err = patch.KeepBytes(f.Old.Data, f.New.Data); err != nil {
				return nil, blocked("%s damaged %s: %v", doers[role], name, err)
			}
		}
		if old, _ := e.Snapshot.File(name); f.Old.Exists {
			f.Executable = old.Mode()&0o100 != 0
		}
		if !f.Old.Equal(f.New) {
			changes = append(changes, f)
		}
	}
	return changes, nil
}

// throughLink reports whether a path is, or lies behind, a symbolic link of the user's tree.
func (e *Env) throughLink(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if f, ok := e.Snapshot.File(name); ok && f.Mode() == fs.ModeSymlink {
			return true
		}
	}
	return false
}

// offLimits reports whether a file decides what bugbot, git or an agent does, is a secret, or belongs to another repository or to a dependency.
func (e *Env) offLimits(name string) bool {
	f, _ := e.Snapshot.File(name)
	return filekind.IsAgentSetting(name) || filekind.IsSecret(name) || f.Reason == filekind.Secret || f.Reason == workspace.Submodule ||
		e.Repo.Own(name) || e.linked(name) || slices.ContainsFunc(strings.Split(strings.ToLower(name), "/"), func(part string) bool {
		return slices.Contains([]string{".git", ".gitignore", ".gitattributes", ".gitmodules", "bugbot.md", "bugbot-state.json", "node_modules", "site-packages"}, part)
	})
}

// linked reports whether a file lies where the scratch copy has a link to the user's tree.
func (e *Env) linked(name string) bool {
	return slices.ContainsFunc(e.Settings.Link, func(link string) bool {
		link = path.Clean(link)
		return paths.Under(name, link) && !slices.ContainsFunc(e.Snapshot.Files, func(f workspace.File) bool { return paths.Under(f.Path, link) })
	})
}

func readFile(name string) (c patch.Content, executable bool, err error) {
	info, err := os.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return c, false, nil
	case err != nil:
		return c, false, errors.New("it cannot be read")
	case !info.Mode().IsRegular():
		return c, false, errors.New("it is no longer a plain file")
	case info.Size() > workspace.MaxSource:
		return c, false, errors.New("it is over the limit for a source file")
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return c, false, errors.New("it cannot be read")
	}
	return patch.Content{Exists: true, Data: data}, info.Mode()&0o100 != 0, nil
}
