// Package patrol scans a branch of a remote again and again, and files what it finds.
//
// A scan pins the branch's commit in a clone of the patrol's own, calls [bugbot.Run] without
// fixing and within a budget, and then calls [bugbot.Publish]. The findings and the coverage are in
// an ordinary state file. The patrol adds only a [Record] of its attempts and its schedule.
package patrol

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/text"
)

// The schedule and the budget.
const (
	DefaultInterval = 30 * time.Minute
	DefaultSessions = 60 // for one scan: about three batches
	MaxAttempts     = 3

	attemptLimit = 2 * time.Hour
	retryAfter   = 15 * time.Minute
	recordPoll   = time.Second // how soon a waiting patrol sees a retry
)

// Settings say how to patrol.
type Settings struct {
	// Scan gives the agents, the caps, the focus and the events. Its caps are for one scan.
	// With DryRun, a scan runs as usual, but issues are only saved and shown.
	Scan    bugbot.Options
	Publish bugbot.PublishOptions

	Once     bool // scan now, once
	Interval time.Duration

	Clock   Clock        // by default the real one
	Changed func(Status) // if not nil, is told of each new stage
}

// A Failure is a scan that could not be finished. What it found is kept.
type Failure struct {
	Err   error
	final bool // trying again later is of no use
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

type patrol struct {
	*Checkout
	Settings
	files bool // there is a GitHub repository to file issues in
}

// Run patrols until ctx ends, and then returns its error. It returns a [*Failure] when the agent
// cannot start, or when the one scan of [Settings.Once] fails. Any other error means that the
// settings or the state cannot be used, or that another patrol has the repository.
func (s *Checkout) Run(ctx context.Context, settings Settings) error {
	p := &patrol{Checkout: s, Settings: settings}
	p.Interval, p.Scan.MaxSessions = cmp.Or(p.Interval, DefaultInterval), cmp.Or(p.Scan.MaxSessions, DefaultSessions)
	if p.Clock == nil {
		p.Clock = wallClock{}
	}
	if len(p.Scan.Agents) == 0 {
		return &Failure{Err: fault.New("a patrol needs an agent, and there is none",
			"Install one, or name it with --agent. `bugbot doctor` checks the set-up.")}
	}
	names, err := p.resolveTarget(ctx)
	if err != nil {
		return err
	}
	unlock, err := s.lock(ctx, names...)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := s.Status(); err != nil {
		return err
	}
	for {
		err := p.round(ctx)
		f, failed := errors.AsType[*Failure](err)
		if p.Once || ctx.Err() != nil || err != nil && (!failed || f.final) {
			return cmp.Or(ctx.Err(), err)
		}
		if err := p.wait(ctx); err != nil {
			return err
		}
	}
}

// round fetches, and scans unless the commit's attempts are used up or the next is not yet due.
func (p *patrol) round(ctx context.Context) error {
	before, err := p.load()
	if err != nil {
		return err
	}
	if err := p.enter(Fetching, unchanged); err != nil {
		return err
	}
	commit, err := p.pin(ctx)
	switch {
	case ctx.Err() != nil, err != nil && before.Commit == "":
		return cmp.Or(ctx.Err(), err)
	case err != nil: // nothing was spent, so no attempt is used
		return p.fail(&Failure{Err: err}, unchanged)
	}
	p.prune(p.Clock.Now())

	r, err := p.amend(func(r *Record) {
		if r.Commit != commit {
			r.Commit, r.Attempts, r.Error, r.Exhausted = commit, 0, "", false
		}
	})
	switch {
	case err != nil:
		return err
	case r.Attempts >= MaxAttempts:
		err := p.enter(Blocked, func(r *Record) { r.Next = p.after(p.Interval) })
		return cmp.Or(err, error(&Failure{Err: fault.Causef("%d attempts to scan %.7s have failed; the last: %s", r.Attempts, commit, cmp.Or(r.Error, "it was cut off")).
			Remedyf("Mend the cause and run `bugbot patrol retry`, or push a new commit.")}))
	case r.Attempts > 0 && !p.Once && r.Next.After(p.Clock.Now()):
		return p.enter(Retrying, unchanged)
	}
	return p.attempt(ctx)
}

// attempt runs one scan, and records how it ended.
func (p *patrol) attempt(ctx context.Context) error {
	if err := p.enter(Scanning, func(r *Record) { r.Attempts, r.Next = r.Attempts+1, time.Time{} }); err != nil {
		return err
	}
	limited, cancel := p.Clock.Limit(ctx, attemptLimit)
	defer cancel()
	exhausted, err := p.scan(limited)
	var unfiled []string
	if err == nil {
		unfiled, err = p.publish(limited)
	}
	unused := func(r *Record) { r.Attempts = max(0, r.Attempts-1) }
	f, failed := errors.AsType[*Failure](err)
	switch {
	case err == nil:
		err := p.enter(Waiting, func(r *Record) {
			r.Attempts, r.Error, r.Exhausted = 0, "", exhausted
			r.Scans, r.LastScan, r.Next = r.Scans+1, p.after(0), p.after(p.Interval)
		})
		if err == nil && len(unfiled) > 0 {
			return &Failure{Err: fault.Causef("the scan is done, but could not file %s", text.List(unfiled, 3)).
				Remedyf("The next scan looks again; `bugbot patrol report --json` has the details.")}
		}
		return err
	case ctx.Err() != nil:
		return cmp.Or(p.enter(Stopped, unused), ctx.Err())
	case limited.Err() != nil:
		return p.fail(&Failure{Err: fault.New("the scan reached its limit of 2 hours",
			"The next attempt goes on from there. Lower --max-sessions, or raise --jobs.")}, unchanged)
	case failed && f.final:
		return p.fail(f, unused)
	case failed:
		return p.fail(f, unchanged)
	}
	unsaved := p.enter(Stopped, func(r *Record) { unused(r); r.Error = err.Error() })
	return cmp.Or(unsaved, err)
}

func unchanged(*Record) {}

// fail records a failure and what follows from it, and returns it.
func (p *patrol) fail(f *Failure, change func(*Record)) error {
	err := p.enter(Retrying, func(r *Record) {
		change(r)
		r.Error, r.Next = f.Error(), p.after(retryAfter)
		switch {
		case f.final:
			r.Stage, r.Next = Stopped, time.Time{}
		case r.Attempts >= MaxAttempts:
			r.Stage, r.Next = Blocked, p.after(p.Interval)
		}
	})
	return cmp.Or(err, error(f))
}

// enter saves a change to the record together with the stage, and reports it.
func (p *patrol) enter(stage Stage, change func(*Record)) error {
	_, err := p.amend(func(r *Record) {
		r.Stage = stage
		change(r)
	})
	if err != nil || p.Changed == nil {
		return err
	}
	status, err := p.Status()
	if err == nil {
		p.Changed(status)
	}
	return err
}

// wait returns when the next scan is due, which a retry may bring forward.
func (p *patrol) wait(ctx context.Context) error {
	for ctx.Err() == nil {
		r, err := p.load()
		left := r.Next.Sub(p.Clock.Now())
		if err != nil || left <= 0 {
			return err
		}
		p.Clock.Sleep(ctx, min(left, recordPoll))
	}
	return ctx.Err()
}

func (p *patrol) after(d time.Duration) time.Time {
	return p.Clock.Now().Add(d).Truncate(time.Millisecond)
}

func (p *patrol) notef(format string, args ...any) {
	if p.Scan.Events != nil {
		p.Scan.Events(bugbot.Event{Version: bugbot.EventVersion, Kind: bugbot.Noted, Time: p.Clock.Now(), Message: fmt.Sprintf(format, args...)})
	}
}

// A Clock keeps a patrol's time.
type Clock interface {
	Now() time.Time
	// Sleep returns after d, or when ctx ends.
	Sleep(ctx context.Context, d time.Duration)
	// Limit returns a context that ends after d.
	Limit(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc)
}

type wallClock struct{}

// Now has no monotonic reading, so that a wait counts the time that the machine was asleep.
func (wallClock) Now() time.Time { return time.Now().UTC() }

func (wallClock) Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

func (wallClock) Limit(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, d)
}
