package discuss

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/forge"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/internal/stage/verdict/order"
	"github.com/bugbot/bugbot/state"
)

// An Outcome is how a review ended.
type Outcome struct {
	View       *scope.View
	State      *state.State // synced, and with its gates
	Passed     bool
	Spend      state.Spend // of this run
	MaxThreads int         // that may be opened
	DryRun     bool
}

// An Action is a kind of write.
type Action string

// The actions.
const (
	OpenedThread   Action = "opened-thread"
	EditedThread   Action = "edited-thread"
	ResolvedThread Action = "resolved-thread"
	ReopenedThread Action = "reopened-thread"
	PostedSummary  Action = "posted-summary"
	EditedSummary  Action = "edited-summary"
)

// A Write is something that was done on the forge, or in a dry run would be.
type Write struct {
	Action Action
	Place  string // of a thread's first finding
	Text   string // without the marker
}

// A MovedError says that the request has a newer head than the one under review.
type MovedError struct{ Head string }

func (e *MovedError) Error() string { return fmt.Sprintf("the request has moved on to %.7s", e.Head) }

// A poster brings the comments up to date once.
type poster struct {
	*Discussion
	Outcome
	writes []Write
}

// Post brings the comments up to date with an outcome, and writes nothing that is there already.
// It returns what it wrote, also after an error.
func (d *Discussion) Post(ctx context.Context, o Outcome) ([]Write, error) {
	p := &poster{Discussion: d, Outcome: o}
	if !o.DryRun {
		if err := cmp.Or(p.checkHead(ctx), d.Read(ctx)); err != nil {
			return nil, err
		}
	}
	var failed error // one thread's failure costs neither the others nor the summary
	for _, t := range d.threads {
		failed = cmp.Or(failed, p.updateThread(ctx, t))
	}
	failed = cmp.Or(failed, p.openThreads(ctx))
	return p.writes, cmp.Or(p.updateSummary(ctx), failed)
}

func (p *poster) checkHead(ctx context.Context) error {
	now, err := Retry(ctx, p.Forge.Request)
	if err == nil && now.Head != p.Request.Head {
		return &MovedError{now.Head}
	}
	return err
}

// blocks reports whether f stands in the way of ALL_CLEAN.
func (p *poster) blocks(f *state.Finding) bool {
	return f.Live() && p.View.Counts(f) && (f.Priority.Blocks() || f.Waits != "")
}

// findingsOf returns the findings of a post as they are now.
func (p *poster) findingsOf(t *post) (findings []*state.Finding) {
	for _, r := range t.Findings {
		if f := p.State.Lookup(r.ID); f != nil && !slices.Contains(findings, f) {
			findings = append(findings, f)
		}
	}
	return findings
}

// threadOf returns the thread that has f, or nil.
func (p *poster) threadOf(f *state.Finding) *post {
	for _, t := range p.threads {
		if slices.Contains(p.findingsOf(t), f) {
			return t
		}
	}
	return nil
}

func (p *poster) newMarker(k kind, findings []*state.Finding) marker {
	m := marker{Kind: k, Job: p.Job}
	for _, f := range findings {
		m.Findings = append(m.Findings, p.newRecord(p.View.Tracker, f))
	}
	return m
}

func (p *poster) updateThread(ctx context.Context, t *post) error {
	findings := p.findingsOf(t)
	if len(findings) < 1 { // another run has posted it meanwhile
		return nil
	}
	m := p.newMarker(threadKind, findings)
	m.Closed = !slices.ContainsFunc(findings, p.blocks)
	m.Unresolved = m.Closed && t.Unresolved
	// The marker is written last, so a run that is cut off here is made up for by the next.
	if m.Closed != t.Closed && m.Closed != t.Resolved {
		action := map[bool]Action{true: ResolvedThread, false: ReopenedThread}[m.Closed]
		err := p.repeat(ctx, Write{action, findings[0].Key(), ""}, func() error { return p.Forge.Resolve(ctx, t.Comment, m.Closed) })
		if err != nil && !forge.Refused(err) {
			return err
		}
		m.Unresolved = m.Closed && err != nil
	}
	return p.edit(ctx, t, m, Write{EditedThread, findings[0].Key(), p.threadText(findings, m)})
}

