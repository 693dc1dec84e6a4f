package publish

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/forge/github"
	"github.com/bugbot/bugbot/state"
)

// An entry is an issue, ready to be compared.
type entry struct {
	*github.Issue
	changed time.Time
	mark    string        // its number and a fingerprint of what a session is shown
	parts   []agent.Issue // each small enough for one session
}

func fingerprint(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return fmt.Sprintf("%x", sum[:6])
}

func newEntry(issue *github.Issue) *entry {
	var b strings.Builder
	b.WriteString(issue.Body)
	for i, id := range slices.Sorted(maps.Keys(issue.Comments)) {
		fmt.Fprintf(&b, "\n\n[Comment %d]\n%s", i+1, issue.Comments[id].Body)
	}
	text := b.String()
	e := &entry{Issue: issue, changed: issue.Changed(), mark: fmt.Sprintf("%d:%s", issue.Number, fingerprint(issue.Title, text))}
	texts := split(text)
	for i, text := range texts {
		part := agent.Issue{Number: issue.Number, State: issue.State, Title: issue.Title, Text: text}
		if len(texts) > 1 {
			part.Part = fmt.Sprintf("part %d of %d", i+1, len(texts))
		}
		e.parts = append(e.parts, part)
	}
	return e
}

// split cuts text into parts of at most batchBytes, which overlap so that no sentence is seen only in halves.
func split(text string) (parts []string) {
	const overlap = 2 << 10
	start := func(i int) int {
		for !utf8.RuneStart(text[i]) {
			i--
		}
		return i
	}
	for len(text) > batchBytes {
		parts = append(parts, text[:start(batchBytes)])
		text = text[start(batchBytes-overlap):]
	}
	return append(parts, text)
}

// refresh brings the history up to date, and looks in it for the posts of some candidates.
func (p *publisher) refresh(ctx context.Context, some []*candidate) error {
	if err := p.GitHub.Refresh(ctx, p.history); err != nil {
		return err
	}
	p.index()
	for _, c := range some {
		p.recognise(c)
	}
	return nil
}

func (p *publisher) index() {
	p.entries = nil
	for _, issue := range p.history.Sorted() {
		p.entries = append(p.entries, newEntry(issue))
	}
}

// recognise links a candidate to its issue if its post has arrived, and marks one that was cut off as uncertain.
func (p *publisher) recognise(c *candidate) {
	pub := c.Publication
	if pub.Status == state.PublicationSubmitted {
		return
	}
	var first *entry // a later one quotes it
	for _, id := range pub.Requests {
		for _, e := range p.entries {
			if strings.Contains(e.Body, marker(id)) && (first == nil || e.Number < first.Number) {
				first = e
			}
		}
	}
	switch {
	case first != nil:
		c.link(state.PublicationSubmitted, first.URL, "an earlier post had arrived")
	case pub.Status == state.PublicationPosting:
		c.unknown("a run was cut off while it posted")
	case pub.Status == state.PublicationUncertain:
		c.outcome.Blocked = true
	}
}

// covers reports whether c has been compared with an issue as it is now.
func (c *candidate) covers(e *entry) bool {
	compared := &c.Publication.Compared
	return e.changed.Before(compared.Before) || slices.Contains(compared.Also, e.mark)
}

// compact moves c's watermark up to the first issue that it has not been compared with,
// or to where the history may lack one, and keeps marks only for issues past that.
func (p *publisher) compact(c *candidate) {
	before, also := p.history.Whole, []string(nil)
	if i := slices.IndexFunc(p.entries, func(e *entry) bool { return !c.covers(e) }); i >= 0 && p.entries[i].changed.Before(before) {
		before = p.entries[i].changed
	}
	for _, e := range p.entries {
		if !e.changed.Before(before) && c.covers(e) {
			also = append(also, e.mark)
		}
	}
	c.Publication.Compared.Before, c.Publication.Compared.Also = before.UTC(), also
}
