package bugbot

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/agent/prompt"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage/find"
	"github.com/bugbot/bugbot/internal/stage/find/coverage"
	"github.com/bugbot/bugbot/internal/stage/fix"
	"github.com/bugbot/bugbot/internal/stage/judge"
	"github.com/bugbot/bugbot/internal/stage/lint"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/prepass"
	"github.com/bugbot/bugbot/state"
)

// votesPerBatch is how many findings a batch is expected to put to a vote.
const votesPerBatch = 4

// A plan is a [Plan] with what it takes to carry it out.
type plan struct {
	Plan
	planner *find.Planner
	batches []find.PlannedBatch
	toJudge func(*state.Finding) bool // the findings that may be matched and judged
	rejudge bool
	judge   *judge.Judge // if not nil, it is shared with another part of the same plan
	agreed  int          // find sessions of an earlier plan that were allowed, and not run
}

func (set *setup) newPlanner(v *scope.View) *find.Planner {
	return &find.Planner{View: v, Angles: set.angles, Shard: set.cmd.shard.Index, Shards: set.cmd.shard.Of}
}

// planRound works out what a round of the loop has to do. The state must be synced with the view.
func (set *setup) planRound(v *scope.View, s *state.State, round int) plan {
	p := plan{Plan: set.outline(v, round), planner: set.newPlanner(v), toJudge: v.Counts, rejudge: set.opts.Rejudge && round == 1}
	if shard := set.cmd.shard; shard.Of > 0 { // a judge must wait for the reports of all shards
		p.Shard, p.toJudge = &shard, func(*state.Finding) bool { return false }
	}
	pending := p.planner.Pending(s)
	p.Covered = len(v.Targets)
	for _, n := range pending {
		if _, target := slices.BinarySearchFunc(v.Targets, n.Path, func(t workspace.Target, path string) int { return cmp.Compare(t.Path, path) }); target {
			p.Covered--
		}
	}
	return set.addSessions(p, s, pending)
}

// addSessions completes a plan with the sessions that these files, and its findings, call for.
func (set *setup) addSessions(p plan, s *state.State, pending []coverage.Pending) plan {
	if p.NoFix == "" {
		p.ToFix = set.opts.MaxFixes
	}
	p.batches = p.planner.Batches(s, pending)
	for _, b := range p.batches {
		planned := PlannedBatch{Lines: b.Lines(), Sessions: b.Sessions, Recheck: b.Pending[0].Recheck > 0}
		for _, n := range b.Pending {
			planned.Files = append(planned.Files, n.Path)
			p.Rechecked += n.Recheck
		}
		p.Batches = append(p.Batches, planned)
		p.FindSessions += b.Sessions
		p.addParts(p.planner.View, b.Parts, b.Sessions)
	}
	if set.verify != VerifyNone && p.Shard == nil {
		for _, f := range s.Findings {
			if judge.Due(f, p.rejudge) && p.toJudge(f) {
				p.ToJudge++
			}
		}
		p.JudgeSessions = find.JudgingPerBatch*len(p.batches) + 2*judge.Groups(p.ToJudge)
		if set.verify == VerifyVote {
			p.JudgeSessions = judge.Voters * (votesPerBatch*len(p.batches) + p.ToJudge)
		}
	}
	p = set.withCap(p)
	p.estimate(s.Sessions)
	return p
}

// withCap gives a plan the user's cap on sessions, or else one with room to spare.
func (set *setup) withCap(p plan) plan {
	p.Sessions = p.FindSessions + p.JudgeSessions + fix.SessionsPerFix*p.ToFix + p.ToProve
	p.MaxSessions = cmp.Or(set.opts.MaxSessions, p.Sessions+spareSessions)
	return p
}

// askConsent returns a stop unless a plan is small, capped by the user, or confirmed.
func (set *setup) askConsent(p Plan) error {
	o := set.opts
	if p.FindSessions <= ConfirmAbove || o.MaxSessions > 0 || len(o.Agents) == 0 || o.Confirm != nil && o.Confirm(p) {
		return nil
	}
	return session.NewStop(state.StopNeedsConsent, text.Count(p.FindSessions, "find session")+" need your consent, and none was started",
		"Pass --max-sessions N to run whole batches up to N sessions, or name a smaller scope.")
}

