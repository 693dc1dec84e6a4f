package bugbot

import (
	"cmp"
	"math"
	"slices"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/stage/find/batch"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/state"
)

const (
	briefBytes  = 4000 // of a finder's prompt, apart from the code and the conventions
	numberBytes = 6    // the number before a line
	recentPast  = 200  // sessions; older ones may have been with another model
)

// An Estimate is what finding and judging are likely to take. Fixes and tests come on top.
// A span is zero when this repository's past sessions with the plan's agents give no ground for it.
type Estimate struct {
	PromptBytes  int  `json:"prompt_bytes"`  // of all find sessions, roughly
	PastSessions int  `json:"past_sessions"` // how many the spans rest on
	Tokens       Span `json:"tokens,omitzero"`
	Dollars      Span `json:"dollars,omitzero"`
	Minutes      Span `json:"minutes,omitzero"`
}

// A Span is the likely range of a figure.
type Span struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// A Cut names what reviewers are not shown of a file.
type Cut struct {
	File string   `json:"file"`
	What []string `json:"what"`
}

// changedLines counts the lines of the change under review. A replaced line counts once.
func changedLines(v *scope.View) (lines int) {
	for _, t := range v.Change() {
		if t.BaseVersion == "" {
			lines += t.Lines
			continue
		}
		hunks, _ := v.Tree.Diff(t.BaseVersion, t.Path)
		lines += source.Changed(hunks)
	}
	return lines
}

// addParts counts the parts that so many find sessions share between them. It writes no prompt.
func (p *Plan) addParts(v *scope.View, parts []batch.Part, sessions int) {
	bytes := 0
	for _, part := range parts {
		lines, code := part.Size()
		p.ShownLines += lines
		bytes += briefBytes + code + numberBytes*lines
		for _, c := range v.Conventions().For(part.Files()) {
			bytes += len(c.Text)
		}
		for _, piece := range part {
			if n := len(p.Cut); len(piece.Cuts) > 0 && (n == 0 || p.Cut[n-1].File != piece.Pending.Path) {
				p.Cut = append(p.Cut, Cut{File: piece.Pending.Path, What: piece.Cuts})
			}
		}
	}
	p.Estimate.PromptBytes += bytes * sessions / max(1, len(parts))
}

// ran reports whether s is a good session of this agent and model. Another model has other prices and abilities.
func (a PlannedAgent) ran(s state.Session) bool {
	return s.Agent == a.Name && s.Model == a.Model && s.Error == ""
}

// estimate fills in the spans from past sessions. The low end has judges only for the findings that are already due.
func (p *Plan) estimate(history []state.Session) {
	for _, s := range history {
		for i, a := range p.Agents {
			if a.ran(s) && (a.Role == "" || a.Role == s.Role) {
				p.Agents[i].NoTools = s.NoTools
			}
		}
	}
	if p.Replay || p.FindSessions+p.JudgeSessions == 0 {
		return
	}
	finders, judges := p.past(history, true), p.past(history, false)
	if len(finders) == 0 {
		return
	}
	e := &p.Estimate
	e.PastSessions = len(slices.Concat(finders...)) + len(slices.Concat(judges...))
	if len(judges) == 0 {
		judges = finders
	}
	finds := min(p.FindSessions, p.MaxSessions)
	most := min(p.JudgeSessions, p.MaxSessions-finds)
	least := min(most, p.ToJudge)
	total := func(figure func(state.Session) float64, atOnce int) Span {
		find, judge := each(finders, e.PromptBytes/max(1, p.FindSessions), figure), each(judges, 0, figure)
		if find == (Span{}) || judge == (Span{}) {
			return Span{}
		}
		turns := func(sessions int) float64 { return math.Ceil(float64(sessions) / float64(atOnce)) }
		return Span{find.Low*turns(finds) + judge.Low*turns(least), find.High*turns(finds) + judge.High*turns(most)}
	}
	e.Tokens = total(func(s state.Session) float64 { return float64(s.InputTokens + s.OutputTokens) }, 1)
	e.Tokens = Span{math.Floor(e.Tokens.Low), math.Ceil(e.Tokens.High)}
	e.Dollars = total(func(s state.Session) float64 { return s.Cost }, 1)
	e.Minutes = total(func(s state.Session) float64 { return s.Seconds / 60 }, max(1, p.Jobs))
}

// past returns the latest sound sessions of each agent that is to find, or to judge. It returns nothing if one has had none.
func (p *Plan) past(history []state.Session, finding bool) (byAgent [][]state.Session) {
	roles := []agent.Role{agent.Skeptic, agent.Referee, agent.Vote}
	if finding {
		roles = []agent.Role{agent.Find}
	}
	fits := func(role string) bool { return slices.Contains(roles, agent.Role(role)) }
	taken := finding && slices.ContainsFunc(p.Agents, func(a PlannedAgent) bool { return fits(a.Role) })
	for _, a := range p.Agents {
		if !fits(a.Role) && (a.Role != "" || taken) {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(history), func(s state.Session) bool { return !a.ran(s) || !fits(s.Role) })
		if len(own) == 0 {
			return nil
		}
		byAgent = append(byAgent, own[max(0, len(own)-recentPast):])
	}
	return byAgent
}

// each returns the range of a figure for one session, or zero if an agent has never reported it. How much of the
// figure grows with the prompt is unknown, so the range runs from none of it to all. With no promptBytes nothing is scaled.
func each(byAgent [][]state.Session, promptBytes int, figure func(state.Session) float64) (span Span) {
	for _, sessions := range byAgent {
		var lows, highs []float64
		for _, s := range sessions {
			if was := figure(s); was > 0 {
				scaled := was
				if promptBytes > 0 && s.PromptBytes > 0 {
					scaled *= float64(promptBytes) / float64(s.PromptBytes)
				}
				lows, highs = append(lows, min(was, scaled)), append(highs, max(was, scaled))
			}
		}
		if len(lows) == 0 {
			return Span{}
		}
		slices.Sort(lows)
		slices.Sort(highs)
		outliers := len(lows) / 10
		span = Span{min(cmp.Or(span.Low, math.Inf(1)), lows[outliers]), max(span.High, highs[len(highs)-1-outliers])}
	}
	return span
}
