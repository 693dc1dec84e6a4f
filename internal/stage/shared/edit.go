package shared

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage/merge"
	"github.com/bugbot/bugbot/internal/stage/verdict/track"
	"github.com/bugbot/bugbot/state"
)

// maxClaims keeps a file small. A claim that is left out needs a match session.
const maxClaims = 30

// Add dismisses f by a file, and returns its path, or "" if f has no lines for a file to rest on.
// The file takes the place of a dismissal that only the state has, so that deleting it reopens f for everyone.
func (d *Folder) Add(m *merge.Merger, s *state.State, f *state.Finding, reason string) (string, error) {
	trim(m.Tracker, s, f)
	a := m.Tracker.Anchor(f)
	if a.Print == "" {
		return "", nil
	}
	r := &record{
		Version: version, File: words(f.File), Line: f.Line, EndLine: track.Lines(f).End, Title: masked(f.Title),
		Reason: masked(strings.TrimSpace(reason)), Severity: f.Severity, Lint: lintOf(f),
		Print: a.Print, Owner: a.Owner, Copies: a.Copies, Copy: a.Copy, Sample: a.Sample,
	}
	if !f.LintOnly() {
		claims := append([]state.Sighting{{Title: f.Title, Description: f.Description, Scenario: f.Scenario}}, m.OtherClaims(f)...)
		for _, c := range claims[:min(len(claims), maxClaims)] {
			r.Claims = append(r.Claims, claim{masked(c.Title), masked(c.Description), masked(c.Scenario)})
		}
	}
	if err := d.write(r, f.ID); err != nil {
		return "", fault.Causef("share the dismissal of %s: %w", f.ID, err).
			Remedyf("See that you can write to %s, or leave out --share.", workspace.DismissedDir)
	}
	for i, old := range f.Decisions {
		if old.Call == state.CallDismissed && old.Source == "" {
			f.Decisions[i].Overruled = true
		}
	}
	if !slices.ContainsFunc(f.Decisions, r.mirroredBy) {
		r.dismiss(m.Tracker, f)
	}
	return r.path, nil
}

func masked(s string) words { return words(words(s).stored()) }

func lintOf(f *state.Finding) *lint {
	if f.Lint == nil {
		return nil
	}
	return &lint{words(f.Lint.Linter), words(f.Lint.Rule), masked(f.Lint.Message), f.Lint.Column}
}

func (r *record) mirroredBy(d state.Decision) bool { return d.Source == r.path }

// write puts a file in place in one step, as a run may be reading the folder.
func (d *Folder) write(r *record, id string) error {
	data, err := r.encode(id)
	if err == nil {
		err = r.validate()
	}
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(d.repo.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(workspace.DismissedDir, 0o755); err != nil {
		return err
	}
	temporary := workspace.DismissedDir + "/.tmp-" + path.Base(r.path) + "0" // a name that is in no snapshot
	_ = root.Remove(temporary)                                               // it could be a link
	defer root.Remove(temporary)                                             //nolint:errcheck // it is gone if all went well
	if err := root.WriteFile(temporary, data, 0o644); err != nil {
		return err
	}
	return root.Rename(temporary, r.path)
}

// Has reports whether a file dismisses f, or did until its lines changed.
func Has(f *state.Finding) bool { return slices.ContainsFunc(f.Decisions, fromFolder) }

// Remove deletes every file that dismisses f, and returns their paths.
func (d *Folder) Remove(k *track.Tracker, s *state.State, f *state.Finding) (deleted []string, err error) {
	root, err := os.OpenRoot(d.repo.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, r := range d.current() {
		if at, ok := k.Locate(r.anchor()); !slices.ContainsFunc(f.Decisions, r.mirroredBy) && (!ok || !r.names(k, f, at)) {
			continue
		}
		if err := root.Remove(r.path); err == nil {
			deleted = append(deleted, r.path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return deleted, fault.Causef("reopen %s: %w", f.ID, err).Remedyf("Delete that file yourself.")
		}
	}
	f.Decisions = slices.DeleteFunc(f.Decisions, fromFolder)
	f.Doubts = slices.DeleteFunc(f.Doubts, func(id string) bool { // or a match session could close it again
		other := s.Lookup(id)
		return other != nil && Has(other)
	})
	return deleted, nil
}
