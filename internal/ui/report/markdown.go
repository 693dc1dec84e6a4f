package report

import (
	"bytes"
	"fmt"

	"github.com/bugbot/bugbot/internal/base/markdown"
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
		if gate.Pass {
			holds = "yes"
		}
		fmt.Fprintf(&b, "| %s | %s | %s |\n", gate.Name, holds, markdown.Cell(gate.Detail))
	}
	if g.Tests.Output != "" {
		b.WriteString("\n" + markdown.Fence("text", g.Tests.Output))
	}

	fmt.Fprintf(&b, "\n## Findings\n\n%s\n", r.tally())
	if len(r.findings) > 0 {
		b.WriteString("\n| Priority | Id | Where | What | Status |\n|---|---|---|---|---|\n")
	}
	for _, f := range r.findings {
		fmt.Fprintf(&b, "| %s | %s | %s | %s | %s |\n", markdown.Cell(string(f.Priority)), markdown.Cell(f.ID),
			markdown.Inline(f.Key()), markdown.Cell(f.Title), markdown.Cell(string(f.Status)))
	}
	for _, f := range r.findings {
		fmt.Fprintf(&b, "\n### %s\n\n%s\n", markdown.Cell(string(f.Priority)+": "+f.Title), markdown.Inline(f.Key()+" · "+f.ID+" · "+f.rating()))
		if f.Snippet != "" {
			b.WriteString("\n" + markdown.Fence("", f.Snippet))
		}
		for _, s := range f.sections() {
			fmt.Fprintf(&b, "\n**%s:** %s\n", s.Label, markdown.Block(s.Text))
		}
		if pub := f.Publication; pub != nil {
			fmt.Fprintf(&b, "\n**Issue:** %s\n", markdown.Block(render.PublicationStatus(f.Finding)))
			if pub.URL != "" { // as code, since an address in prose is broken up and could not be copied
				b.WriteString("\n" + markdown.Fence("text", pub.URL))
			}
		}
	}
	return b.Bytes(), nil
}
