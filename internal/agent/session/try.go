package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/answer"
	"github.com/bugbot/bugbot/internal/agent/prompt"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/state"
)

// errAgain means that a try told nothing about the job, which is to be asked again.
var errAgain = errors.New("ask again")

// do runs sessions until one answers the job, or two have failed.
func (p *Pool) do(ctx context.Context, job Job) error {
	if err := cmp.Or(ctx.Err(), p.Stopped()); err != nil {
		return err
	}
	task, asked, err := job.Ask()
	if errors.Is(err, ErrNothingToAsk) {
		return nil
	}
	if err != nil {
		return p.halt(err)
	}
	task.Role, task.Angle = job.Role, job.Angle
	if task.Schema == nil {
		task.Schema = answer.Schema(job.Role)
	}
	for retried := false; ; {
		err := p.try(ctx, job, task, asked)
		failure, failed := errors.AsType[*Failure](err)
		switch {
		case errors.Is(err, errAgain):
			p.slots.requeue()
		case failed && !retried && (job.Timeout == 0 || !errors.Is(err, ErrTimedOut)):
			note, err := prompt.Retry(text.FirstLine(fault.CauseOf(failure)))
			if err != nil {
				return p.halt(err)
			}
			asked, retried, job.Avoid = asked+note, true, failure.Agent
		case err == nil, failed, ctx.Err() != nil:
			return err
		default:
			return p.halt(err)
		}
	}
}

func (p *Pool) try(ctx context.Context, job Job, task agent.Task, asked string) error {
	m, notBefore, err := p.team.pick(job.Role, job.Avoid)
	if err != nil {
		return err
	}
	live, end := context.WithCancel(ctx)
	defer end()
	defer context.AfterFunc(m.account.ctx, end)()
	if wait := time.Until(notBefore); wait > 0 {
		if err := p.worthWaiting(); err != nil {
			return err
		}
		select {
		case <-time.After(wait):
		case <-live.Done():
		case <-p.halted:
		}
	}
	underWay := p.leadOrFollow(live, m, task.Shared, asked)
	defer underWay()
	if live.Err() != nil {
		return cmp.Or(ctx.Err(), errAgain)
	}
	budget, err := p.admit()
	if err != nil {
		return err
	}
	worked := false
	defer func() { p.release(budget, worked) }()
	if live.Err() != nil {
		return cmp.Or(ctx.Err(), errAgain)
	}
	l, err := p.borrow(ctx, job)
	if err != nil {
		return err
	}

	r := state.Session{
		ID: fmt.Sprintf("%d-%s", p.Run, strings.ToLower(rand.Text()[:8])), Run: p.Run, Role: string(job.Role),
		Angle: job.Angle, Subject: job.Subject, Agent: m.Name, Model: m.Model, PromptBytes: len(asked),
	}
	p.Observer.Started(r)
	started, begun := r, time.Now()
	defer time.AfterFunc(headStart, underWay).Stop()
	reply, err := p.runSession(live, m, job, agent.Session{
		Task: task, Prompt: asked, Dir: l.Dir, Model: m.Model, Effort: m.Effort, MaxCost: budget,
		Activity: func(activity string) {
			underWay()
			p.Observer.Active(started, text.Line(text.Stored(activity, l.Dir)))
		},
	})
	r.Seconds = math.Round(time.Since(begun).Seconds()*1e3) / 1e3
	r.InputTokens, r.OutputTokens, r.Cost = reply.Usage.InputTokens, reply.Usage.OutputTokens, reply.Usage.Cost
	r.CachedTokens = max(0, min(reply.Usage.CachedTokens, r.InputTokens))
	r.EstimatedCost = m.unreportedCost(r, err, budget, p.timeLimit(job))
	cutShort := err != nil && live.Err() != nil
	if cutShort {
		err = errors.New("it was stopped before it had finished")
	}

	r.NoTools = reply.NoTools
	if r.NoTools {
		m.noTools.Do(func() {
			p.Observer.Notice(m.Name + " cannot use tools with this model and server, so it sees only the code in its prompt, and cannot prove or fix")
		})
	}

	var reading Reading
	if void := p.giveBack(job, l); void != nil {
		err = cmp.Or(err, void)
	} else if err == nil || reply.Text != "" && !job.Role.Edits() {
		var unusable error
		reading, unusable = job.Read(Answer{Text: reply.Text, Dir: l.Dir, Session: r.ID, Agent: m.Name, Replay: m.info.Replay, NoTools: reply.NoTools})
		err = cmp.Or(err, unusable)
	}
	if err != nil {
		r.Error = text.Line(ScrubPaths(text.Stored(text.FirstLine(fault.CauseOf(err)), l.Dir), p.Repo.Root))
	}
	if saveErr := p.Transcripts.Save(r.ID, asked, reply, err); saveErr != nil {
		p.Observer.Notice(saveErr.Error())
	}
	worked = !turnedAway(reply, err)
	if !worked {
		p.Observer.Finished(r, "")
	} else if saveErr := p.finish(r, reading, err, Completed{task, job.Snapshot, l.Dir, reply.Text, r.Error, reading.Edits}); saveErr != nil {
		return saveErr
	}
	if cutShort {
		return cmp.Or(ctx.Err(), errAgain)
	}
	return p.react(m, r.ID, err)
}

