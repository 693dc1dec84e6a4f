// Package discuss keeps a pull request's comments in step with the state: a thread for each blocker, and one summary.
//
// The comments are also a record. Each starts with a marker that holds its findings, so the forge says
// what has been posted, and a lost memory loses no blocker. A marker can open a finding, and never closes one.
package discuss

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/bugbot/bugbot/internal/forge"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/state"
)

const (
	tries    = 3
	backoff  = 200 * time.Millisecond
	patience = 2 * time.Minute // the longest wait for a rate limit
)

// A Discussion is what has been said on one request.
type Discussion struct {
	Forge   forge.Forge
	Request forge.Request
	Job     string // tells apart the comments of several jobs on one request
	Notice  func(message string)

	summary *post // nil until there is one
	threads []*post
	replies []reply
	pins    map[string]map[string]pin // by finding, then by reply
	ignored map[string]bool           // replies, by id
	authors map[string]string         // of the others, by address
}

// A post is one of bugbot's own comments.
type post struct {
	forge.Comment
	marker
}

// Read lists the comments anew.
func (d *Discussion) Read(ctx context.Context) error {
	comments, err := Retry(ctx, d.Forge.Comments)
	if err != nil {
		return err
	}
	d.summary, d.threads, d.replies = nil, nil, nil
	threads := map[string]*post{}
	for _, c := range comments {
		m, marked := readMarker(c.Body)
		switch p := (&post{c, m}); {
		case !marked || !c.Own:
			if r, ok := readReply(c, threads[c.Thread]); ok {
				d.replies = append(d.replies, r)
			}
		case m.Job != d.Job:
		case m.Kind == threadKind:
			d.threads, threads[c.Thread] = append(d.threads, p), p
		case d.summary == nil:
			d.summary = p
		}
		delete(threads, "")
	}
	d.pinReplies()
	return nil
}

// records returns what the markers hold, those of threads first.
func (d *Discussion) records() (records []record) {
	for _, p := range d.threads {
		records = append(records, p.Findings...)
	}
	if d.summary != nil {
		records = append(records, d.summary.Findings...)
	}
	return records
}

// Restore gives a state the findings that were posted and that it has lost, and syncs it.
// Dismissals that earlier replies gave are taken out, for [Discussion.Obey] to make anew.
func (d *Discussion) Restore(v *scope.View, s *state.State) (restored int) {
	for _, f := range s.Findings {
		f.Decisions = slices.DeleteFunc(f.Decisions, fromReply)
	}
	for _, r := range d.records() {
		if r.restore(v, s) {
			restored++
		}
	}
	v.Sync(s)
	return restored
}

// Retry repeats a call that is safe to repeat, unless the forge has refused it.
func Retry[T any](ctx context.Context, call func(context.Context) (T, error)) (value T, err error) {
	for try := 1; ; try++ {
		value, err = call(ctx)
		if !rest(ctx, try, err) {
			return value, err
		}
	}
}

// rest waits after a call that failed, and reports whether to try again.
func rest(ctx context.Context, try int, err error) bool {
	e, failed := errors.AsType[*forge.Error](err)
	if !failed || try == tries || forge.Refused(err) || e.Wait > patience {
		return false
	}
	select {
	case <-time.After(max(e.Wait, time.Duration(try)*backoff)):
		return true
	case <-ctx.Done():
		return false
	}
}
