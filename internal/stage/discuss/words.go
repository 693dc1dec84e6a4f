package discuss

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/markdown"
	"github.com/bugbot/bugbot/internal/base/redact"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/state"
)

// threadRoom is about how many bytes of its findings' texts a thread shows. Escapes can double them.
const threadRoom = 14 << 10

// quickAction matches what GitLab would run as a command, even in an edit.
var quickAction = regexp.MustCompile(`(?m)^/`)

// A page is Markdown in the making. Outside text must be escaped before it is added.
type page struct{ strings.Builder }

func (p *page) paragraph(format string, args ...any) {
	p.WriteString(strings.TrimSpace(fmt.Sprintf(format, args...)) + "\n\n")
}

func (p *page) fold(title string, content func()) {
	p.paragraph("<details><summary>%s</summary>", title)
	content()
	p.paragraph("</details>")
}

func (p *page) text() string {
	return quickAction.ReplaceAllString(strings.TrimSpace(redact.Text(p.String())), " /")
}

func (p *poster) threadText(findings []*state.Finding, m marker) string {
	var out page
	shown := findings[:min(len(findings), 20)]
	for i, f := range shown {
		if i > 0 {
			out.paragraph("---\n\nThe same edit may mend %s:", markdown.Inline(f.Key()))
		}
		p.finding(&out, f, threadRoom/len(shown))
	}
	if more := len(findings) - len(shown); more > 0 {
		out.paragraph("The summary lists %s of the same kind.", text.Count(more, "further finding"))
	}
	switch {
	case m.Unresolved:
		out.paragraph("<sub>bugbot cannot resolve threads here, so this one is yours to resolve.</sub>")
	case !m.Closed && len(findings) > 1:
		out.paragraph("<sub>No bugs? With write access, reply `/bugbot dismiss REASON` for all of these, or `/bugbot dismiss ID REASON` for one.</sub>")
	case !m.Closed:
		out.paragraph("<sub>No bug? With write access, reply `/bugbot dismiss REASON`.</sub>")
	}
	return out.text()
}

// finding writes all that an author needs of f, in about so many bytes.
func (p *poster) finding(out *page, f *state.Finding, room int) {
	prose := func(s string) string { return markdown.Block(text.Clip(s, min(maxWords, room/8))) }
	title := markdown.Cell(text.Clip(f.Title, room/8))
	if !p.blocks(f) {
		out.paragraph("%s\n\n~~%s~~ (%s)", p.ending(f), title, markdown.Inline(f.ID))
		return
	}
	out.paragraph("**%s: %s** (%s)", f.Priority, title, markdown.Inline(f.ID))
	if said := cmp.Or(f.Scenario, f.Description); said != "" && said != f.Title {
		out.paragraph("%s", prose(said))
	}
	switch {
	case slices.ContainsFunc(f.Decisions, fromReply):
		out.paragraph("It was dismissed, but its lines have changed since. Dismiss it again if the reason still holds.")
	case f.Waits == state.ForPerson:
		out.paragraph("The judges could not decide, so it waits for a person.")
	case f.Waits == state.ForJudge:
		out.paragraph("It waits for a judge to look at the code as it is now.")
	}
	if change := suggestion(f); change != "" {
		out.paragraph("**Suggested change:** %s", prose(change))
	}
	if proof := f.Proof; proof.Reproduced() {
		out.paragraph("**%s.**", markdown.Cell(proof.String()))
		out.fold("The test that bugbot ran", func() {
			out.paragraph("%s", markdown.Fence("diff", text.Clip(proof.Patch, room/2)))
			out.paragraph("%s", markdown.Fence("console", text.Clip("$ "+proof.Command+"\n"+proof.Output, room/8)))
		})
	} else if proof != nil {
		out.paragraph("%s", prose(proof.String()))
	}
}

// ending says in a line why f does not block.
func (p *poster) ending(f *state.Finding) string {
	d := p.View.Tracker.Holding(f)
	why := ""
	if d != nil && d.Reason != "" {
		why = " " + markdown.Cell(text.Clip(d.Reason, 300))
	}
	switch {
	case f.Status == state.Dismissed && d != nil && fromReply(*d):
		return fmt.Sprintf("**Dismissed by %s:**%s (`/bugbot reopen` undoes that)", markdown.Inline(p.authors[d.Source]), why)
	case f.Status == state.Dismissed:
		return "**Dismissed in the base branch:**" + why
	case f.Status == state.Resolved || f.Status == state.Fixed:
		return "**Fixed.**" + why
	case f.Absent || !p.View.Counts(f):
		return "**Its code is no longer part of this change.**"
	case f.Status == state.Refuted:
		return "**Withdrawn.**" + why
	case f.Status == state.Preexisting:
		return "**Not brought in by this change.**" + why
	}
	return "**No longer blocks.**" + why
}
