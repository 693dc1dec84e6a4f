package bugbot

import (
	"time"

	"github.com/bugbot/bugbot/state"
)

// EventVersion is the version of the JSON form of an [Event]. Kinds and fields may be added within a version.
const EventVersion = 1

// A Kind says what an event is about, and so which of its fields are set.
type Kind string

// The kinds of event.
const (
	Planned         Kind = "planned"          // Plan: before anything is spent, and again for each later round
	StageBegan      Kind = "stage"            // Stage, and Message if it has a name within the command
	Queued          Kind = "queued"           // Angles: of find sessions that now wait their turn, one name a session
	SessionStarted  Kind = "session_started"  // Session, Progress
	SessionActive   Kind = "session_active"   // Session, Message: what the agent is doing
	SessionFinished Kind = "session_finished" // Session, Progress, Message: what it yielded
	FindingChanged  Kind = "finding"          // Finding, Change
	FixStepped      Kind = "fix_step"         // Finding, Message
	FixEnded        Kind = "fix_ended"        // Fix, and Finding if there is one
	GatesChanged    Kind = "gates"            // Gates and Findings, as they stand so far
	Noted           Kind = "note"             // Message: a step's outcome, or something that the user should know
	Finished        Kind = "finished"         // Result
	Watching        Kind = "watching"         // Watch, and Result if findings or gates have changed
)

// A Stage is a step of the loop.
type Stage string

// The stages.
const (
	StagePrepass Stage = "prepass"
	StageReview  Stage = "review" // finding and judging, which overlap
	StageProve   Stage = "prove"
	StageFix     Stage = "fix"
	StageTests   Stage = "tests"
)

// A Change is what happened to a finding.
type Change string

// The changes.
const (
	ChangeNew      Change = "new"
	ChangePromoted Change = "promoted" // further reports raised its rating
	ChangeJudged   Change = "judged"   // its latest decision says how
	ChangeReopened Change = "reopened"
)

// An Event is one thing that happened. It shares no memory with the run. Its text
// comes from repositories and models, so make it safe for wherever you show it.
type Event struct {
	Version int       `json:"version"`
	Kind    Kind      `json:"kind"`
	Time    time.Time `json:"time"`

	Plan     *Plan          `json:"plan,omitempty"`
	Stage    Stage          `json:"stage,omitempty"`
	Angles   []string       `json:"angles,omitempty"`
	Session  *state.Session `json:"session,omitempty"`
	Progress *Progress      `json:"progress,omitempty"`
	Finding  *state.Finding `json:"finding,omitempty"`
	Change   Change         `json:"change,omitempty"`
	Fix      *FixResult     `json:"fix,omitempty"`
	Gates    *state.Gates   `json:"gates,omitempty"`
	Message  string         `json:"message,omitempty"`
	Result   *Result        `json:"result,omitempty"`
	Watch    *WatchStatus   `json:"watch,omitempty"`

	Findings []*state.Finding `json:"-"` // all that are in scope, worst first
}

// Progress is how far a run has come. Total grows as findings turn out to need judges.
type Progress struct {
	Done        int     `json:"done"`
	Total       int     `json:"total"`
	Cap         int     `json:"cap"`          // on sessions; unless the user set it, it grows with each round
	SecondsLeft float64 `json:"seconds_left"` // an estimate; 0 until a session has finished
	Cost        float64 `json:"cost"`

	EstimatedCost float64 `json:"estimated_cost,omitzero"` // beside Cost, as in [state.Spend]
}

// A Plan is what a run is about to do.
type Plan struct {
	Command    Command `json:"command"`
	Recipe     Recipe  `json:"recipe,omitempty"`
	Shard      *Shard  `json:"shard,omitempty"`
	Repository string  `json:"repository"` // the name of its folder
	Root       string  `json:"-"`          // the path of that folder
	Branch     string  `json:"branch,omitempty"`
	Commit     string  `json:"commit,omitempty"`
	Round      int     `json:"round"` // counted from 1

	Scope    string         `json:"scope"`
	Files    int            `json:"files"`
	Lines    int            `json:"lines"`
	LeftOut  map[string]int `json:"left_out"` // files, by reason
	TooLarge []string       `json:"too_large,omitempty"`
	Omitted  []Omitted      `json:"omitted,omitempty"` // of those left out, the ones that changed or may be product code

	ChangedLines int      `json:"changed_lines,omitempty"` // when the scope is a change; Lines counts its files whole
	ShownLines   int      `json:"shown_lines"`             // to each angle, over all batches
	Cut          []Cut    `json:"cut,omitempty"`           // files that are not shown in full
	Estimate     Estimate `json:"estimate,omitzero"`

	Covered   int            `json:"covered"`   // files that need no further review
	Rechecked int            `json:"rechecked"` // changed lines that are to be rechecked
	Batches   []PlannedBatch `json:"batches"`
	ToJudge   int            `json:"to_judge"`           // findings that are already due
	ToProve   int            `json:"to_prove,omitempty"` // the most findings that will be proven without a fix
	ToFix     int            `json:"to_fix"`             // the most findings that will be taken up
	NoFix     string         `json:"no_fix,omitempty"`   // why the code will be left alone

	FindSessions  int     `json:"find_sessions"`
	JudgeSessions int     `json:"judge_sessions"` // an estimate
	Sessions      int     `json:"sessions"`       // the whole plan: those two, and the most that its proofs and fixes take at the first try
	MaxSessions   int     `json:"max_sessions"`
	MaxCost       float64 `json:"max_cost,omitempty"`
	Jobs          int     `json:"jobs"`
	Seed          int64   `json:"seed"`
	Verify        Verify  `json:"verify"`

	Agents []PlannedAgent `json:"agents"`
	Replay bool           `json:"replay,omitempty"`
	Tests  []string       `json:"tests"`           // the commands; NoTests if waived; empty if none was found
	Tools  []PlannedTool  `json:"tools,omitempty"` // only in a dry run

	Sandbox PlannedSandbox `json:"sandbox,omitzero"` // in a dry run, and when fixes may be proven
}

// A PlannedSandbox is the confinement that is in force.
type PlannedSandbox struct {
	Kind   string `json:"kind"` // "overlay", "landlock" or "none"
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"` // how to get more
}

// Omitted names files that are left out for one reason.
type Omitted struct {
	Reason string   `json:"reason"` // a key of Plan.LeftOut
	Files  []string `json:"files"`
	Remedy string   `json:"remedy"` // what brings them back
}

// A PlannedTool is a linter or a test command that a run would use.
type PlannedTool struct {
	Name    string `json:"name"`
	Tests   bool   `json:"tests,omitempty"`
	Missing string `json:"missing,omitempty"` // how to get it, if it is not installed
	Trouble string `json:"trouble,omitempty"` // with Options.TryTests, why the tests do not run, and what to do
}

// A PlannedBatch is some files and the angles that they are due.
type PlannedBatch struct {
	Files    []string `json:"files"`
	Lines    int      `json:"lines"` // shown to each angle
	Sessions int      `json:"sessions"`
	Recheck  bool     `json:"recheck,omitempty"`
}

// A PlannedAgent is an agent that a run will ask, and who pays for it.
type PlannedAgent struct {
	Name  string `json:"name"`
	Model string `json:"model,omitempty"`
	Login string `json:"login,omitempty"`
	Role  string `json:"role,omitempty"` // if it takes only that one

	NoTools bool `json:"no_tools,omitzero"` // its model could read no files in its last session here
}
