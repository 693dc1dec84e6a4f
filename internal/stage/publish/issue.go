package publish

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/markdown"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/state"
)

// maxTitle leaves room, within GitHub's 256 characters, for the mark of a cut.
const maxTitle = 250

func marker(request string) string { return "<!-- bugbot request " + request + " -->" }

// issue returns the title and the body for a candidate, without the marker.
func (p *publisher) issue(c *candidate) (title, body string) {
	clean := func(s string) string { return text.Stored(p.GitHub.Mask(s), p.Pool.Repo.Root) }
	var b strings.Builder
	section := func(heading, text string) {
		if block := markdown.Block(clean(text)); block != "" {
			fmt.Fprintf(&b, "\n## %s\n\n%s\n", heading, block)
		}
	}
	fence := func(text string) { b.WriteString("\n" + markdown.Fence("", clean(text))) }

	fmt.Fprintf(&b, "> A language model found this bug and wrote this report, by way of bugbot. It was confirmed by %s, and filed automatically.\n", confirmer(c.ruling))
	section("Root cause", c.Description)
	section("Reproduction, with actual and expected behaviour", c.Scenario)
	fmt.Fprintf(&b, "\n## Evidence\n\n%s\n", permalink(p.repo.URL, c.Publication.Commit, c.place.File, c.place.Range))
	if c.Snippet != "" {
		fence(c.Snippet)
	}
	if run := failingRun(c.Attempts); run != nil && c.ruling.By == state.ByProof {
		b.WriteString("\nA test that a model wrote for it fails:\n")
		fence("$ " + run.Command + "\n" + run.Output)
	}
	section("Why it was confirmed", c.ruling.Reason)
	section("Suggested fix", c.ruling.Suggestion)
	fmt.Fprintf(&b, "\nSeverity %s, priority %s, finding %s.\n", markdown.Inline(string(c.Severity)), markdown.Inline(string(c.Priority)), markdown.Inline(c.ID))
	return text.Clip(markdown.Unlinked(markdown.Plain(text.Line(clean(c.Title)))), maxTitle), b.String()
}

func confirmer(d *state.Decision) string {
	switch d.By {
	case state.ByProof:
		return "a failing test"
	case state.ByVote:
		return fmt.Sprintf("%d of %d model votes", d.For, d.For+d.Against)
	}
	return "a model that acted as referee"
}

// failingRun returns the latest run in which a regression test showed the bug, or nil.
func failingRun(attempts []state.Attempt) *state.ProofRun {
	for _, a := range slices.Backward(attempts) {
		if len(a.Runs) > 0 && !a.Replay && a.Runs[0].Step == "before" && a.Runs[0].Result == "FAIL" {
			return &a.Runs[0]
		}
	}
	return nil
}

func permalink(repo, commit, file string, lines source.Range) string {
	link := repo + "/blob/" + commit
	for part := range strings.SplitSeq(file, "/") {
		link += "/" + strings.ReplaceAll(url.QueryEscape(part), "+", "%20")
	}
	link += fmt.Sprintf("#L%d", lines.Start)
	if lines.End > lines.Start {
		link += fmt.Sprintf("-L%d", lines.End)
	}
	return link
}