// openThreads opens one for each blocker or group that has none, as far as the cap and the forge allow.
// What the summary has for this head stays there, so that a rerun posts nothing.
func (p *poster) openThreads(ctx context.Context) error {
	var listed []*state.Finding
	if p.summary != nil && p.summary.Head == p.Request.Head {
		listed = p.findingsOf(p.summary)
	}
	g, opened := p.State.Gates.Findings, 0
	var fresh []*state.Finding
	for _, id := range slices.Concat(g.Blockers, g.ForPerson) {
		if f := p.State.Lookup(id); p.threadOf(f) == nil && !slices.Contains(listed, f) {
			fresh = append(fresh, f)
		}
	}
	var failed error
	for _, e := range order.Entries(fresh) {
		if opened == p.MaxThreads {
			break
		}
		err := p.openThread(ctx, append([]*state.Finding{e.Finding}, e.Also...))
		switch {
		case err == nil:
			opened++
		case forge.Denied(err):
			return err
		case !forge.Refused(err): // it may yet appear
			opened, failed = opened+1, cmp.Or(failed, err)
		}
	}
	return failed
}

func (p *poster) openThread(ctx context.Context, findings []*state.Finding) (err error) {
	m := p.newMarker(threadKind, findings)
	m.fit()
	w := Write{OpenedThread, findings[0].Key(), p.threadText(findings, m)}
	err = forge.ErrCannot
	for _, at := range places(p.View, findings[0], p.Request.Head) {
		err = p.create(ctx, w, func() error { return p.Forge.OpenThread(ctx, at, body(m, w)) }, func() bool { return p.threadOf(findings[0]) != nil })
		if !errors.Is(err, forge.ErrCannot) {
			break
		}
	}
	if err == nil && p.threadOf(findings[0]) == nil {
		p.threads = append(p.threads, &post{marker: m})
	}
	return err
}

func (p *poster) updateSummary(ctx context.Context) error {
	if !p.DryRun && len(p.writes) > 0 { // for the addresses of the new threads
		if err := cmp.Or(p.checkHead(ctx), p.Read(ctx)); err != nil {
			return err
		}
	}
	var listed []*state.Finding
	spend := p.Spend
	if p.summary != nil {
		listed, spend = p.findingsOf(p.summary), p.summary.Spend.Plus(spend)
	}
	if remembered := p.State.Spent(); remembered.Sessions > spend.Sessions { // some runs posted nothing
		spend = remembered
	}
	findings := slices.DeleteFunc(slices.SortedFunc(slices.Values(p.State.Sorted()), order.Compare), func(f *state.Finding) bool {
		return p.threadOf(f) != nil || !p.blocks(f) && !slices.Contains(listed, f) && len(p.pinsOf(f)) == 0
	})
	m := p.newMarker(summaryKind, findings)
	m.Head, m.Spend = p.Request.Head, spend
	w := Write{PostedSummary, "", p.summaryText(findings, spend, m.fit())}
	if p.summary == nil {
		return p.create(ctx, w, func() error { return p.Forge.Post(ctx, body(m, w)) }, func() bool { return p.summary != nil })
	}
	w.Action = EditedSummary
	return p.edit(ctx, p.summary, m, w)
}

func body(m marker, w Write) string { return m.line() + "\n\n" + w.Text }

func (p *poster) edit(ctx context.Context, old *post, m marker, w Write) error {
	m.fit()
	shown := strings.TrimSpace(strings.ReplaceAll(markerLine.ReplaceAllString(old.Body, ""), "\r", ""))
	if shown == w.Text && bytes.Equal(old.json(), m.json()) {
		return nil
	}
	return p.repeat(ctx, w, func() error { return p.Forge.Edit(ctx, old.Comment, body(m, w)) })
}

// repeat makes a write that does no harm twice.
func (p *poster) repeat(ctx context.Context, w Write, send func() error) error {
	return p.create(ctx, w, send, nil)
}

// create makes a write. A forge may carry one out and still fail the call, so if there is
// an exists to ask, the comments are read again before another try.
func (p *poster) create(ctx context.Context, w Write, send func() error, exists func() bool) error {
	for try := 1; !p.DryRun; try++ {
		err := send()
		if err == nil {
			break
		}
		if !rest(ctx, try, err) {
			return err
		}
		if exists == nil {
			continue
		}
		if p.Read(ctx) != nil {
			return err
		}
		if exists() {
			break
		}
	}
	p.writes = append(p.writes, w)
	return nil
}
