package lsp

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/markdown"
	"github.com/bugbot/bugbot/internal/stage/verdict/order"
	"github.com/bugbot/bugbot/internal/ui/brief"
	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/state"
)

func (p placed) diagnostic() diagnostic {
	d := diagnostic{Range: p.at, Severity: levelInfo, Code: render.Safe(p.ID), Source: "bugbot", Message: render.Safe(p.Title)}
	switch render.Level(p.Finding) {
	case "error":
		d.Severity = levelError
	case "warning":
		d.Severity = levelWarning
	}
	if p.Cell > 0 {
		d.Message = fmt.Sprintf("cell %d: %s", p.Cell, d.Message)
	}
	if p.Proof.Reproduced() && !p.edited {
		d.Message += ". " + render.Safe(p.Proof.String())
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

func (s *server) hover(p params) (any, error) {
	found := s.touching(p.TextDocument.URI, span{p.Position, p.Position})
	if len(found) == 0 {
		return nil, nil
	}
	var parts []string
	for _, f := range found {
		parts = append(parts, describe(f.Finding, s.mates(f.Finding), s.can.markdown))
	}
	contents := object{"kind": "plaintext", "value": strings.Join(parts, "\n")}
	if s.can.markdown {
		contents["kind"] = "markdown"
	}
	return object{"contents": contents, "range": found[0].at}, nil
}

// mates returns the other findings, in any file, that the same edit would mend.
func (s *server) mates(f *state.Finding) (mates []*state.Finding) {
	for _, findings := range s.findings {
		for _, other := range findings {
			if f.Group != "" && other.Group == f.Group && other.ID != f.ID {
				mates = append(mates, other.Finding)
			}
		}
	}
	slices.SortFunc(mates, order.Compare)
	return mates
}

// describe sets out a finding. In Markdown all that comes from the state stands in
// code fences, the one place where no editor makes a link, an image or HTML of it.
func describe(f *state.Finding, mates []*state.Finding, asMarkdown bool) string {
	var b strings.Builder
	section := func(heading string, lines ...string) {
		text := strings.Trim(markdown.Plain(strings.Join(lines, "\n")), "\n")
		if text == "" {
			return
		}
		if !asMarkdown {
			fmt.Fprintf(&b, "%s:\n%s\n\n", heading, text)
			return
		}
		fmt.Fprintf(&b, "**%s**\n%s", heading, markdown.Fence("text", text))
	}
	section("bugbot", f.Title, fmt.Sprintf("%s, %s, %s", f.ID, f.Priority, render.Rating(f)))
	section("Scenario", f.Scenario)
	if f.Proof != nil {
		section("Proof", f.Proof.String(), f.Proof.Command)
	}
	section("Suggested fix", brief.Suggestion(f))
	section("The same edit mends", brief.Names(mates))
	if f.Proof != nil {
		section("The failing lines", f.Proof.Output)
	}
	section("Evidence", f.Snippet)
	for _, part := range brief.Analysis(f) {
		section(part.Label, part.Text)
	}
	var hits []string
	for _, seen := range f.Sightings {
		if seen.Hit && !slices.Contains(hits, seen.Angle) {
			hits = append(hits, seen.Angle)
		}
	}
	section("Hits", strings.Join(hits, ", "))
	return b.String()
}
