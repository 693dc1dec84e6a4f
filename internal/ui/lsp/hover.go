package lsp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/markdown"
	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/state"
)

func (s *server) hover(p params) (any, error) {
	found := s.touching(p.TextDocument.URI, span{p.Position, p.Position})
	if len(found) == 0 {
		return nil, nil
	}
	var parts []string
	for _, f := range found {
		parts = append(parts, describe(f.Finding, s.can.markdown))
	}
	contents := object{"kind": "plaintext", "value": strings.Join(parts, "\n")}
	if s.can.markdown {
		contents["kind"] = "markdown"
	}
	return object{"contents": contents, "range": found[0].at}, nil
}

// describe sets out a finding. In Markdown all that comes from the state stands in
// code fences, the one place where no editor makes a link, an image or HTML of it.
func describe(f *state.Finding, asMarkdown bool) string {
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
	head := []string{f.Title, fmt.Sprintf("%s, %s, %s", f.ID, f.Priority, render.Rating(f))}
	if f.Description != f.Title {
		head = append(head, f.Description)
	}
	section("bugbot", head...)
	section("Scenario", f.Scenario)
	section("Evidence", f.Snippet)
	if d := f.Ruling(); d != nil {
		section("Verdict", string(d.By)+": "+render.Decision(*d))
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
