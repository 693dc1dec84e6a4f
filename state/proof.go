package state

import "cmp"

// A ProofResult is how a finding's test did on some code.
type ProofResult string

// The results.
const (
	ProofFail ProofResult = "FAIL"
	ProofPass ProofResult = "PASS"
	ProofNone ProofResult = "n/a" // there is no test or no base, or the test does not build there
)

// A Proof is a test for a finding that bugbot has run, on the code and on the base of the scope. It changes nothing in the tree.
type Proof struct {
	Head    ProofResult `json:"head"`
	Base    ProofResult `json:"base"`
	Reason  string      `json:"reason,omitzero"` // why Head is not FAIL, or else why Base is n/a
	Command string      `json:"command,omitzero"`
	Patch   string      `json:"patch,omitzero"`  // the test, as `git apply` reads it
	Output  string      `json:"output,omitzero"` // the last lines of the failure
	Stale   bool        `json:"stale,omitzero"`  // the code or the base has changed since it ran

	BaseName   string      `json:"base_name,omitzero"` // such as "main"
	BaseCommit string      `json:"base_commit,omitzero"`
	Code       string      `json:"code"`               // identifies the code that it ran on
	TriedOn    []Mark      `json:"tried_on,omitempty"` // the finding's functions when the test was written
	Test       *Regression `json:"test,omitzero"`
	Saved      string      `json:"saved,omitzero"`   // the name of the exact patch in the user's state folder
	Unheard    bool        `json:"unheard,omitzero"` // it speaks against the finding, and no referee has been told
	Replay     bool        `json:"replay,omitzero"`
	Extra      Extra       `json:",embed"`
}

// Reproduced reports whether the test fails on the code at hand. p may be nil.
func (p *Proof) Reproduced() bool { return p != nil && p.Head == ProofFail && !p.Stale }

// Regression reports whether it also passes on the base. p may be nil.
func (p *Proof) Regression() bool { return p.Reproduced() && p.Base == ProofPass }

// String says in a sentence what the proof shows.
func (p *Proof) String() string {
	base := cmp.Or(p.BaseName, "the base")
	switch {
	case p.Head != ProofFail:
		return "Not reproduced: " + p.Reason
	case p.Stale:
		return "Reproduced on earlier code; the next run tries the test again"
	case p.Base == ProofPass:
		return "Regression: this test passes on " + base + " and fails here"
	case p.Base == ProofFail:
		return "Reproduced: this test fails here, and on " + base + " too"
	case p.Reason != "":
		return "Reproduced: this test fails here; " + p.Reason
	}
	return "Reproduced: this test fails here"
}
