// Package agent is the boundary between bugbot and whatever answers its prompts.
//
// An [Agent] runs one fresh [Session] and returns the text of the answer. It does
// not interpret that text: bugbot validates every answer itself. A session that
// yields no answer ends in an [Error], whose [Kind] tells bugbot whether to try
// again, slow down or stop.
package agent

import (
	"context"
	"encoding/json"
)

// MaxAnswer is the size in bytes of the longest answer that bugbot reads.
const MaxAnswer = 4 << 20

// An Agent runs sessions. Its methods are called from several goroutines at once.
type Agent interface {
	// Info describes the agent. It is quick and spends nothing.
	Info() Info

	// Run holds one session that shares no memory with any other. When ctx ends,
	// Run stops every process it started before it returns. The Reply is kept
	// even with an error, so it should carry whatever was received and spent.
	Run(ctx context.Context, s Session) (Reply, error)
}

// Info is what bugbot needs to know of an agent before it spends anything.
type Info struct {
	Name        string // short and free of paths and secrets, as it is stored: "claude", "cmd"
	Login       string // who pays, in words for the plan: "ANTHROPIC_API_KEY"
	CanEdit     bool   // it can take the Prove and Fix roles
	ReportsCost bool   // its replies carry Usage.Cost
	Replay      bool   // its answers are recordings, which say nothing about other code
	Caches      bool   // its model can reuse the Task.Shared start of a prompt, so one session gets a head start on the others
}

// A Role is the job of a session. It fixes the shape of the answer.
type Role string

// The roles.
const (
	Find    Role = "find"    // report defects in Files
	Match   Role = "match"   // say which Findings share a root cause
	Skeptic Role = "skeptic" // try to refute Findings
	Referee Role = "referee" // rule on Findings, having heard the skeptic
	Vote    Role = "vote"    // try to refute one finding, as one of several voters
	Plan    Role = "plan"    // write a plan for fixing Findings
	Critic  Role = "critic"  // approve such a plan, or not
	Prove   Role = "prove"   // write a test that fails because of a finding
	Fix     Role = "fix"     // change production code so that the test passes

	Duplicate Role = "duplicate" // say which Findings share a root cause with one of Issues
)

// Edits reports whether a session in this role may change the files of its copy.
func (r Role) Edits() bool { return r == Prove || r == Fix }

// A Task is the part of a session that a program can read without parsing the prompt.
type Task struct {
	Role     Role            `json:"role"`
	Angle    string          `json:"angle"`
	Triggers []string        `json:"triggers"`
	Files    []string        `json:"files"`    // in the order to read them
	Findings []Finding       `json:"findings"` // what the role may see of each
	Schema   json.RawMessage `json:"schema"`   // JSON Schema of the answer

	Part string `json:"part,omitempty"` // for a finder that is shown only some of a file, which part
	Test *Test  `json:"test,omitempty"` // for a fixer, the test to make pass

	// Shared is how many bytes at the start of the prompt other sessions of this batch have too, so that they can be cached.
	Shared int `json:"shared_bytes,omitempty"`

	Issues []Issue `json:"issues,omitempty"` // for the role Duplicate
}

// An Issue is an entry of a project's tracker, as shown to a session.
type Issue struct {
	Number int    `json:"number"`
	State  string `json:"state"`
	Title  string `json:"title"`
	Text   string `json:"text"`           // its body and its comments
	Part   string `json:"part,omitempty"` // if Text is only some of that, which part
}

// A Test is a regression test that stands in a session's copy.
type Test struct {
	Argv  []string `json:"argv"`
	Dir   string   `json:"dir"`
	Files []string `json:"files"`
}

// A Finding is a claimed defect, as shown to a session. It never carries hits or
// confidence, so that a judge cannot be swayed by a head count.
type Finding struct {
	ID          string `json:"id"`
	File        string `json:"file"`
	Line        int    `json:"line"`
	EndLine     int    `json:"end_line,omitempty"`
	Title       string `json:"title"`
	Description string `json:"description,omitempty"`
	Snippet     string `json:"snippet,omitempty"`
	Scenario    string `json:"scenario,omitempty"`
	Severity    string `json:"severity,omitempty"`
	Changed     bool   `json:"changed,omitempty"`  // the code has changed since the claim was made
	Argument    string `json:"argument,omitempty"` // the skeptic's case, for the referee
	Also        string `json:"also,omitempty"`     // other reports that were merged into it, a line each
	Fix         string `json:"fix,omitempty"`      // a fix that bugbot has applied, and its test, as a diff
	Proof       string `json:"proof,omitempty"`    // what came of a test that bugbot ran for it
}

// A Session is one prompt to be answered in one copy of the code.
type Session struct {
	Task
	Prompt  string
	Dir     string  // the copy; never the user's own tree
	Model   string  // empty for the agent's default
	Effort  string  // empty for the agent's default
	MaxCost float64 // US dollars that the session may spend; 0 for no limit

	// Activity, if not nil, is told in a few words what the agent is doing: "Read a.go".
	Activity func(string)
}

// A Reply is what a session gave back.
type Reply struct {
	Text  string // the final answer, at most MaxAnswer bytes
	Log   string // diagnostics for the transcript, such as the end of stderr
	Usage Usage

	// NoTools says that the model could not read the copy, and so saw only the code in the prompt.
	NoTools bool
}

// Usage is what a session consumed, as far as the agent reports it.
type Usage struct {
	InputTokens  int     // cached tokens included
	OutputTokens int     // reasoning tokens included
	Cost         float64 // US dollars
	CachedTokens int     // those of InputTokens that were read from a cache
}
