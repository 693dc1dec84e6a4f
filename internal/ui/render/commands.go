package render

import "github.com/bugbot/bugbot/bugbot"

// A presentation says how one command's plan and result are shown.
type presentation struct {
	verdict    bool // it aims at ALL_CLEAN, so it needs tests, and fixes only the blockers that it finds
	reviewOnly bool // it fixes nothing and runs no test
	fixesOnly  bool // it ends with its fixes in place of a verdict
	rounds     bool // it lists its rounds above its fixes
}

var presentations = map[bugbot.Command]presentation{
	bugbot.CommandRun:    {verdict: true},
	bugbot.CommandReview: {reviewOnly: true},
	bugbot.CommandFix:    {fixesOnly: true},
	bugbot.CommandHunt:   {fixesOnly: true, rounds: true},
}

// EndsInVerdict reports whether the command of r worked towards a verdict.
func EndsInVerdict(r *bugbot.Result) bool { return presentations[r.Command].verdict }
