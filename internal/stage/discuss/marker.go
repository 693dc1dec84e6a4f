package discuss

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"io"
	"regexp"
	"slices"
	"sort"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bugbot/bugbot/internal/forge"
	"github.com/bugbot/bugbot/state"
)

const (
	// maxMarker leaves half of the 65,536 characters that GitHub takes for what people read.
	maxMarker   = 32 << 10
	maxUnpacked = 8 << 20
)

type kind string

const (
	threadKind  kind = "thread"
	summaryKind kind = "summary"
)

// A marker is the hidden first line of a post.
type marker struct {
	Kind     kind     `json:"-"`
	Job      string   `json:"job,omitzero"`
	Findings []record `json:"findings,omitempty"` // in a summary, those that have no thread

	Closed     bool `json:"closed,omitzero"`     // none of a thread's findings blocks
	Unresolved bool `json:"unresolved,omitzero"` // and the forge would not resolve it

	Head  string      `json:"head,omitzero"` // that a summary is for
	Spend state.Spend `json:"spend,omitzero"`
}

// markerLine matches only at the very start, where no quoted text can stand.
var markerLine = regexp.MustCompile(`^` + forge.MarkerPrefix + `(thread|summary) ([A-Za-z0-9+/=]*) -->`)

// line returns the marker as text. It does not compress the same on every release, so compare markers by [marker.json].
func (m marker) line() string {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write(m.json()) // a buffer takes everything
	_ = w.Close()
	return forge.MarkerPrefix + string(m.Kind) + " " + base64.StdEncoding.EncodeToString(packed.Bytes()) + " -->"
}

func (m marker) json() []byte {
	data, _ := json.Marshal(m, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // it holds only plain values
	return data
}

// fit shortens the findings until the marker is small enough, and returns how many it had to leave out.
func (m *marker) fit() (lost int) {
	all := m.Findings
	// Each step shortens one more finding from the end. Once all are short, each leaves one out.
	fitsAfter := func(steps int) bool {
		m.Findings = slices.Clone(all[:min(len(all), 2*len(all)-steps)])
		for i := max(0, len(all)-steps); i < len(m.Findings); i++ {
			r := &m.Findings[i]
			r.Description, r.Scenario, r.Suggestion = "", "", ""
		}
		return len(m.line()) <= maxMarker
	}
	if !fitsAfter(0) {
		fitsAfter(sort.Search(2*len(all), fitsAfter))
	}
	return len(all) - len(m.Findings)
}

func readMarker(body string) (m marker, ok bool) {
	parts := markerLine.FindStringSubmatch(body)
	if parts == nil {
		return m, false
	}
	unpacked, err := zlib.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewBufferString(parts[2])))
	if err == nil {
		err = json.UnmarshalRead(io.LimitReader(unpacked, maxUnpacked), &m, jsontext.AllowInvalidUTF8(true))
	}
	m.Kind, m.Findings = kind(parts[1]), slices.DeleteFunc(m.Findings, func(r record) bool { return !r.valid() })
	return m, err == nil && (m.Kind == summaryKind || len(m.Findings) > 0)
}
