package lsp

import (
	"maps"
	"slices"

	"github.com/bugbot/bugbot/internal/ui/render"
)

func (p placed) diagnostic() diagnostic {
	d := diagnostic{Range: p.at, Severity: levelInfo, Code: render.Safe(p.ID), Source: "bugbot", Message: render.Safe(p.Title)}
	switch render.Level(p.Finding) {
	case "error":
		d.Severity = levelError
	case "warning":
		d.Severity = levelWarning
	}
	if p.edited {
		d.Message += " (code changed)"
	} else if standing := render.Standing(p.Finding); standing != "" {
		d.Message += " (" + render.Safe(standing) + ")"
	}
	return d
}

// publish sends the diagnostics that differ from what the editor has: those of one file, or for "" of all.
// For the URI in the parameter again they are always sent, as an editor moves or drops them when a document changes.
func (s *server) publish(only, again string) {
	want := map[string][]diagnostic{}
	add := func(uri, name string, d *document) {
		for _, p := range place(s.findings[name], d, s.can.encoding) {
			want[uri] = append(want[uri], p.diagnostic())
		}
	}
	open := map[string]bool{}
	for uri, d := range s.docs {
		open[d.name] = true
		if only == "" || d.name == only {
			add(uri, d.name, d)
		}
	}
	for name := range s.findings {
		if !open[name] && (only == "" || name == only) {
			add(s.folder.uri(name), name, nil)
		}
	}
	// What is withdrawn goes first, since the editor may take two spellings of a URI for one.
	for uri, old := range s.shown {
		if want[uri] == nil && (only == "" || old.name == only) {
			delete(s.shown, uri)
			s.send(uri, []diagnostic{})
		}
	}
	for _, uri := range slices.Sorted(maps.Keys(want)) {
		if uri == again || !slices.Equal(want[uri], s.shown[uri].diagnostics) {
			s.shown[uri] = shown{s.folder.name(uri), want[uri]}
			s.send(uri, want[uri])
		}
	}
}

// shown is what the editor was last told of a file.
type shown struct {
	name        string
	diagnostics []diagnostic
}

func (s *server) send(uri string, diagnostics []diagnostic) {
	p := object{"uri": uri, "diagnostics": diagnostics}
	if d := s.docs[uri]; d != nil {
		p["version"] = d.version
	}
	s.notify("textDocument/publishDiagnostics", p)
}