// outline returns what the plans of all commands have in common.
func (set *setup) outline(v *scope.View, round int) Plan {
	p := Plan{
		Command: set.cmd.name, NoFix: set.cannotFix(),
		Repository: filepath.Base(set.repo.Root), Root: set.repo.Root, Branch: set.branch, Commit: set.commit, Round: round,
		Scope: v.Name, Files: len(v.Targets), ChangedLines: changedLines(v), LeftOut: map[string]int{}, TooLarge: v.Selection.TooLarge,
		Batches: []PlannedBatch{}, Agents: []PlannedAgent{}, MaxCost: set.opts.MaxCost, Jobs: set.opts.Jobs, Seed: set.opts.Seed,
		Verify: set.verify, Replay: v.Replay, Tests: v.ProofSuite.Lines(set.repo.Root),
	}
	for _, t := range v.Targets {
		p.Lines += t.Lines
	}
	for reason, n := range v.Selection.LeftOut {
		p.LeftOut[string(reason)] = n
	}
	for _, o := range v.Selection.Named {
		i := slices.IndexFunc(p.Omitted, func(group Omitted) bool { return group.Reason == string(o.Reason) })
		if i < 0 {
			i, p.Omitted = len(p.Omitted), append(p.Omitted, Omitted{Reason: string(o.Reason), Remedy: workspace.Remedy(o.Reason)})
		}
		p.Omitted[i].Files = append(p.Omitted[i].Files, o.Path)
	}
	for _, a := range set.opts.assignAgents() {
		planned := PlannedAgent{Name: a.Name, Model: a.Model, Login: a.Info().Login}
		if len(a.Roles) > 0 {
			planned.Role = string(a.Roles[0])
		}
		p.Agents = append(p.Agents, planned)
	}
	if set.opts.DryRun {
		p.Tools = set.tools(v)
	}
	if box := v.Sandbox; set.opts.DryRun || v.Confined || (p.NoFix == "" || set.opts.Prove || p.Command == CommandProve) && len(p.Agents) > 0 {
		p.Sandbox = PlannedSandbox{Kind: string(box.Kind()), Detail: box.String(), Remedy: box.Remedy()}
	}
	if set.opts.Prove {
		p.ToProve = set.opts.MaxFixes
	}
	if set.opts.PatchOnly {
		p.NoFix = "only the patch is asked for"
	}
	return p
}

// tools returns the linters and test commands that a run would use, and whether they are there.
func (set *setup) tools(v *scope.View) (tools []PlannedTool) {
	for _, outcome := range prepass.Survey(lint.Options(v, v.Files())) {
		tool := PlannedTool{Name: outcome.Linter}
		if outcome.Status != prepass.Ran {
			tool.Missing = outcome.Detail
		}
		if !set.opts.NoPrepass && !slices.Contains(tools, tool) {
			tools = append(tools, tool)
		}
	}
	for i, c := range v.ProofSuite.Commands {
		tool := PlannedTool{Name: text.Scrubbed(c.String(), set.repo.Root), Tests: true}
		dir, program := filepath.Join(set.repo.Root, c.Dir), c.Argv[0]
		places := []string{program, filepath.Join(dir, "node_modules", ".bin", program)}
		if strings.ContainsAny(program, `/\`) && !filepath.IsAbs(program) {
			places = []string{filepath.Join(dir, program)}
		}
		if !slices.ContainsFunc(places, func(name string) bool { _, err := exec.LookPath(name); return err == nil }) {
			tool.Missing = "Install " + program + ", or name another command with `test:` in .bugbot.yaml."
		}
		if i < len(set.testTrouble) {
			tool.Trouble = set.testTrouble[i]
		}
		tools = append(tools, tool)
	}
	return tools
}

func (r *reporter) announce(v *scope.View, p Plan) {
	r.emit(Event{Kind: Planned, Plan: &p})
	for _, c := range v.Conventions() {
		if c.Cut && p.Round == 1 && p.FindSessions > 0 {
			r.notef("only the first %d KB of %s are quoted to the agent", prompt.MaxConvention>>10, c.Path)
		}
	}
}
