package publish

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/answer"
	"github.com/bugbot/bugbot/internal/agent/prompt"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/judge"
	"github.com/bugbot/bugbot/state"
)

// The most that one session is given of the history.
const (
	batchIssues = 100
	batchBytes  = 120 << 10
)

// A batch is the issues of one session. No two of its parts are of one issue.
type batch struct {
	entries []*entry
	parts   []agent.Issue
	bytes   int
}

// A tally is what has been said of one finding and the parts of one issue.
type tally struct {
	parts  int
	unsure bool
}

type pair struct {
	*candidate
	*entry
}

// batches returns the issues that any of the candidates has yet to be compared with.
func (p *publisher) batches(group []*candidate) (batches []*batch) {
	var b *batch
	for _, e := range p.entries {
		if !slices.ContainsFunc(group, func(c *candidate) bool { return !c.covers(e) }) {
			continue
		}
		for i, part := range e.parts {
			size := len(part.Title) + len(part.Text)
			if b == nil || i > 0 || len(b.parts) == batchIssues || b.bytes+size > batchBytes {
				b = &batch{}
				batches = append(batches, b)
			}
			b.entries, b.parts, b.bytes = append(b.entries, e), append(b.parts, part), b.bytes+size
		}
	}
	return batches
}

// compare leaves each of the group either done or compared with the whole history.
//
// It goes in waves, oldest issues first: a duplicate drops out early, and a
// failure leaves few comparisons that must be stored one by one.
func (p *publisher) compare(ctx context.Context, group []*candidate) error {
	group = p.withoutUnsure(group)
	batches, tallies := p.batches(group), map[pair]tally{}
	if len(batches) > 0 {
		p.Pool.Observer.Notice(fmt.Sprintf("comparing %s with the issues: %s", text.Count(len(group), "finding"), text.Count(len(batches), "session")))
	}
	for wave := range slices.Chunk(batches, p.Pool.Jobs) {
		var jobs []session.Job
		for _, b := range wave {
			due := slices.DeleteFunc(slices.Clone(group), func(c *candidate) bool {
				return !slices.ContainsFunc(b.entries, func(e *entry) bool { return !c.covers(e) })
			})
			if len(due) > 0 {
				jobs = append(jobs, p.job(b, due, tallies))
			}
		}
		err := cmp.Or(p.Pool.Start(ctx, jobs...)()...)
		if session.IsFailure(err) {
			return fault.Causef("a comparison with the issues failed twice: %w", err).
				Remedyf("Nothing is filed without it. Run again to go on from here.")
		} else if err != nil {
			return err
		}
		group = p.withoutUnsure(group)
	}
	return nil
}

// withoutUnsure returns those of the group that are not done. It blocks one that may
// duplicate an issue, until that issue changes or a person rules.
func (p *publisher) withoutUnsure(group []*candidate) []*candidate {
	for _, c := range open(group) {
		for _, number := range c.Publication.Compared.Unsure {
			i := slices.IndexFunc(p.entries, func(e *entry) bool { return e.Number == number })
			if i < 0 || c.covers(p.entries[i]) {
				c.block(state.PublicationPending, fmt.Sprintf("the model is unsure whether it duplicates %s/issues/%d\n"+
					"Look, then run `bugbot publish --settle %s --as pending`, or `--as duplicate --url URL`.", p.repo.URL, number, c.ID))
			}
		}
	}
	return open(group)
}

func (p *publisher) job(b *batch, due []*candidate, tallies map[pair]tally) session.Job {
	var claims []agent.Finding
	var ids []string
	for _, c := range due {
		claim := judge.Claim(c.Finding)
		claim.Severity = ""
		claims, ids = append(claims, claim), append(ids, c.ID)
	}
	var numbers []int
	for _, e := range b.entries {
		numbers = append(numbers, e.Number)
	}
	return session.Job{
		Role: agent.Duplicate, Subject: text.Count(len(numbers), "issue"), Snapshot: p.Tracker.Tree.Snapshot,
		Ask: func() (agent.Task, string, error) {
			text, err := prompt.Comparison{Claims: claims, Issues: b.parts}.Text()
			return agent.Task{Triggers: []string{}, Files: []string{}, Findings: claims, Issues: b.parts, Schema: answer.DuplicateSchema()}, text, err
		},
		Read: func(a session.Answer) (session.Reading, error) {
			rulings, err := answer.ParseDuplicates(a.Text, numbers, ids)
			found := 0
			return session.Reading{
				Credit: func(s *state.State) { // runs under the store's lock, so one session at a time
					for _, c := range open(due) {
						c.applyRulings(b, rulings, a.Dir, tallies)
						if c.done {
							found++
						} else {
							p.compact(c)
						}
						c.store(s)
					}
				},
				Summary: func() string { return text.Count(found, "duplicate") },
			}, err
		},
	}
}

// applyRulings applies the rulings on a batch. An issue counts as compared once all its parts are.
func (c *candidate) applyRulings(b *batch, rulings map[int]answer.Likeness, dir string, tallies map[pair]tally) {
	compared := &c.Publication.Compared
	for _, e := range b.entries {
		ruling := rulings[e.Number]
		if c.covers(e) {
			continue // it is in the batch for another finding's sake, and a person may have ruled on it
		}
		unsure := slices.Contains(ruling.Unsure, c.ID)
		if slices.Contains(ruling.Same, c.ID) && !unsure {
			c.link(state.PublicationDuplicate, e.URL, text.Line(text.Stored(ruling.Reason, dir)))
			return
		}
		t := tallies[pair{c, e}]
		t.parts, t.unsure = t.parts+1, t.unsure || unsure
		if t.parts < len(e.parts) {
			tallies[pair{c, e}] = t
			continue
		}
		compared.Also = append(compared.Also, e.mark)
		compared.Unsure = slices.DeleteFunc(compared.Unsure, func(n int) bool { return n == e.Number })
		if t.unsure {
			compared.Unsure = append(compared.Unsure, e.Number)
		}
	}
}
