package state

import (
	"slices"
	"time"
)

// A Status says whether a finding still stands.
type Status string

// The statuses.
const (
	Open        Status = "open"
	Refuted     Status = "refuted"     // a judge found no bug
	Preexisting Status = "preexisting" // real, but not from the change under review
	Fixed       Status = "fixed"       // by a fix that bugbot proved
	Resolved    Status = "resolved"    // a judge, a linter or a person found it gone
	Dismissed   Status = "dismissed"   // by a person, with a reason
	Rejected    Status = "rejected"    // it could not be placed in any file
)

// Statuses returns every status, Open first.
func Statuses() []Status {
	return []Status{Open, Refuted, Preexisting, Fixed, Resolved, Dismissed, Rejected}
}

// A Wait is whom an open finding needs next.
type Wait string

// The waits.
const (
	ForJudge  Wait = "judge"
	ForPerson Wait = "person"
)

// A Finding is one claimed defect, with everything that was said and decided about it.
//
// Sightings and Decisions are the record. The rating, the status and the place
// are worked out from that record for the code at hand, and so change with it.
type Finding struct {
	ID          string `json:"id"` // never changes
	File        string `json:"file"`
	Line        int    `json:"line"`
	EndLine     int    `json:"end_line"`
	Cell        int    `json:"cell,omitzero"` // in a notebook, counted from 1
	Title       string `json:"title"`
	Description string `json:"description"`
	Snippet     string `json:"snippet"`
	Scenario    string `json:"scenario"`
	Trigger     string `json:"trigger,omitzero"`

	Severity   Severity   `json:"severity"`
	Confidence Confidence `json:"confidence"`
	Priority   Priority   `json:"priority"`
	Status     Status     `json:"status"`
	Hits       int        `json:"hits"`               // the angles that reported it with real code
	Confirmed  bool       `json:"confirmed,omitzero"` // by a judge or a failing test
	Waits      Wait       `json:"waits_for,omitzero"`
	Changed    bool       `json:"changed,omitzero"` // its code differs from what was last reported or judged
	Absent     bool       `json:"absent,omitzero"`  // its code is not in this tree, so it does not count

	// The next three only order and fold findings. They never unblock or hide one.
	Proof *Proof `json:"proof,omitzero"`
	Odds  *int   `json:"odds,omitzero"`  // from 0 to 100, that the author would change the code on reading this
	Group string `json:"group,omitzero"` // is shared by the findings that one edit would mend

	Lint      *Lint      `json:"lint,omitzero"` // set if a linter reported it
	Sightings []Sighting `json:"sightings"`
	Decisions []Decision `json:"decisions,omitempty"` // oldest first
	Attempts  []Attempt  `json:"attempts,omitempty"`  // to fix it, oldest first
	Doubts    []string   `json:"doubts,omitempty"`    // ids of findings that may be the same bug
	Aliases   []string   `json:"aliases,omitempty"`   // ids of findings that were merged into this one

	Publication *Publication `json:"publication,omitzero"`

	Run     int      `json:"run,omitzero"`           // the run that first reported it
	Version string   `json:"version,omitzero"`       // the version of File that Line refers to
	Print   string   `json:"print,omitzero"`         // fingerprint of its own lines when the bug was last seen
	Tree    string   `json:"tree,omitzero"`          // the tree in which it was last seen
	Code    []Mark   `json:"code,omitempty"`         // the functions in which it was last seen
	Former  []string `json:"former_files,omitempty"` // the files that its code has moved out of
	Extra   Extra    `json:",embed"`

	key string
}

// Key returns the finding's address: "file:line", or "file:line#2" for a second bug on that line.
func (f *Finding) Key() string { return f.key }

// LintOnly reports whether only a linter has reported the finding.
func (f *Finding) LintOnly() bool {
	return f.Lint != nil && !slices.ContainsFunc(f.Sightings, func(s Sighting) bool { return s.Session != "" })
}

// Live reports whether the finding is open in the code at hand.
func (f *Finding) Live() bool { return f.Status == Open && !f.Absent }

// Ruling returns the latest decision that is more than a skeptic's argument or a single vote, and has not been overruled, or nil.
func (f *Finding) Ruling() *Decision {
	for i := len(f.Decisions) - 1; i >= 0; i-- {
		if d := &f.Decisions[i]; d.Binding() && !d.Overruled {
			return d
		}
	}
	return nil
}

// Lint is what a linter said.
type Lint struct {
	Linter      string `json:"linter"`
	Rule        string `json:"rule,omitzero"`
	Message     string `json:"message"`
	Column      int    `json:"column,omitzero"`
	StandsInFor string `json:"stands_in_for,omitzero"`
	Settings    string `json:"settings,omitzero"` // a fingerprint of the settings under which it was last reported
	Extra       Extra  `json:",embed"`
}