func (p *Pool) timeLimit(job Job) time.Duration {
	return min(p.Timeout, cmp.Or(job.Timeout, p.Timeout))
}

// runSession runs one session within its time limit.
func (p *Pool) runSession(ctx context.Context, m *member, job Job, s agent.Session) (agent.Reply, error) {
	limit := p.timeLimit(job)
	timed, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	reply, err := m.Run(timed, s)
	if timed.Err() != nil && ctx.Err() == nil {
		err = fault.Causef("%w after %v", ErrTimedOut, limit).Remedyf("Raise --timeout, or lower batch_lines.")
	}
	return reply, err
}

// ErrTimedOut is wrapped by the failure of a session that ran past its time limit.
var ErrTimedOut = errors.New("timed out")

// turnedAway reports whether a session was throttled before it had spent or answered anything.
func turnedAway(reply agent.Reply, failure error) bool {
	e, ok := errors.AsType[*agent.Error](failure)
	return ok && e.Kind == agent.Throttled && reply.Usage == (agent.Usage{}) && !strings.Contains(reply.Text, "{")
}

// absolutePath matches a path of two or more parts, and captures what precedes it and its last part.
var absolutePath = regexp.MustCompile(`(^|[\s"'(=\[]|file://)(?:/|[A-Za-z]:[/\\])(?:[^\s"'/\\]+[/\\])+([^\s"'/\\]*)`)

// ScrubPaths returns the text of an error as the state may hold it: with no secret, with paths
// under root made relative, and with only the last part of other absolute paths.
func ScrubPaths(message, root string) string {
	return absolutePath.ReplaceAllString(text.Stored(message, root), "$1…/$2")
}

// finish stores a session and what it yielded in one save.
func (p *Pool) finish(r state.Session, reading Reading, failure error, done Completed) error {
	p.charge(r)
	err := p.Store.Update(func(s *state.State) {
		if reading.Keep != nil {
			reading.Keep(s)
		}
		if reading.Credit != nil && failure == nil {
			reading.Credit(s)
		}
		s.Record(r)
	})
	if err != nil {
		return err
	}
	if p.Record != nil {
		var unrecorded error
		if err := p.Store.View(func(s *state.State) { unrecorded = p.Record(done, s) }); cmp.Or(err, unrecorded) != nil {
			return cmp.Or(err, unrecorded)
		}
	}
	summary := ""
	if reading.Summary != nil && failure == nil {
		summary = reading.Summary()
	}
	p.Observer.Finished(r, summary)
	if reading.After != nil {
		reading.After()
	}
	return nil
}

// react decides what a session's end means for its agent and its job.
func (p *Pool) react(m *member, id string, err error) error {
	if err == nil {
		p.team.succeeded(m)
		p.slots.raise()
		return nil
	}
	e, _ := errors.AsType[*agent.Error](err)
	switch {
	case e != nil && e.Kind == agent.Throttled:
		pause, patient := p.team.backOff(m, e.RetryAt, p.Backoff, p.Patience)
		if !patient {
			p.retire(m, fault.Causef("%s is throttled for more than %v: %s", m.Name, p.Patience, e.Message).
				Remedyf("Run again later, or with a lower --jobs."))
		} else if pause > 0 {
			p.Observer.Notice(fmt.Sprintf("%s is throttled: waiting %v, then %s at a time", m.Name, pause.Round(time.Second), text.Count(p.slots.lower(), "session")))
		}
	case e != nil && e.Kind == agent.Quota && p.Wait && time.Until(e.RetryAt) > 0:
		if p.team.rest(m, e.RetryAt) {
			p.Observer.Notice(fmt.Sprintf("%s is out of quota: waiting until %s", m.Name, e.RetryAt.Local().Format("Mon 15:04")))
		}
	case e != nil && e.Kind == agent.Quota && time.Until(e.RetryAt) > 0:
		p.retire(m, fault.Causef("%w", err).
			Remedyf("With --wait, bugbot sits it out until %s.", e.RetryAt.Local().Format("Mon 15:04")))
	case e != nil && (e.Kind == agent.Quota || e.Kind == agent.Login || e.Kind == agent.Unusable):
		p.retire(m, err)
	default:
		if p.team.failed(m) {
			p.retire(m, fault.Causef("%s failed %d sessions in a row. The last: %w", m.Name, failuresInARow, err).
				Remedyf("Find its whole reply with `bugbot state show %s`.", id))
		}
		return &Failure{Err: err, Agent: m.Name}
	}
	return errAgain
}

func (p *Pool) retire(m *member, why error) {
	if p.team.retire(m, why) {
		p.Observer.Notice(fmt.Sprintf("going on without %s: %v", m.Name, why))
	} else if _, _, err := p.team.pick(agent.Find, ""); err != nil {
		_ = p.halt(err)
	}
}
