package bugbot

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/find/batch"
	"github.com/bugbot/bugbot/internal/stage/merge"
	"github.com/bugbot/bugbot/state"
)

// MaxHuntRounds is the most rounds that one [Hunt] may have.
const MaxHuntRounds = 25

// Hunt finds one new bug a round, proves it and fixes it. A round that ends fixed-and-verified
// or no-proven-bug is followed by the next; any other ends the hunt. Result.Fixes has one entry a
// round, and Result.Passed says whether all rounds were held. A hunt earns no coverage.
func Hunt(ctx context.Context, o Options, rounds int) (*Result, error) {
	if rounds < 1 || rounds > MaxHuntRounds {
		return nil, fault.Causef("a hunt cannot have %d rounds", rounds).
			Remedyf("Give --rounds a number from 1 to %d.", MaxHuntRounds)
	}
	o.MaxFixes = cmp.Or(o.MaxFixes, rounds)
	return oneShot(ctx, o, CommandHunt, func(r *run, ctx context.Context) error { return r.hunt(ctx, rounds) }, func(p *pass, _ *state.State) (Plan, error) {
		plan := p.planFixes(rounds)
		plan.FindSessions = rounds
		if p.MaxSessions == 0 {
			plan.MaxSessions += rounds
		}
		return plan, nil
	}, nil)
}

func (r *run) hunt(ctx context.Context, rounds int) error {
	if len(r.current().targets) == 0 {
		r.unfinished = "the scope holds nothing to review\nName a scope that holds code."
		return nil
	}
	broken, err := r.lint(ctx, r.current(), r.current().files())
	if err != nil || len(broken) > 0 {
		r.unfinished = doesNotCompile(broken)
		return err
	}
	r.insist = true
	for r.huntRound = 1; r.huntRound <= rounds; r.huntRound++ {
		r.emit(Event{Kind: StageBegan, Stage: StageReview, Message: fmt.Sprintf("round %d of %d", r.huntRound, rounds)})
		id, err := r.quarry(ctx)
		switch {
		case session.IsFailure(err), session.IsStop(err):
			return nil
		case err != nil:
			return err
		case id == "":
			r.concluded(FixResult{Round: r.huntRound, Outcome: state.NoProvenBug, Reason: "the finder had no new bug to report"})
			continue
		}
		if err := r.fix(ctx, []string{id}); err != nil {
			return err
		}
		last := &r.fixes[len(r.fixes)-1]
		if last.Round = r.huntRound; !r.delivered(*last) && last.Outcome != state.NoProvenBug {
			return nil
		}
	}
	r.succeeded = true
	return nil
}

// quarry asks one finder for a bug that no earlier round has had, and returns its id, or "".
// Rounds take the pages of the scope in turn, and a new angle each time around.
func (r *run) quarry(ctx context.Context) (id string, err error) {
	p := r.current()
	var pages []batch.Part
	f := finder{single: true}
	err = r.store.View(func(s *state.State) {
		pages = p.pages()
		f.page = pages[(r.huntRound-1+int(uint64(r.Seed)%uint64(len(pages))))%len(pages)]
		f.lints = lintsFor(lintsByFile(s), f.page)
		for _, known := range p.inScope(s) {
			if r.hunted(known.ID) || !known.Live() && !known.Absent && !known.LintOnly() && slices.Contains(f.page.Files(), known.File) {
				f.known = append(f.known, fmt.Sprintf("%s: %s. %s", known.Key(), known.Title, text.Line(known.Description)))
			}
		}
	})
	if err != nil {
		return "", err
	}
	order := p.catalogue.Order(nil, nil)
	f.angle = order[(r.huntRound-1)/len(pages)%len(order)]
	var found []*state.Finding
	f.found = func(c merge.Change) {
		if c.Finding.Live() && !r.hunted(c.Finding.ID) {
			found = append(found, c.Finding)
		}
	}
	if err := r.pool.Do(ctx, r.find(p, f)); err != nil || len(found) == 0 {
		return "", err
	}
	// One that only resembles an earlier round's bug may be that bug in other words.
	if err := r.newBench(p, false).Match(ctx, func(f *state.Finding) bool {
		return slices.ContainsFunc(found, func(x *state.Finding) bool { return x.ID == f.ID })
	}); err != nil {
		return "", err
	}
	slices.SortFunc(found, state.WorstFirst)
	err = r.store.View(func(s *state.State) {
		for _, x := range slices.Backward(found) {
			if f := s.Lookup(x.ID); f != nil && f.Live() && !r.hunted(f.ID) {
				id = f.ID
			}
		}
	})
	return id, err
}

func (r *run) hunted(id string) bool {
	return slices.ContainsFunc(r.fixes, func(f FixResult) bool { return f.ID == id })
}
