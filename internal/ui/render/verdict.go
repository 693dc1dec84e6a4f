package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/state"
)

// VerdictStyle returns the style of a verdict.
func VerdictStyle(v state.Verdict) Style {
	switch v {
	case state.AllClean:
		return Bold + ";" + Green
	case state.NotClean:
		return Red
	}
	return Bold + ";" + Yellow
}

// VerdictScope returns what follows the verdict on its line: the scope, and what the verdict rests on.
func VerdictScope(g state.Gates) string {
	return strings.Join(append([]string{fmt.Sprintf("%s (%s)", g.Scope, text.Count(g.Files, "file"))}, g.Notes...), "; ")
}

// Verdict writes the verdict line and the four gates.
func (p *Printer) Verdict(r *bugbot.Result) {
	g := r.Gates
	p.Hang(VerdictStyle(r.Verdict).Of(string(r.Verdict)+": "), Plain.Of(Safe(VerdictScope(g))))
	for _, gate := range Gates(g) {
		p.Line(Plain.Of("  "), gate.Mark(), Plain.Pad(gate.Name, labelWidth), Plain.Of(gate.Words()))
	}
	if g.Tests.Output != "" {
		p.Hang(Plain.Pad("", 4+labelWidth), Dim.Of(g.Tests.Output))
	}
}

// A Gate is one of the four, in words.
type Gate struct {
	Name    string
	Pass    bool
	Detail  string
	Unknown bool // it passes only because nobody has looked yet
}

// Mark returns the sign that goes before a gate's name.
func (g Gate) Mark() Span {
	switch {
	case g.Unknown:
		return Yellow.Of("? ")
	case g.Pass:
		return Green.Of("✓ ")
	}
	return Red.Of("✗ ")
}

// Words returns what goes after a gate's name.
func (g Gate) Words() string {
	if g.Unknown {
		return "not yet known: there is code still to review"
	}
	return g.Detail
}

// Gates returns the four gates in order.
func Gates(g state.Gates) []Gate {
	unknown := g.Findings.Pass && !g.Angles.Pass && g.Angles.Done == 0
	return []Gate{
		{Name: "Findings", Pass: g.Findings.Pass, Detail: g.Findings.Detail, Unknown: unknown},
		{Name: "Triggers", Pass: g.Triggers.Pass, Detail: g.Triggers.Detail},
		{Name: "Angles", Pass: g.Angles.Pass, Detail: g.Angles.Detail},
		{Name: "Tests", Pass: g.Tests.Pass, Detail: g.Tests.Detail},
	}
}

// Summary writes the end of a run: its findings, then the verdict and what to do next.
func (p *Printer) Summary(r *bugbot.Result) {
	p.Line()
	if r.Shard != nil {
		p.shard(r)
		return
	}
	if r.Review != nil {
		p.review(r)
		return
	}
	if presentations[r.Command].fixesOnly {
		p.fixSummary(r)
		return
	}
	p.fixed(r)
	p.openFindings(r.Findings)
	p.unfixed(r)
	p.Verdict(r)
	p.spent(r)
	if r.PR != nil {
		p.request(r)
	}
	p.Next(r)
}

// Check writes the open findings, the verdict and what to do next.
func (p *Printer) Check(r *bugbot.Result) {
	if slices.ContainsFunc(r.Findings, (*state.Finding).Live) && !r.Passed {
		p.openFindings(r.Findings)
	}
	p.Verdict(r)
	p.Next(r)
}

// shard writes the end of a shard, which gives no verdict.
func (p *Printer) shard(r *bugbot.Result) {
	outcome := "has done its share"
	if !r.Passed {
		outcome = "is unfinished"
	}
	p.Line(Bold.Of(fmt.Sprintf("Shard %d of %d %s", r.Shard.Index, r.Shard.Of, outcome)), Plain.Of(" of "+VerdictScope(r.Gates)+". "+Tally(r.Findings)+"."))
	p.spent(r)
	if !r.Passed {
		p.Hang(Plain.Of(""), Plain.Of("Stopped: "+r.Gates.Unfinished))
		p.Hang(Bold.Of("Next: "), Plain.Of(NextStep(r)))
		return
	}
	p.Hang(Bold.Of("Next: "), Plain.Of("join the shards with `bugbot state merge FILE...`, then `bugbot run` judges and gives the verdict."))
}
