package state

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/text"
)

// MaxSize is the size in bytes of the largest state file that is read or written.
const MaxSize = 256 << 20

const startAfresh = "Restore it from version control or a backup, or start afresh with `bugbot state reset`."

var conflictMarker = regexp.MustCompile(`(?m)^(<{7}|>{7})( |$)`)

// Load reads a state file. A missing file is an empty state.
// It takes no lock, since a save replaces the whole file at once.
func Load(path string) (*State, error) {
	data, err := read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return New(), nil
	}
	if err != nil {
		return nil, err
	}
	return Decode(path, data)
}

func read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("read the state: %w", err)
	case !info.Mode().IsRegular():
		return nil, fault.Causef("%s is not a file", path).Remedyf("Name a file with --state.")
	case info.Size() > MaxSize:
		return nil, tooLarge(path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the state: %w", err)
	}
	return data, nil
}

func tooLarge(name string) error {
	return fault.Causef("%s is over the limit of %d MiB for a state file", name, MaxSize>>20).
		Remedyf("Give each part of the repository a state of its own, with a PATH and --state.")
}

// Decode parses and checks the content of a state file. Errors call it name.
func Decode(name string, data []byte) (*State, error) {
	if len(data) > MaxSize {
		return nil, tooLarge(name)
	}
	data = text.Decode(data)
	s := &State{}
	err := json.Unmarshal(data, s)
	if err == nil {
		err = s.validate()
	}
	if err == nil && s.Version <= Version {
		s.index()
		s.Gates.addKinds()
		return s, nil
	}
	switch version := gjson.GetBytes(data, "version").Int(); {
	case conflictMarker.Match(data):
		return nil, fault.Causef("%s has a merge conflict", name).
			Remedyf("Keep one side, with `git checkout --ours`. To bring in the other, save it outside the tree and run `bugbot state merge FILE`.")
	case version > Version:
		return nil, fault.Causef("%s is format version %d, from a newer bugbot; this one reads up to version %d", name, version, Version).
			Remedyf("Upgrade bugbot, or use another file with --state.")
	case len(bytes.TrimSpace(data)) == 0:
		return nil, fault.Causef("%s is damaged: it is empty", name).Remedyf(startAfresh)
	}
	return nil, fault.Causef("%s is damaged: %s", name, explain(err, data)).Remedyf(startAfresh)
}

// addKinds types what the first release stored only in words, which are therefore fixed here.
func (g *Gates) addKinds() {
	if g.ScopeKind != "" {
		return
	}
	if g.Scope == "everything" {
		g.ScopeKind = ScopeEverything
	}
	if g.Unfinished == "a run is under way, or was cut off" {
		g.Stop = StopUnderWay
	}
}

// explain says where a file stops making sense, without the names of Go types.
func explain(err error, data []byte) string {
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n")) }
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Sprintf("line %d: %v", line(e.ByteOffset), e.Err)
	}
	if e, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Sprintf("line %d: the value at %q is of the wrong kind", line(e.ByteOffset), e.JSONPointer)
	}
	return err.Error()
}

func (s *State) validate() error {
	if s.Version < 1 {
		return errors.New(`it has no "version"`)
	}
	if s.Findings == nil {
		return errors.New(`it has no "findings"`)
	}
	ids := make(map[string]bool, len(s.Findings))
	for key, f := range s.Findings {
		switch {
		case f == nil || f.ID == "" || f.File == "":
			return fmt.Errorf("finding %q lacks an id or a file", key)
		case f.Line < 0 || f.EndLine < 0:
			return fmt.Errorf("finding %q has a negative line number", key)
		case ids[f.ID]:
			return fmt.Errorf("two findings have the id %q", f.ID)
		case !slices.Contains(Statuses(), f.Status):
			return fmt.Errorf("finding %q has the unknown status %q", key, f.Status)
		case !slices.Contains(severities, f.Severity) || !slices.Contains(confidences, f.Confidence):
			return fmt.Errorf("finding %q has the unknown rating %q, %q", key, f.Severity, f.Confidence)
		}
		for _, d := range f.Decisions {
			if d.Sightings < 0 || d.Sightings > len(f.Sightings) {
				return fmt.Errorf("finding %q has a decision on sightings that it lacks", key)
			}
		}
		ids[f.ID] = true
	}
	for path, reviews := range s.Coverage {
		if slices.Contains(reviews, nil) {
			return fmt.Errorf("the coverage of %q holds a null", path)
		}
	}
	if slices.Contains(s.Tests, nil) {
		return errors.New(`"tests" holds a null`)
	}
	return nil
}

// Encode returns the state as it is saved: indented, in a stable order.
func (s *State) Encode() ([]byte, error) {
	data, err := marshal(s)
	if err != nil {
		return nil, err
	}
	return indent(data), nil
}

func marshal(v any) ([]byte, error) {
	data, err := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, fmt.Errorf("encode the state: %w", err)
	}
	return data, nil
}

// indent keeps short objects and lists on one line, as the coverage would otherwise be most of the file.
func indent(data []byte) []byte {
	return pretty.PrettyOptions(data, &pretty.Options{Width: 400, Indent: "  "})
}
