package match

import (
	"fmt"
	"math"
	"slices"
)

// choose returns the thresholds that labelled reports call for, in steps of 0.05: sure is
// just above the likest two bugs on one place, and doubt is 0.1 below the least alike
// reports of one bug.
func choose(reports []labelled) thresholds {
	var profiles []*profile
	twoBugs, oneBug := 0.0, 1.0
	for _, r := range reports {
		p := newProfile(r.Report)
		for i, q := range profiles {
			switch {
			case p.session == q.session:
			case r.bug == reports[i].bug:
				oneBug = min(oneBug, p.likeness(q))
			case p.near(q):
				twoBugs = max(twoBugs, p.likeness(q))
			}
		}
		profiles = append(profiles, p)
	}
	return thresholds{sure: (math.Floor(twoBugs*20) + 1) / 20, doubt: (math.Floor(oneBug*20) - 2) / 20}
}

// A pile is a finding: its reports, and the findings that it doubts.
type pile struct {
	reports []labelled
	doubts  []*pile
	into    *pile // the finding that took it in
}

func (p *pile) current() *pile {
	for p.into != nil {
		p = p.into
	}
	return p
}

func (p *pile) reportedApart(q *pile) bool {
	return slices.ContainsFunc(p.reports, func(a labelled) bool {
		return slices.ContainsFunc(q.reports, func(b labelled) bool { return a.Session == b.Session })
	})
}

// group merges sessions in order, leaving every doubt apart.
func group(t thresholds, sessions [][]labelled) []*pile {
	x := NewIndex()
	x.thresholds = t
	var piles []*pile
	byID := map[string]*pile{}
	for _, session := range sessions {
		var reports []Report
		for _, r := range session {
			reports = append(reports, r.Report)
		}
		for i, result := range x.Assign(reports) {
			id := result.Finding
			if id == "" {
				id = fmt.Sprint("F", len(piles))
				byID[id] = &pile{}
				piles = append(piles, byID[id])
			}
			x.Add(id, reports[i])
			p := byID[id]
			p.reports = append(p.reports, session[i])
			for _, doubt := range result.Doubts {
				p.doubts = append(p.doubts, byID[doubt])
			}
		}
	}
	return piles
}

// matchSize is about how many findings the judge gives one match session.
const matchSize = 60

// matchSessions returns the findings that each match session is shown.
func matchSessions(piles []*pile) [][]*pile {
	var sets [][]*pile
	for _, p := range piles {
		for _, q := range p.doubts {
			if p.reportedApart(q) {
				continue
			}
			if len(sets) == 0 || len(sets[len(sets)-1]) >= matchSize {
				sets = append(sets, nil)
			}
			set := &sets[len(sets)-1]
			for _, one := range []*pile{p, q} {
				if !slices.Contains(*set, one) {
					*set = append(*set, one)
				}
			}
		}
	}
	return sets
}

// settle plays a perfect match session, which knows each finding by its first report.
// As in a run, the finding with the most reports takes in the others.
func settle(set []*pile) {
	slices.SortStableFunc(set, func(p, q *pile) int { return len(q.current().reports) - len(p.current().reports) })
	first := map[string]*pile{}
	for _, p := range set {
		p = p.current()
		bug := p.reports[0].bug
		if q := first[bug]; q == nil {
			first[bug] = p
		} else if q != p && !q.reportedApart(p) {
			q.reports, p.into = append(q.reports, p.reports...), q
		}
	}
}

// pairs counts pairs of reports: those merged, those of one bug, and those that are both.
type pairs struct{ merged, alike, right int }

func (c pairs) precision() float64 { return float64(c.right) / float64(c.merged) }
func (c pairs) recall() float64    { return float64(c.right) / float64(c.alike) }

func (c *pairs) add(d pairs) {
	c.merged, c.alike, c.right = c.merged+d.merged, c.alike+d.alike, c.right+d.right
}

// countPairs counts, for each scored report, its pairs with all others. So when each
// part of a set is scored in turn, a pair weighs the same within a part as across two.
func countPairs(piles []*pile, scored func(labelled) bool) pairs {
	var reports []labelled
	var homes []*pile
	for _, p := range piles {
		if p.into == nil {
			reports, homes = append(reports, p.reports...), append(homes, slices.Repeat([]*pile{p}, len(p.reports))...)
		}
	}
	var c pairs
	for i, a := range reports {
		if !scored(a) {
			continue
		}
		for j, b := range reports {
			merged, alike := homes[i] == homes[j], a.bug == b.bug
			switch {
			case i == j || !merged && !alike:
			case merged && alike:
				c.add(pairs{merged: 1, alike: 1, right: 1})
			case merged:
				c.merged++
			default:
				c.alike++
			}
		}
	}
	return c
}

// bestRecall is the most that can be reached, given that two reports of one session stay apart.
func bestRecall(sessions [][]labelled) float64 {
	var piles []*pile
	for _, r := range slices.Concat(sessions...) {
		p := &pile{reports: []labelled{r}}
		if i := slices.IndexFunc(piles, func(q *pile) bool { return q.reports[0].bug == r.bug && !q.reportedApart(p) }); i >= 0 {
			piles[i].reports = append(piles[i].reports, r)
		} else {
			piles = append(piles, p)
		}
	}
	return countPairs(piles, everyReport).recall()
}

func everyReport(labelled) bool { return true }

// A tally sums runs, before the match role is asked and after.
type tally struct {
	alone, asked                    pairs
	runs, findings, shown, sessions int
}

// measure matches the sessions in several orders.
func (t *tally) measure(with thresholds, sessions [][]labelled, orders uint64, scored func(labelled) bool) {
	for seed := range orders {
		piles := group(with, shuffled(sessions, seed))
		run := tally{runs: 1, findings: len(piles), alone: countPairs(piles, scored)}
		for _, set := range matchSessions(piles) {
			settle(set)
			run.shown, run.sessions = run.shown+len(set), run.sessions+1
		}
		run.asked = countPairs(piles, scored)
		t.add(run)
	}
}

func (t *tally) add(u tally) {
	t.alone.add(u.alone)
	t.asked.add(u.asked)
	t.runs, t.findings, t.shown, t.sessions = t.runs+u.runs, t.findings+u.findings, t.shown+u.shown, t.sessions+u.sessions
}

func (t tally) String() string {
	mean := func(n int) float64 { return float64(n) / float64(t.runs) }
	return fmt.Sprintf("alone: precision %.3f recall %.3f; asked: precision %.3f recall %.3f; %.0f findings, %.0f shown in %.1f sessions",
		t.alone.precision(), t.alone.recall(), t.asked.precision(), t.asked.recall(), mean(t.findings), mean(t.shown), mean(t.sessions))
}
