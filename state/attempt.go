package state

import "time"

// An Outcome is how an attempt to fix a finding ended. bugbot assigns it from what it ran.
type Outcome string

// The outcomes.
const (
	Verified    Outcome = "fixed-and-verified"
	NoProvenBug Outcome = "no-proven-bug"                 // no test could be made to fail
	Blocked     Outcome = "blocked"                       // a session gave up or broke a rule, or the tests cannot run
	Unverified  Outcome = "fixed-verification-incomplete" // code was changed, but a later run did not go as it must
)

// An Attempt is one try at proving and fixing a finding.
type Attempt struct {
	Outcome Outcome     `json:"outcome"`
	Reason  string      `json:"reason,omitzero"`
	Time    time.Time   `json:"time"`
	Replay  bool        `json:"replay,omitzero"`
	Test    *Regression `json:"test,omitzero"`
	Runs    []ProofRun  `json:"runs,omitempty"`
	Diff    string      `json:"diff,omitzero"`    // the fix and its test, for reading
	Patch   string      `json:"patch,omitzero"`   // name of the exact patch in the user's state folder
	Applied bool        `json:"applied,omitzero"` // to the user's tree
	Undone  bool        `json:"undone,omitzero"`
	Code    []Mark      `json:"code,omitempty"` // the code that it was tried on
	Extra   Extra       `json:",embed"`
}

// A Regression is a test that failed because of a finding.
type Regression struct {
	Argv  []string `json:"argv"`
	Dir   string   `json:"dir"`
	Names []string `json:"names,omitempty"` // as the runner reports them; none for an unknown runner
	Files []string `json:"files"`
	Extra Extra    `json:",embed"`
}

// A ProofRun is one run of a regression test.
type ProofRun struct {
	Step    string `json:"step"` // "before", "after" or "without"
	Command string `json:"command"`
	Exit    int    `json:"exit"`
	Result  string `json:"result"` // "FAIL", "PASS", or why it was neither
	Output  string `json:"output"` // the last 20 lines
	Extra   Extra  `json:",embed"`
}
