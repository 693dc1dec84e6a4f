// Package replay records the answers of sessions, and plays them back as an agent.
//
// A recording is a folder with one JSON file a session. Nothing in it depends on the
// wording of a prompt or on the order of sessions: a finder's answer belongs to an
// angle and the text of its files, and any other answer to the findings it is about.
package replay

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/moby/sys/atomicwriter"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/state"
)

// Version is the format of the recordings that this package writes, and the newest that it reads.
const Version = 1

// An Entry is one recorded session.
type Entry struct {
	Version  int               `json:"version"`
	Role     agent.Role        `json:"role"`
	Angle    string            `json:"angle,omitempty"`
	Part     string            `json:"part,omitempty"`
	Files    map[string]string `json:"files,omitempty"` // a digest of each file's text, by path
	Findings []Subject         `json:"findings,omitempty"`
	Answer   json.RawMessage   `json:"answer,omitempty"` // if the reply was a JSON object and nothing else
	Text     string            `json:"text,omitempty"`   // otherwise
	Edits    []Edit            `json:"edits,omitempty"`
	Error    string            `json:"error,omitempty"` // why the session failed; such an entry is not played

	SweepsFirst bool `json:"sweeps_first,omitempty"` // its run judged and fixed before the other angles; the first release did not
}

// A Subject is a finding that a session was asked about.
type Subject struct {
	ID      string   `json:"id"`
	Files   []string `json:"files"`
	Titles  []string `json:"titles"`          // of all its reports, since any of them may come first in another run
	Title   string   `json:"title,omitempty"` // the one that the session was shown
	Changed bool     `json:"changed,omitempty"`
	Fixed   bool     `json:"fixed,omitempty"` // the session was shown a fix
}

// Reply returns the text that the session gave.
func (e Entry) Reply() string { return cmp.Or(string(e.Answer), e.Text) }

func digest(data []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(source.Normalize(data))) }

// Read returns the sessions of a recording, in the order in which they ended.
func Read(dir fs.FS) ([]Entry, error) {
	names, err := fs.Glob(dir, "[0-9]*.json")
	if err != nil || len(names) == 0 {
		return nil, errors.New("it holds no recorded session")
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(number(a), number(b)) })
	entries := make([]Entry, len(names))
	for i, name := range names {
		data, err := fs.ReadFile(dir, name)
		if err == nil {
			err = json.Unmarshal(source.Normalize(data), &entries[i])
		}
		switch e := entries[i]; {
		case e.Version > Version:
			return nil, fmt.Errorf("%s is format version %d, from a newer bugbot", name, e.Version)
		case err != nil:
			return nil, fmt.Errorf("%s is damaged: %w", name, err)
		case e.Version < 1 || e.Role == "":
			return nil, fmt.Errorf("%s is no recorded session", name)
		}
	}
	return entries, nil
}

func number(name string) (n int) {
	_, _ = fmt.Sscanf(strings.TrimLeft(name, "0"), "%d", &n) // a name without one sorts first
	return n
}

// A Recorder writes sessions into a folder. It is safe for concurrent use.
type Recorder struct {
	dir  string
	mu   sync.Mutex
	last int
}

// NewRecorder returns a recorder that adds to what dir holds. A new folder inside the
// repository at root is hidden from git, or the recording would be reviewed as code.
func NewRecorder(dir, root string) (*Recorder, error) {
	entries, _ := os.ReadDir(dir)
	err := os.MkdirAll(dir, 0o755)
	if rel, inside := paths.InTree(root, dir); err == nil && inside && rel != "." && len(entries) == 0 {
		err = os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o644)
	}
	if err != nil {
		return nil, fault.Causef("start the recording: %w", err).Remedyf("Name a folder that you can write to with --record.")
	}
	r := &Recorder{dir: dir}
	for _, e := range entries {
		r.last = max(r.last, number(e.Name()))
	}
	return r, nil
}

// Record saves a session. s is the state after it.
func (r *Recorder) Record(h session.Completed, s *state.State) error {
	e := Entry{Version: Version, Role: h.Task.Role, Angle: h.Task.Angle, Part: h.Task.Part, Error: h.Error, Edits: editsOf(h.Edits), SweepsFirst: true}
	e.Text = text.Scrubbed(h.Text, h.Dir)
	if json.Valid([]byte(e.Text)) && strings.HasPrefix(strings.TrimSpace(e.Text), "{") {
		e.Answer, e.Text = json.RawMessage(e.Text), ""
	}
	if !e.Role.Edits() {
		e.Files = map[string]string{}
		for _, path := range h.Task.Files {
			data, _ := h.Snapshot.Bytes(path) // a deleted file has no text
			e.Files[path] = digest(data)
		}
	}
	for _, asked := range h.Task.Findings {
		subject := Subject{ID: asked.ID, Files: []string{asked.File}, Titles: []string{asked.Title}, Title: asked.Title, Changed: asked.Changed, Fixed: asked.Fix != ""}
		if f := s.Lookup(asked.ID); f != nil && e.Role != agent.Match {
			for _, report := range f.Sightings {
				subject.Files, subject.Titles = append(subject.Files, report.File), append(subject.Titles, report.Title)
			}
		}
		slices.Sort(subject.Files)
		slices.Sort(subject.Titles)
		subject.Files, subject.Titles = slices.Compact(subject.Files), slices.Compact(subject.Titles)
		e.Findings = append(e.Findings, subject)
	}

	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	r.mu.Lock()
	defer r.mu.Unlock()
	r.last++
	name := fmt.Sprintf("%04d-%s.json", r.last, cmp.Or(e.Angle, string(e.Role)))
	if err := cmp.Or(encoder.Encode(e), atomicwriter.WriteFile(filepath.Join(r.dir, name), data.Bytes(), 0o644)); err != nil {
		return fmt.Errorf("record a session: %w", err)
	}
	return nil
}
