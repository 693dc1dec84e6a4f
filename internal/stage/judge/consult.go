package judge

import (
	"context"
	"time"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/answer"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/state"
)

// Sum runs a match session that also sums the findings up in a few sentences. It can
// only merge them, so it neither adds a finding nor loses one.
func (j *Judge) Sum(ctx context.Context, findings []*state.Finding) (summary string, err error) {
	job := j.matching(findings, true)
	ask, read := job.Ask, job.Read
	job.Angle = "summary"
	job.Ask = func() (agent.Task, string, error) {
		task, text, err := ask()
		task.Schema = answer.SummarySchema()
		return task, text, err
	}
	job.Read = func(a session.Answer) (session.Reading, error) {
		summary = text.Stored(answer.ParseSummary(a.Text), a.Dir)
		return read(a)
	}
	if err := j.Pool.Do(ctx, job); err != nil {
		return "", err
	}
	return summary, nil
}

// Consult returns the job of a session that is shown findings, and perhaps a plan
// for them, and decides nothing about them. read returns the answer in a few words.
func (j *Judge) Consult(role agent.Role, findings []*state.Finding, plan string, limit time.Duration, read func(session.Answer) (string, error)) session.Job {
	return session.Job{
		Role: role, Subject: subject(findings), Timeout: limit, Snapshot: j.tracker().Tree.Snapshot,
		Ask: func() (agent.Task, string, error) {
			d := j.caseFile(findings, false)
			d.Plan = plan
			return d.ask(role)
		},
		Read: func(a session.Answer) (session.Reading, error) {
			summary, err := read(a)
			return session.Reading{Summary: func() string { return summary }}, err
		},
	}
}
