package render

import (
	"fmt"
	"math"
	"strings"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/text"
)

// Scope names a plan's scope and its size.
func Scope(plan *bugbot.Plan) string {
	size := text.Count(plan.Lines, "line")
	if plan.ChangedLines > 0 {
		size = text.Count(plan.ChangedLines, "changed line")
	}
	if plan.ShownLines > 0 && (plan.ChangedLines > 0 || len(plan.Cut) > 0) {
		size += ", " + text.Count(plan.ShownLines, "line") + " shown"
	}
	return fmt.Sprintf("%s: %s, %s", plan.Scope, text.Count(plan.Files, "file"), size)
}

// cuts names what reviewers are not shown.
func (p *Printer) cuts(plan *bugbot.Plan) {
	var kinds []string
	files := map[string][]string{}
	for _, c := range plan.Cut {
		what := strings.Join(c.What, ", ")
		if files[what] = append(files[what], c.File); len(files[what]) == 1 {
			kinds = append(kinds, what)
		}
	}
	label := "Not shown"
	for _, what := range kinds {
		p.field(label, what+": "+Safe(text.List(files[what], 8)))
		label = ""
	}
}

func estimate(e bugbot.Estimate) string {
	if e.PastSessions == 0 {
		const unknown = "no past session of this agent here to tell tokens, cost or time from"
		if e.PromptBytes == 0 {
			return unknown
		}
		return fmt.Sprintf("about %s KB of prompts; %s", text.Number((e.PromptBytes+999)/1000), unknown)
	}
	tokens, dollars, minutes := "no token count on record", "no price on record", "under a minute"
	if e.Tokens.High > 0 {
		tokens = between(rounded(e.Tokens.Low, math.Floor), rounded(e.Tokens.High, math.Ceil)) + " tokens"
	}
	if e.Dollars.High > 0 {
		dollars = between(fmt.Sprintf("$%.2f", e.Dollars.Low), fmt.Sprintf("$%.2f", max(0.01, e.Dollars.High)))
	}
	if e.Minutes.High > 1 {
		minutes = between(rounded(e.Minutes.Low, math.Floor), rounded(e.Minutes.High, math.Ceil)) + " minutes"
	}
	return fmt.Sprintf("%s, %s, %s to find and judge, going by %s", tokens, dollars, minutes, text.Count(e.PastSessions, "past session"))
}

func between(low, high string) string {
	if low == high {
		return "about " + low
	}
	return low + " to " + high
}

// rounded keeps two digits, as an estimate has no more.
func rounded(n float64, round func(float64) float64) string {
	unit := math.Pow(10, max(0, math.Floor(math.Log10(max(1, n)))-1))
	return text.Number(int(round(n/unit) * unit))
}
