package report

import (
	"bytes"
	"fmt"
	"html"
	"strings"

	"github.com/bugbot/bugbot/internal/base/markdown"
	"github.com/bugbot/bugbot/internal/stage/verdict/order"
	"github.com/bugbot/bugbot/internal/ui/brief"
	"github.com/bugbot/bugbot/internal/ui/render"
)

func asMarkdown(r *Report) ([]byte, error) {
	var b bytes.Buffer
	g := r.state.Gates
	fmt.Fprintf(&b, "# bugbot report\n\n**%s**: %s\n\n", r.state.Verdict, markdown.Inline(render.VerdictScope(g)))
	if g.Unfinished != "" {
		fmt.Fprintf(&b, "**Stopped:** %s\n\n", markdown.Block(g.Unfinished))
	}
	if origin := r.origin(); origin != "" {
		fmt.Fprintf(&b, "%s\n\n", markdown.Inline(origin))
	}
	b.WriteString("| Gate | Holds | Detail |\n|---|---|---|\n")
	for _, gate := range render.Gates(g) {
		holds := "**no**"
		if gate.Unknown {
			holds = "?"
		} else if gate.Pass {
			holds = "yes"
		}
		fmt.Fprintf(&b, "| %s | %s | %s |\n", gate.Name, holds, markdown.Cell(gate.Words()))
	}
	if g.Tests.Output != "" {
		b.WriteString("\n" + markdown.Fence("text", g.Tests.Output))
	}

	fmt.Fprintf(&b, "\n## Findings\n\n%s\n", r.tally())
	if len(r.findings) > 0 {
		b.WriteString("\n| Priority | Id | Where | What | Status |\n|---|---|---|---|---|\n")
	}
	entries := r.entries()
	for _, members := range entries {
		var priorities, ids, places, titles, statuses []string
		for _, f := range members {
			priorities, ids = append(priorities, markdown.Cell(string(f.Priority))), append(ids, markdown.Cell(f.ID))
			places, titles = append(places, markdown.Inline(brief.Place(f.Finding))), append(titles, markdown.Cell(f.Title))
			statuses = append(statuses, markdown.Cell(string(f.Status)))
		}
		for _, cell := range [][]string{priorities, ids, places, titles, statuses} {
			b.WriteString("| " + strings.Join(cell, "<br>") + " ")
		}
		b.WriteString("|\n")
	}
	for i, members := range entries {
		if i < order.Whole {
			writeEntry(&b, members)
		} else {
			fold(&b, summary(members[0]), func() { writeEntry(&b, members) })
		}
	}
	return b.Bytes(), nil
}

// fold puts what body writes under a summary. That is HTML, in which Markdown's escapes do nothing.
func fold(b *bytes.Buffer, summary string, body func()) {
	fmt.Fprintf(b, "\n<details><summary>%s</summary>\n", html.EscapeString(markdown.Unlinked(render.Safe(summary))))
	body()
	b.WriteString("\n</details>\n")
}

func summary(f finding) string {
	line := fmt.Sprintf("%s: %s (%s, %s)", f.Priority, f.Title, brief.Place(f.Finding), f.ID)
	for _, mate := range f.mates {
		line += ", with " + mate.ID
	}
	return line
}

func writeEntry(b *bytes.Buffer, members []finding) {
	fmt.Fprintf(b, "\n### %s\n", markdown.Cell(string(members[0].Priority)+": "+members[0].Title))
	writeFinding(b, members[0])
	if len(members) > 1 {
		b.WriteString("\n**The same edit mends:**\n")
	}
	for _, f := range members[1:] {
		f.mates = nil
		fold(b, summary(f), func() { writeFinding(b, f) })
	}
}

func writeFinding(b *bytes.Buffer, f finding) {
	prose := func(label, text string) {
		if strings.TrimSpace(text) != "" {
			fmt.Fprintf(b, "\n**%s:** %s\n", label, markdown.Block(text))
		}
	}
	code := func(language, text string) {
		if text != "" {
			b.WriteString("\n" + markdown.Fence(language, text))
		}
	}
	fmt.Fprintf(b, "\n%s\n", markdown.Inline(dotted(brief.Place(f.Finding), f.ID, f.standing(), f.plainRating())))
	prose("Scenario", f.Scenario)
	if p := f.Proof; p != nil {
		prose("Proof", p.String())
		code("sh", p.Command)
		if p.Output != "" {
			fold(b, "The failing lines", func() { code("text", p.Output) })
		}
		if p.Patch != "" {
			fold(b, "The test", func() { code("diff", p.Patch) })
		}
	}
	prose("Suggested fix", brief.Suggestion(f.Finding))
	if pub := f.Publication; pub != nil {
		prose("Issue", render.PublicationStatus(f.Finding))
		code("text", pub.URL) // as code, since an address in prose is broken up and could not be copied
	}
	if analysis := brief.Analysis(f.Finding); len(analysis) > 0 || f.Snippet != "" {
		fold(b, "The code and the analysis", func() {
			code("", f.Snippet)
			for _, part := range analysis {
				prose(part.Label, part.Text)
			}
		})
	}
}
