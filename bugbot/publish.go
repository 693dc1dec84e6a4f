package bugbot

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/forge/github"
	"github.com/bugbot/bugbot/internal/repo/git"
	"github.com/bugbot/bugbot/internal/stage/publish"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/state"
)

// DefaultMaxIssues is how many issues one [Publish] files at most, unless it is told otherwise.
const DefaultMaxIssues = 3

// CommandPublish names [Publish].
const CommandPublish Command = "publish"

// PublishOptions say where and what to file.
type PublishOptions struct {
	Host   string // a name, or a URL; by default that of the remote
	Repo   string // "owner/name"; by default that of the remote
	Branch string // the remote's branch that holds the code, if not its default; by default the one checked out

	MaxIssues       int
	Labels          []string
	Vulnerabilities bool     // file likely vulnerabilities on a public repository too
	Verify          []string // a command that must exit 0 for a finding to be filed
}

// A PublishReport is what one [Publish] did.
type PublishReport struct {
	Repository string      `json:"repository"` // "host/owner/name"
	Findings   []Published `json:"findings"`   // those that it dealt with, worst first
	Stopped    string      `json:"stopped,omitempty"`
}

// Published is what became of one finding.
type Published struct {
	ID      string                  `json:"id"`
	Status  state.PublicationStatus `json:"status"`
	URL     string                  `json:"url,omitempty"`
	Reason  string                  `json:"reason,omitempty"`
	Blocked bool                    `json:"blocked,omitempty"` // something went wrong, or a person is needed

	Title string `json:"title,omitempty"` // in a dry run, the issue
	Body  string `json:"body,omitempty"`
	File  string `json:"file,omitempty"` // and where it is saved
}

// Publish files the findings that a judge or a proof has confirmed as GitHub issues, worst
// first, unless an issue already has their root cause. With no scope it takes all findings.
// With Options.DryRun it runs its sessions and saves the state, but posts nothing.
//
// Whatever goes wrong with GitHub or an agent is part of Result.Publish, and then
// Result.Passed is false. So it is for a finding that is Blocked.
func Publish(ctx context.Context, o Options, po PublishOptions) (*Result, error) {
	q := &publication{options: po, dryRun: o.DryRun}
	o.DryRun = false
	p, err := openProject(ctx, o, command{
		name: CommandPublish, readOnly: "fixing is turned off", showsGates: true, stages: q.stages, finish: q.finish,
		plan: func(set *setup, v *scope.View, _ *state.State) (plan, error) {
			return set.withCap(plan{Plan: set.outline(v, 1)}), nil
		},
	})
	if err != nil {
		return nil, err
	}
	defer p.repo.Close()
	if q.client, err = p.connect(ctx, po); err != nil {
		return nil, err
	}
	return p.run(ctx)
}

// A publication is one call of [Publish].
type publication struct {
	options PublishOptions
	dryRun  bool
	client  *github.Client

	outcomes []publish.Outcome
	stopped  error // kept out of the gates, as what goes wrong on GitHub says nothing of the code
}

func (q *publication) stages(ctx context.Context, r *run, _ plan) error {
	v, po := r.current(), q.options
	q.client.Notify = r.Notice
	q.outcomes, q.stopped = publish.Run(ctx, publish.Config{
		GitHub: q.client, Pool: r.pool, Tracker: v.Tracker, Catalogue: v.Catalogue, Settings: v.Settings, Branch: cmp.Or(po.Branch, r.branch),
		Chosen: func(f *state.Finding) bool {
			return v.Counts(f) || r.opts.Scope.bare() && !v.Selection.Excluded(f.File)
		},
		MaxIssues: cmp.Or(po.MaxIssues, DefaultMaxIssues), Labels: po.Labels, Vulnerabilities: po.Vulnerabilities, Verify: po.Verify, DryRun: q.dryRun,
	})
	switch {
	case ctx.Err() != nil:
		q.stopped = stopInterrupted
	case session.IsStop(q.stopped) && len(r.opts.Agents) == 0:
		q.stopped = stopNoAgent
	}
	return ctx.Err()
}

func (q *publication) finish(_ *run, result *Result) {
	report := &PublishReport{Repository: q.client.Host + "/" + q.client.Owner + "/" + q.client.Name, Findings: []Published{}}
	if q.stopped != nil {
		report.Stopped = q.stopped.Error()
	}
	result.Publish, result.Passed, result.Capped = report, q.stopped == nil, session.AsStop(q.stopped).AtCap()
	for _, o := range q.outcomes {
		if f := result.State.Lookup(o.ID); f != nil && f.Publication != nil {
			pub := f.Publication
			report.Findings = append(report.Findings, Published{f.ID, pub.Status, pub.URL, pub.Reason, o.Blocked, o.Title, o.Body, o.File})
		}
		result.Passed = result.Passed && !o.Blocked
	}
}

func (p *project) connect(ctx context.Context, po PublishOptions) (*github.Client, error) {
	switch {
	case po.MaxIssues < 0:
		return nil, errors.New("the number of issues cannot be negative")
	case slices.Contains(po.Labels, ""):
		return nil, fault.New("--label is empty", "Give it a value, or leave it out.")
	case !p.repo.Git:
		return nil, fault.New("this folder is under no git repository, so an issue could link to no commit",
			"Run this command in a clone.")
	case p.opts.replays():
		return nil, fault.New("a recording cannot tell what has been filed before",
			"Name another agent with --agent.")
	case p.stateFromBase():
		return nil, fault.New("--ci would replace the state, and with it the record of what is filed",
			"Name a state outside the tree with --state.")
	}
	remote, err := git.Repo{Root: p.repo.Root}.Remote(ctx)
	if err != nil {
		return nil, err
	}
	target, err := github.Locate(po.Host, po.Repo, remote)
	if err != nil {
		return nil, err
	}
	return github.Connect(ctx, target)
}

// Settle records a person's word on a publication that bugbot could not decide: the finding
// is submitted or a duplicate, at url, or it is pending and may be filed. It fails while a run is under way.
func Settle(ctx context.Context, o Options, ref string, as state.PublicationStatus, url string) (f *state.Finding, err error) {
	_, err = editState(ctx, o, edit{exclusive: true, change: func(e *editor) (*state.Finding, error) {
		if f, err = e.find(ref); err != nil {
			return nil, err
		}
		return f, publish.Settle(f, as, url)
	}})
	return f, err
}