// A Sighting is one report of a finding. Its description, snippet and scenario
// are left empty when they are the finding's own.
type Sighting struct {
	Angle       string     `json:"angle"` // for a linter, its name
	Title       string     `json:"title"`
	Description string     `json:"description,omitzero"`
	Snippet     string     `json:"snippet,omitzero"`
	Scenario    string     `json:"scenario,omitzero"`
	File        string     `json:"file,omitzero"`
	Line        int        `json:"line,omitzero"` // in Version of File
	EndLine     int        `json:"end_line,omitzero"`
	Version     string     `json:"version,omitzero"`
	Severity    Severity   `json:"severity,omitzero"`
	Confidence  Confidence `json:"confidence,omitzero"` // as claimed, but C2 at most, and C1 without full evidence
	Hit         bool       `json:"hit,omitzero"`
	Flaw        string     `json:"flaw,omitzero"`    // what its evidence lacks
	Session     string     `json:"session,omitzero"` // empty for a linter
	Agent       string     `json:"agent,omitzero"`
	Via         []string   `json:"via,omitempty"` // the files under review, when File was not among them
	Extra       Extra      `json:",embed"`
}

// A Mark identifies a stretch of code by its text, wherever in the file it may stand later.
// Without a Print it stands for that Version of the whole file, or for its absence.
type Mark struct {
	File    string `json:"file"`
	Line    int    `json:"line"` // in Version of File
	Version string `json:"version"`
	Print   string `json:"print"`
	Indent  string `json:"indent,omitzero"` // fingerprint of the indentation, where that has meaning
	Extra   Extra  `json:",embed"`
}

// A Decider is who made a decision.
type Decider string

// The deciders.
const (
	BySkeptic Decider = "skeptic" // an argument for the referee; binds nothing
	ByVoter   Decider = "voter"   // one ballot; binds nothing
	ByReferee Decider = "referee"
	ByVote    Decider = "vote" // the outcome of the ballots
	ByProof   Decider = "proof"
	ByLinter  Decider = "linter"
	ByPerson  Decider = "person"
)

// A Call is what a decision says of a finding.
type Call string

// The calls.
const (
	CallReal        Call = "real"
	CallRefuted     Call = "refuted"
	CallPreexisting Call = "preexisting"
	CallGone        Call = "gone"
	CallUnsure      Call = "unsure"
	CallFixed       Call = "fixed"
	CallDismissed   Call = "dismissed"
	CallReopened    Call = "reopened"
)

// A Decision is a judgement on a finding, with the code that it was made on.
// It holds for the code that it was made on, and for any tree that has all of RestsOn and none of Removed.
// For a closing, RestsOn is the edit that ended the bug.
type Decision struct {
	By         Decider   `json:"by"`
	Call       Call      `json:"verdict"`
	Certainty  int       `json:"certainty,omitzero"` // 0 to 100
	Severity   Severity  `json:"severity,omitzero"`
	Reason     string    `json:"reason,omitzero"` // a judge's evidence, or a person's words
	Suggestion string    `json:"suggestion,omitzero"`
	For        int       `json:"for,omitzero"`     // ballots that confirmed
	Against    int       `json:"against,omitzero"` // ballots that did not
	Time       time.Time `json:"time,omitzero"`
	Agent      string    `json:"agent,omitzero"`
	Source     string    `json:"source,omitzero"` // for a dismissal that is read anew at each look: the shared file, or the address of the reply
	Replay     bool      `json:"replay,omitzero"`
	NoTools    bool      `json:"no_tools,omitzero"` // the judge could not read files

	Sightings  int    `json:"sightings,omitzero"` // how many the finding had
	Version    string `json:"version,omitzero"`   // of the finding's file
	Tree       string `json:"tree,omitzero"`
	Code       string `json:"code,omitzero"`        // identifies the tree's code, apart from its tests and prose
	Exact      bool   `json:"exact,omitzero"`       // it holds for that code only, as nothing narrower is known
	Rewritten  bool   `json:"rewritten,omitzero"`   // for a closing: the quoted code was no longer there
	Uncited    bool   `json:"uncited,omitzero"`     // it may rest on a guard that it does not cite, so it lapses when any check is taken out
	NeedsJudge bool   `json:"needs_judge,omitzero"` // for a fix: its test passes, but it closes nothing until a judge agrees
	Base       string `json:"base,omitzero"`        // for a bug confirmed in a change, the commit that the change is from
	Print      string `json:"print,omitzero"`       // the finding's own lines, for a dismissal
	Owner      string `json:"owner,omitzero"`       // and the first line of the function that they were in
	RestsOn    []Mark `json:"rests_on,omitempty"`
	Removed    []Mark `json:"removed,omitempty"`  // here a mark's Version is one that lacks the code
	Lapsed     bool   `json:"lapsed,omitzero"`    // the removed code came back, so only those versions are known to be free of the bug
	Overruled  bool   `json:"overruled,omitzero"` // by a later judge or report, on the same code
	Final      bool   `json:"final,omitzero"`     // a refutation that has been upheld against new hits
	Extra      Extra  `json:",embed"`
}

// Binding reports whether the decision sets the finding's status.
func (d *Decision) Binding() bool { return d.By != BySkeptic && d.By != ByVoter }
