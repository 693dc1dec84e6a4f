package shared

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage/verdict/track"
	"github.com/bugbot/bugbot/state"
)

const (
	// version is the format that is written, and the newest that is read.
	version = 1
	header  = "# Written by `bugbot state dismiss --share`. Delete this file to reopen the finding.\n"
)

var (
	findingID   = regexp.MustCompile(`^b[0-9a-f]{6}$`)
	fingerprint = regexp.MustCompile(`^[1-9][0-9]*-[0-9a-f]{16}$`)
)

// A record is the content of one file. It has no date or author, so the same dismissal made twice is the same file.
type record struct {
	Version  int            `yaml:"version"`
	File     words          `yaml:"file"`
	Line     int            `yaml:"line"`
	EndLine  int            `yaml:"end_line"`
	Title    words          `yaml:"title"`
	Reason   words          `yaml:"reason"`
	Severity state.Severity `yaml:"severity"`
	Claims   []claim        `yaml:"claims,omitempty"` // the finding's own first
	Lint     *lint          `yaml:"lint,omitempty"`

	// See track.Anchor.
	Print  string   `yaml:"print"`
	Owner  string   `yaml:"owner,omitempty"`
	Copies []string `yaml:"copies,omitempty,flow"`
	Copy   int      `yaml:"copy,omitempty"`
	Sample string   `yaml:"sample,omitempty"`

	path string
}

type claim struct {
	Title       words `yaml:"title"`
	Description words `yaml:"description,omitempty"`
	Scenario    words `yaml:"scenario,omitempty"`
}

type lint struct {
	Linter  words `yaml:"linter"`
	Rule    words `yaml:"rule,omitempty"`
	Message words `yaml:"message"`
	Column  int   `yaml:"column,omitempty"`
}

// words are outside text.
type words string

// MarshalYAML quotes text of several lines, as not all of it would be read back from a block.
func (w words) MarshalYAML() (any, error) {
	if strings.ContainsFunc(string(w), text.IsUnsafe) {
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: string(w)}, nil
	}
	return string(w), nil
}

func (w words) stored() string { return text.Stored(string(w), "") }

func (r *record) anchor() track.Anchor {
	return track.Anchor{File: string(r.File), Print: r.Print, Owner: r.Owner, Copies: r.Copies, Copy: r.Copy, Sample: r.Sample}
}

// id returns that of the finding that the file is named for, or "".
func (r *record) id() string {
	id, _, _ := strings.Cut(path.Base(r.path), "-")
	return findingID.FindString(id)
}

// encode returns the file's content, and gives it its path.
func (r *record) encode(id string) ([]byte, error) {
	b := bytes.NewBufferString(header)
	e := yaml.NewEncoder(b)
	e.SetIndent(2)
	if err := errors.Join(e.Encode(r), e.Close()); err != nil {
		return nil, err
	}
	if !findingID.MatchString(id) { // a state file may hold any id
		id = "finding"
	}
	sum := sha256.Sum256(b.Bytes())
	r.path = fmt.Sprintf("%s/%s-%x.yaml", workspace.DismissedDir, id, sum[:5])
	return b.Bytes(), nil
}

// decode parses and checks a file. commit is the one that it was read from, if any.
func decode(name, commit string, data []byte) (*record, error) {
	r := &record{path: name}
	err := yaml.Unmarshal(source.Normalize(data), r)
	if err == nil {
		err = r.validate()
	}
	name, where := text.Safe(name), ""
	if commit != "" {
		name, where = fmt.Sprintf("%s (at %.7s)", name, commit), " With --ci, that must be done in the base."
	}
	switch {
	case r.Version > version:
		return nil, fault.Causef("%s is format version %d, from a newer bugbot; this one reads up to version %d", name, r.Version, version).
			Remedyf("Upgrade bugbot.")
	case err != nil:
		return nil, fault.Causef("%s is damaged: %s", name, text.Safe(text.Line(text.Stored(explain(err), "")))).
			Remedyf("Restore it from version control, or delete it and dismiss the finding again.%s", where)
	}
	return r, nil
}

// explain says what is wrong without the names of Go types.
func explain(err error) string {
	if e, ok := errors.AsType[*yaml.TypeError](err); ok {
		if line, _, found := strings.Cut(e.Error(), ": cannot unmarshal"); found {
			return strings.TrimPrefix(line, "yaml: unmarshal errors:") + ": the value is of the wrong kind"
		}
	}
	return strings.TrimPrefix(err.Error(), "yaml: ")
}

func (r *record) validate() error {
	for _, key := range []struct {
		name string
		ok   bool
	}{
		{"version", r.Version > 0},
		{"file", r.File != ""},
		{"reason", strings.TrimSpace(string(r.Reason)) != ""},
		{"severity", slices.Contains([]state.Severity{state.S1, state.S2, state.S3}, r.Severity)},
		{"claims", (len(r.Claims) > 0 || r.Lint != nil) && !slices.ContainsFunc(r.Claims, func(c claim) bool { return c.Title == "" })},
		{"print", fingerprint.MatchString(r.Print)},
		{"owner", r.Owner == "" || fingerprint.MatchString(r.Owner)},
	} {
		if !key.ok {
			return fmt.Errorf("it has no valid %q", key.name)
		}
	}
	return nil
}
