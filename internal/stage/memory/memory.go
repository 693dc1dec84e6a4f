// Package memory carries what a run has learnt to the next, on a machine that starts with nothing.
//
// It is one file, replaced in one step: a line with the format and a signature, then compressed JSON.
// Besides the state it has what the state refers to and a fresh clone may lack: the proofs' tests,
// and the file versions and listings of commits that a forced push has dropped.
package memory

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/moby/sys/atomicwriter"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/base/userdirs"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/tools/proc"
	"github.com/bugbot/bugbot/state"
)

const (
	keyVariable = "BUGBOT_MEMORY_KEY"
	format      = "bugbot memory 1"
	extension   = ".memory"
	keptFor     = 30 * 24 * time.Hour
)

// A Memory is that of one subject, such as a pull request.
type Memory struct {
	repo          *workspace.Repo
	patches       *patch.Store
	file, subject string
}

type content struct {
	State   json.RawMessage   `json:"state"`
	Objects map[string][]byte `json:"objects"` // by id
	Tests   []patch.Fix       `json:"tests"`
}

// Open returns the memory of a subject in a folder, which it makes if need be.
func Open(dir, subject string, repo *workspace.Repo, patches *patch.Store) (*Memory, error) {
	proc.Withhold(keyVariable)
	_, written := paths.Inside(repo.Root, dir)
	if _, linked := paths.Inside(repo.Root, paths.Resolve(dir)); written || linked {
		return nil, fault.Causef("the memory at %s is inside the repository, where a change could bring its own", dir).
			Remedyf("Give --memory a folder outside it.")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fault.Causef("make the folder for --memory: %w", err).Remedyf("Name a folder that you can write to.")
	}
	return &Memory{repo, patches, filepath.Join(dir, fmt.Sprintf("%.8x", sha256.Sum256([]byte(subject)))+extension), subject}, nil
}

// OwnFolder returns where memories are kept if the user names no folder. It forgets those that have long been idle.
func OwnFolder() (string, error) {
	dir, err := userdirs.State("requests")
	for _, name := range paths.Glob(dir, "*"+extension) {
		if info, err := os.Stat(name); err == nil && time.Since(info.ModTime()) > keptFor {
			_ = os.Remove(name) // the next run tries again
		}
	}
	return dir, err
}

// header signs the subject too, so that one request's memory is of no use to another. With no key it is a checksum.
func (m *Memory) header(packed []byte) []byte {
	mac := hmac.New(sha256.New, []byte(os.Getenv(keyVariable)))
	fmt.Fprintf(mac, "%s %q\n%s", format, m.subject, packed)
	return fmt.Appendf(nil, "%s %x", format, mac.Sum(nil))
}

// Load returns the state that was saved, or nil if there is none. After an error, nothing of the memory has been believed.
func (m *Memory) Load() (*state.State, error) {
	data, err := os.ReadFile(m.file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	header, packed, _ := bytes.Cut(data, []byte("\n"))
	if !hmac.Equal(header, m.header(packed)) {
		return nil, fmt.Errorf("%s is damaged, or its signature does not fit %s", m.file, keyVariable)
	}
	var c content
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		err = json.NewDecoder(unpacked).Decode(&c)
	}
	for id, object := range c.Objects {
		err = cmp.Or(err, m.repo.Import(id, object))
	}
	for _, test := range c.Tests {
		_, unsaved := m.patches.Save(test)
		err = cmp.Or(err, unsaved)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", m.file, err)
	}
	return state.Decode(m.file, c.State)
}

// Save replaces the memory. The files of base are left to git.
func (m *Memory) Save(s *state.State, base *workspace.Snapshot) (err error) {
	c := content{Objects: map[string][]byte{}}
	if c.State, err = s.Encode(); err != nil {
		return err
	}
	wanted := objectsOf(s)
	for _, f := range base.Files {
		delete(wanted, f.Version)
	}
	for id := range wanted {
		if object := m.repo.Export(id); object != nil {
			c.Objects[id] = object
		}
	}
	for _, f := range s.Findings {
		if f.Proof != nil {
			if test, err := m.patches.Load(f.Proof.Saved); err == nil {
				c.Tests = append(c.Tests, test)
			}
		}
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if err := cmp.Or(json.NewEncoder(packer).Encode(c), packer.Close()); err != nil {
		return err
	}
	return atomicwriter.WriteFile(m.file, fmt.Appendf(nil, "%s\n%s", m.header(packed.Bytes()), packed.Bytes()), 0o644)
}

// objectsOf returns the ids of the file versions and trees that a later run may compare with.
func objectsOf(s *state.State) map[string]bool {
	ids := map[string]bool{s.LastReviewed: true}
	for _, tree := range s.Trees {
		ids[tree] = true
	}
	for _, reviews := range s.Coverage {
		for _, r := range reviews {
			ids[r.Version] = true
		}
	}
	for _, f := range s.Findings {
		ids[f.Tree], ids[f.Version] = true, true
		for _, m := range f.Code {
			ids[m.Version] = true
		}
		for _, d := range f.Decisions {
			ids[d.Tree], ids[d.Version] = true, true
		}
	}
	return ids
}
