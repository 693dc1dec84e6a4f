// Package publish files confirmed findings as GitHub issues, each at most once.
//
// Two rules keep a bug from being filed twice. A finding is posted only when a
// model has compared it with every issue that a refresh has just shown. And a
// request's id is on disk before the request is sent, so that a post whose outcome
// is unknown is looked for and never repeated.
package publish

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/config"
	"github.com/bugbot/bugbot/internal/forge/github"
	"github.com/bugbot/bugbot/internal/stage/verdict/track"
	"github.com/bugbot/bugbot/state"
)

// groupSize is how many findings share one pass over the history.
const groupSize = 20

// Config is what a publisher works with.
type Config struct {
	GitHub    *github.Client
	Pool      *session.Pool // with the store, whose run lock the caller holds
	Tracker   *track.Tracker
	Catalogue *angles.Catalogue
	Settings  config.Repo
	Chosen    func(*state.Finding) bool
	Branch    string // where, besides the default branch, the code may be

	MaxIssues       int
	Labels          []string
	Vulnerabilities bool
	Verify          []string
	DryRun          bool
}

// An Outcome is what became of one finding, beyond what its publication records.
type Outcome struct {
	ID                string
	Blocked           bool   // something went wrong, or a person is needed
	Title, Body, File string // in a dry run, the issue and where it is saved
}

// A candidate is a copy of a finding. Its publication is ahead of the state's until it is saved.
type candidate struct {
	*state.Finding
	outcome Outcome
	ruling  *state.Decision // that confirms it
	place   track.Place     // in Publication.Commit
	done    bool            // nothing more happens to it in this run
}

type publisher struct {
	Config
	repo    github.Repository
	history *github.History
	entries []*entry        // of the history, in the order of their last change
	pushed  map[string]bool // by commit
	filed   int
}

// Run files what it may, and returns the findings that it dealt with, worst first.
// An error says why it stopped early; what it had done until then is saved.
func Run(ctx context.Context, c Config) ([]Outcome, error) {
	p := &publisher{Config: c, pushed: map[string]bool{}}
	all, err := p.candidates()
	if err == nil && len(all) > 0 {
		err = p.run(ctx, all)
	}
	var outcomes []Outcome
	for _, c := range all {
		if !c.done && c.Publication.Status == state.PublicationPending && err == nil {
			c.Publication.Reason = fmt.Sprintf("the limit of %d for one run is reached", p.MaxIssues)
		}
		outcomes = append(outcomes, c.outcome)
	}
	return outcomes, errors.Join(err, p.save(all...))
}

// candidates marks the confirmed findings as pending, and returns them with those whose post may have arrived.
func (p *publisher) candidates() (all []*candidate, err error) {
	err = p.Pool.Store.Update(func(s *state.State) {
		s.MarkStale()
		for _, f := range s.Sorted() {
			c := &candidate{Finding: f.Clone(), outcome: Outcome{ID: f.ID}}
			if p.Chosen(f) {
				c.ruling = confirmation(p.Tracker, c.Finding)
			}
			if c.Publication == nil {
				c.Publication = &state.Publication{Status: state.PublicationPending}
			}
			switch pub := c.Publication; {
			case c.ruling != nil && (pub.Status.Due() || pub.Status == state.PublicationStale):
				pub.Status, pub.Reason = state.PublicationPending, ""
				f.Publication = pub.Clone()
			case c.ruling != nil && pub.Status == state.PublicationInvalid && len(p.Verify) > 0:
			case len(pub.Requests) > 0 && pub.Status != state.PublicationSubmitted:
				c.done = true
			default:
				continue
			}
			all = append(all, c)
		}
	})
	return all, err
}

func (p *publisher) run(ctx context.Context, all []*candidate) (err error) {
	if p.repo, err = p.GitHub.Repository(ctx); err != nil {
		return err
	}
	if p.history, err = p.GitHub.History(p.repo); err != nil {
		return err
	}
	for _, c := range all {
		if !c.done {
			if err := p.screen(ctx, c); err != nil {
				return err
			}
		}
	}
	if !slices.ContainsFunc(all, func(c *candidate) bool { return !c.done || len(c.Publication.Requests) > 0 }) {
		return nil
	}
	if err := p.refresh(ctx, all); err != nil {
		return err
	}
	for group := range slices.Chunk(open(all), groupSize) {
		for _, c := range group {
			if p.filed == p.MaxIssues {
				return nil
			}
			if err := p.file(ctx, c, group); err != nil {
				return err
			}
		}
	}
	return nil
}

func open(some []*candidate) []*candidate {
	return slices.DeleteFunc(slices.Clone(some), func(c *candidate) bool { return c.done })
}

// leave ends a candidate's part in this run.
func (c *candidate) leave(status state.PublicationStatus, reason string) {
	c.Publication.Status, c.Publication.Reason, c.done, c.outcome.Blocked = status, reason, true, false
}

// block is leave, and also marks the finding as one that should have been filed.
func (c *candidate) block(status state.PublicationStatus, reason string) {
	c.leave(status, reason)
	c.outcome.Blocked = true
}

// link ends a candidate's publication at an issue.
func (c *candidate) link(status state.PublicationStatus, url, reason string) {
	c.leave(status, reason)
	c.Publication.URL, c.Publication.Compared = url, state.Comparison{}
}

func (c *candidate) store(s *state.State) {
	if f := s.Lookup(c.ID); f != nil {
		f.Publication = c.Publication.Clone()
	}
}

// save returns once the publications are on disk.
func (p *publisher) save(some ...*candidate) error {
	err := p.Pool.Store.Update(func(s *state.State) {
		for _, c := range some {
			c.store(s)
		}
	})
	if err != nil {
		return err
	}
	return p.Pool.Store.Flush()
}

// Settle records a person's decision on a finding's publication: that it is filed or
// duplicated at an address, or that it is neither and may be filed.
//
// The ids of its requests are kept, so that a post that arrives late is still recognised.
func Settle(f *state.Finding, as state.PublicationStatus, address string) error {
	pub := f.Publication.Clone()
	if pub == nil {
		pub = &state.Publication{}
	}
	u, err := url.Parse(address)
	switch linked := as == state.PublicationSubmitted || as == state.PublicationDuplicate; {
	case linked && (err != nil || u.Host == "" || u.User != nil || u.Scheme != "https" && u.Scheme != "http"):
		return fault.Causef("--as %s needs the issue's address", as).Remedyf("Add --url URL.")
	case linked:
		pub.Compared = state.Comparison{}
	case as != state.PublicationPending:
		return fault.Causef("a publication cannot be settled as %q", as).Remedyf("Use --as submitted, duplicate or pending.")
	case address != "":
		return fault.Causef("--as %s means that there is no issue", as).Remedyf("Leave out --url.")
	case pub.Status == state.PublicationSubmitted:
		return fault.Causef("%s is already filed, as %s", f.ID, pub.URL).Remedyf("bugbot files no finding twice.")
	case pub.Status == "":
		return fault.Causef("%s has no publication to settle", f.ID).Remedyf("Run `bugbot publish` to file it.")
	}
	pub.Status, pub.URL, pub.Reason, pub.Compared.Unsure = as, address, "settled by a person", nil
	f.Publication = pub
	return nil
}
