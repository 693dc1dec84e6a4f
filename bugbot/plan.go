package bugbot

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/internal/stage/find/batch"
	"github.com/bugbot/bugbot/internal/stage/find/coverage"
	"github.com/bugbot/bugbot/internal/stage/judge"
	"github.com/bugbot/bugbot/state"
)

// judgingPerBatch is what is set aside for a batch's findings: a match, a skeptic and a referee.
const judgingPerBatch = 3

// votesPerBatch is how many findings a batch is expected to put to a vote.
const votesPerBatch = 4

// A work is a batch with the number of find sessions that it is due.
type work struct {
	batch.Batch
	sessions int
}

// outline returns what the plans of all commands have in common.
func (p *pass) outline(round int) Plan {
	plan := Plan{
		Command: p.command, NoFix: p.cannotFix(),
		Repository: filepath.Base(p.repo.Root), Root: p.repo.Root, Branch: p.branch, Commit: p.commit, Round: round,
		Scope: p.view.Name, Files: len(p.targets), LeftOut: map[string]int{}, TooLarge: p.selection.TooLarge,
		Batches: []PlannedBatch{}, Agents: []PlannedAgent{}, MaxCost: p.MaxCost, Jobs: p.Jobs, Seed: p.Seed,
		Verify: cmp.Or(p.Verify, VerifyReferee), Replay: p.replay, Tests: p.suite.Lines(p.repo.Root),
	}
	for _, t := range p.targets {
		plan.Lines += t.Lines
	}
	for reason, n := range p.selection.LeftOut {
		plan.LeftOut[string(reason)] = n
	}
	for _, a := range p.cast() {
		planned := PlannedAgent{Name: a.Name, Model: a.Model, Login: a.Info().Login}
		if len(a.Roles) > 0 {
			planned.Role = string(a.Roles[0])
		}
		plan.Agents = append(plan.Agents, planned)
	}
	if p.DryRun {
		plan.Tools = p.tools()
	}
	if p.PatchOnly {
		plan.NoFix = "only the patch is asked for"
	}
	return plan
}

// plan works out what a pass has to do. The state must be synced with it.
func (p *pass) plan(s *state.State, round int) (Plan, []work) {
	needs := p.needs(s)
	plan, works := p.planFor(s, round, needs, p.counts)
	plan.Covered = len(p.targets) - len(needs)
	return plan, works
}

// planFor plans the finding that some needs call for, and the judging of the chosen findings.
func (p *pass) planFor(s *state.State, round int, needs []coverage.Pending, chosen func(*state.Finding) bool) (Plan, []work) {
	plan := p.outline(round)
	if plan.NoFix == "" {
		plan.ToFix = p.MaxFixes
	}
	var works []work
	for _, b := range p.pack(needs) {
		w := work{b, len(p.unseen(s, b, p.dueOn(b, nil)))}
		planned := PlannedBatch{Lines: b.Lines(), Sessions: w.sessions, Recheck: b.Pending[0].Recheck > 0}
		for _, n := range b.Pending {
			planned.Files = append(planned.Files, n.Path)
			plan.Rechecked += n.Recheck
		}
		works, plan.Batches = append(works, w), append(plan.Batches, planned)
		plan.FindSessions += w.sessions
	}
	if p.Verify != VerifyNone {
		for _, f := range s.Findings {
			if judge.Due(f, p.Rejudge && round == 1) && chosen(f) {
				plan.ToJudge++
			}
		}
		plan.JudgeSessions = judgingPerBatch*len(works) + 2*judge.Groups(plan.ToJudge)
	}
	if p.Verify == VerifyVote {
		plan.JudgeSessions = judge.Voters * (votesPerBatch*len(works) + plan.ToJudge)
	}
	if p.Shard.Of > 0 {
		plan.Shard, plan.ToJudge, plan.JudgeSessions = &p.Shard, 0, 0
	}
	plan.MaxSessions = cmp.Or(p.MaxSessions, plan.FindSessions+plan.JudgeSessions+sessionsPerFix*plan.ToFix+spareSessions)
	return plan, works
}

// needs returns the files that are due some angle.
func (p *pass) needs(s *state.State) []coverage.Pending {
	if len(p.Angles) == 0 {
		return slices.DeleteFunc(p.ledger.Assess(s, p.tree, p.targets), func(n coverage.Pending) bool { return n.Done })
	}
	return slices.DeleteFunc(p.ledger.Direct(s, p.targets), func(n coverage.Pending) bool {
		return !slices.ContainsFunc(p.Angles, func(name string) bool { return !slices.Contains(n.Used, name) })
	})
}

// nextAngles returns the angles that a file is due, in order.
func (p *pass) nextAngles(n coverage.Pending, fit angles.Fit) []angles.Angle {
	order := p.catalogue.Order(n.Used, fit)
	switch {
	case len(p.Angles) > 0:
		return slices.DeleteFunc(order, func(a angles.Angle) bool { return !slices.Contains(p.Angles, a.Name) })
	case n.Recheck > 0:
		return order[:coverage.RecheckAngles-len(n.Used)]
	case n.StillFinding:
		return order[:min(1, len(order))]
	}
	return p.catalogue.Plan(n.Used, fit, p.ledger.Minimum)
}

// An iteration is one find session: an angle on a page.
type iteration struct {
	angle angles.Angle
	page  batch.Part
}

// unseen returns the iterations that these angles take on a batch, less those of a split file that are done.
func (p *pass) unseen(s *state.State, b batch.Batch, due []angles.Angle) []iteration {
	var its []iteration
	for _, a := range due {
		for _, page := range b.Parts {
			if len(b.Parts) == 1 || !p.ledger.Seen(s, page[0].Pending, a.Name, page[0].Range) {
				its = append(its, iteration{a, page})
			}
		}
	}
	return its
}

// fit weighs the angles by what a batch's files hold.
func (p *pass) fit(b batch.Batch) angles.Fit {
	texts := make([][]string, len(b.Pending))
	for i, n := range b.Pending {
		texts[i] = p.tree.Text(n.Path)
	}
	return angles.FitOf(texts...)
}

// freshBatches packs the whole scope, whatever reviews it has had.
func (p *pass) freshBatches() []batch.Batch {
	needs := make([]coverage.Pending, len(p.targets))
	for i, t := range p.targets {
		needs[i] = coverage.Pending{Path: t.Path, Version: t.Version, Base: t.BaseVersion, BasePath: t.BasePath}
	}
	return p.pack(needs)
}

func (p *pass) pack(needs []coverage.Pending) []batch.Batch {
	return batch.Pack(p.tree, needs, cmp.Or(p.config.BatchLines, batch.DefaultLines))
}

// pages returns the whole scope as finders are shown it.
func (p *pass) pages() (pages []batch.Part) {
	for _, b := range p.freshBatches() {
		pages = append(pages, b.Parts...)
	}
	return pages
}
