package state

import "github.com/bugbot/bugbot/triggers"

// A Verdict is what the gates amount to.
type Verdict string

// The verdicts.
const (
	AllClean   Verdict = "ALL_CLEAN"
	NotClean   Verdict = "NOT_CLEAN"  // a judged blocker, a finding that waits for a person, or a failing test remains
	Incomplete Verdict = "INCOMPLETE" // nothing is known to be wrong, but not everything has been done
)

// A ScopeKind says how much of the code a scope is.
type ScopeKind string

// The kinds of scope.
const (
	ScopeEverything ScopeKind = "everything"
	ScopePaths      ScopeKind = "paths" // some files, whole
	ScopeChange     ScopeKind = "change"
)

// A StopKind says why a command did less than it was asked to. Later releases may add kinds.
type StopKind string

// The kinds of stop.
const (
	StopUnderWay       StopKind = "under-way" // a run is at work, or was cut off
	StopInterrupted    StopKind = "interrupted"
	StopTimeLimit      StopKind = "time-limit"
	StopSessionCap     StopKind = "session-cap"
	StopCostCap        StopKind = "cost-cap"
	StopNoAgent        StopKind = "no-agent"
	StopAgentFailed    StopKind = "agent-failed"
	StopNeedsConsent   StopKind = "needs-consent"
	StopDoesNotCompile StopKind = "does-not-compile"
	StopSetupFailed    StopKind = "setup-failed"  // the tests cannot be run
	StopFilesChanged   StopKind = "files-changed" // while the tests ran
	StopEmptyScope     StopKind = "empty-scope"
	StopForge          StopKind = "forge" // what was said on a pull request cannot be read
	StopError          StopKind = "error"
)

// Gates is how one scope of one tree stands against the four conditions of ALL_CLEAN.
// The zero value is INCOMPLETE.
type Gates struct {
	Scope     string    `json:"scope"` // in words
	ScopeKind ScopeKind `json:"scope_kind,omitzero"`
	Files     int       `json:"files"` // to be reviewed in the scope

	Findings FindingsGate `json:"findings"`
	Triggers TriggersGate `json:"triggers"`
	Angles   AnglesGate   `json:"angles"`
	Tests    TestsGate    `json:"tests"`

	Stop       StopKind `json:"stop,omitzero"`       // why work that was asked for is not done
	Unfinished string   `json:"unfinished,omitzero"` // the same in words, with the remedy
	Notes      []string `json:"notes,omitempty"`     // what the verdict rests on or leaves out; they belong on its line
	Extra      Extra    `json:",embed"`
}

// FindingsGate holds when no finding in scope blocks or waits. The lists hold ids, worst first.
type FindingsGate struct {
	Pass      bool     `json:"pass"`
	Detail    string   `json:"detail"` // in words
	Blockers  []string `json:"blockers,omitempty"`
	ForPerson []string `json:"for_person,omitempty"`
	ForJudge  []string `json:"for_judge,omitempty"`
	Extra     Extra    `json:",embed"`
}

// TriggersGate holds when all seven triggers were exercised on every file.
type TriggersGate struct {
	Pass    bool               `json:"pass"`
	Detail  string             `json:"detail"`
	Missing []triggers.Trigger `json:"missing,omitempty"` // on at least one file
	Extra   Extra              `json:",embed"`
}

// AnglesGate holds when enough angles, from every category, are complete on every file.
type AnglesGate struct {
	Pass      bool     `json:"pass"`
	Detail    string   `json:"detail"`
	Required  int      `json:"required"`
	Done      int      `json:"done"`               // on the file that has fewest
	Used      []string `json:"used,omitempty"`     // the angles that every file has had
	Lacking   int      `json:"lacking,omitzero"`   // files that need more
	Rechecked int      `json:"rechecked,omitzero"` // changed lines that rest on a recheck
	TooLarge  []string `json:"too_large,omitempty"`
	Extra     Extra    `json:",embed"`
}

// A TestStatus is how the tests stand.
type TestStatus string

// The test statuses.
const (
	TestsPassed    TestStatus = "passed"
	TestsFailed    TestStatus = "failed"
	TestsBroken    TestStatus = "could-not-run"
	TestsNotRun    TestStatus = "not-run"
	TestsNoCommand TestStatus = "no-command"
	TestsWaived    TestStatus = "waived"
)

// TestsGate holds when the project's tests and every recorded regression test pass.
type TestsGate struct {
	Pass       bool       `json:"pass"`
	Detail     string     `json:"detail"`
	Status     TestStatus `json:"status"`
	Failed     []string   `json:"failed,omitempty"`
	Flaky      []string   `json:"flaky,omitempty"`
	FailOnBase []string   `json:"fail_on_base,omitempty"` // as in TestRun, like the next two
	Known      []string   `json:"known_failing,omitempty"`
	Withheld   []string   `json:"withheld,omitempty"`
	Output     string     `json:"output,omitzero"` // the end of it, unless the tests passed
	Extra      Extra      `json:",embed"`
}

// Reviewed reports whether the first three gates hold, which is when the tests are worth running.
func (g *Gates) Reviewed() bool { return g.Findings.Pass && g.Triggers.Pass && g.Angles.Pass }

// Verdict returns what the gates amount to. An empty scope is never ALL_CLEAN.
func (g *Gates) Verdict() Verdict {
	switch {
	case len(g.Findings.Blockers) > 0, len(g.Findings.ForPerson) > 0, g.Tests.Status == TestsFailed:
		return NotClean
	case g.Files > 0 && g.Reviewed() && g.Tests.Pass && g.Unfinished == "":
		return AllClean
	}
	return Incomplete
}

// SetGates stores gates together with their verdict. The unknown members of the old ones stay.
// It is for bugbot's own use: a verdict that is set by hand lasts until the next command works it out.
func (s *State) SetGates(g Gates) {
	old := &s.Gates
	g.Extra, g.Findings.Extra, g.Triggers.Extra = old.Extra, old.Findings.Extra, old.Triggers.Extra
	g.Angles.Extra, g.Tests.Extra = old.Angles.Extra, old.Tests.Extra
	s.Gates, s.Verdict = g, g.Verdict()
}
