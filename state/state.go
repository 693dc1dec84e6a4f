// Package state is bugbot's memory: the file bugbot-state.json and the rules that rate what is in it.
//
// A [State] holds findings, the record of which angles have seen which file
// versions, and test results. All three are tied to content and not to time, so
// one file serves every branch. [Load] reads it; [Update] and [Store] change it
// under a lock, with atomic, synced saves.
//
// Programs should only read a state, and change it through package bugbot. The rest is for
// bugbot's own use, and leaves the invariants to its caller: [Store], [Amend], [Lock], [Extra], and
// the methods Add, Absorb, Readdress, Record, MarkStale, SetGates and Merge.
package state

import (
	"encoding/json"
	"math"
	"time"
)

const (
	// Version is the format that this package writes, and the newest that it reads.
	Version = 1
	// FileName is the state file's name in the root of a repository.
	FileName = "bugbot-state.json"

	keptSessions = 1000
)

// Extra holds the JSON members of an object that this release does not know, so that they survive a save.
type Extra map[string]json.RawMessage

// State is the content of a state file.
type State struct {
	Version int     `json:"version"`
	Verdict Verdict `json:"verdict"` // what Gates amount to
	Gates   Gates   `json:"gates"`   // as of the last save; only a fresh check speaks for the code as it is now
	LastRun Run     `json:"last_run,omitzero"`

	Findings map[string]*Finding  `json:"findings"`        // by address; see Finding.Key
	Coverage map[string][]*Review `json:"coverage"`        // by path
	Trees    []string             `json:"trees,omitempty"` // the latest trees whose every file had its review; a file that they lack is no deletion

	LastReviewed string `json:"last_reviewed,omitzero"` // the tree in which a scope last had all its reviews; a file that it lacks is new

	Tests   []*TestRun        `json:"tests,omitempty"`
	Prepass Prepass           `json:"prepass,omitzero"`
	Scopes  map[string]Choice `json:"scopes,omitempty"` // by branch

	Spend    map[string]Spend `json:"spend"`              // by role, over all runs
	Sessions []Session        `json:"sessions,omitempty"` // the latest thousand
	Merged   []string         `json:"merged,omitempty"`   // the last session of each state whose sessions were merged in
	Extra    Extra            `json:",embed"`

	byID map[string]*Finding // aliases included
}

// New returns a state that knows nothing.
func New() *State {
	s := &State{Version: Version, Verdict: Incomplete}
	s.index()
	return s
}

// A Run is the settings and the outcome of a run. Verify, Strict, Replay and the tests are its terms, which later commands go by.
type Run struct {
	Number  int       `json:"number"` // counted from 1
	Started time.Time `json:"started"`
	Scope   string    `json:"scope"`
	Branch  string    `json:"branch,omitzero"`
	Commit  string    `json:"commit,omitzero"`
	Agent   string    `json:"agent,omitzero"`
	Model   string    `json:"model,omitzero"`
	Seed    int64     `json:"seed"`
	Verify  string    `json:"verify"`
	Strict  bool      `json:"strict,omitzero"`
	Replay  bool      `json:"replay,omitzero"`   // the answers were recordings
	TestKey string    `json:"test_key,omitzero"` // TestRun.Key of a test command given as a flag, or "none"
	Test    []string  `json:"test,omitempty"`    // those commands, unless they hold a secret or the repository's path
	Shard   *Shard    `json:"shard,omitzero"`
	Verdict Verdict   `json:"verdict"`
	Extra   Extra     `json:",embed"`
}

// A Shard says which share of the finding a run did, and on what code.
type Shard struct {
	Index int    `json:"index"`
	Of    int    `json:"of"`
	Code  string `json:"code"` // identifies the source files
	Extra Extra  `json:",embed"`
}

// A Choice is the scope that a command with no scope of its own takes on one branch.
type Choice struct {
	All       bool   `json:"all,omitzero"`
	Automatic bool   `json:"automatic,omitzero"` // All was chosen because nothing differed, not by a person
	Base      string `json:"base,omitzero"`      // the revision given with --base
	Fallback  string `json:"fallback,omitzero"`  // the commit that the automatic scope last compared with
	Extra     Extra  `json:",embed"`
}

// A Review records the angles that have seen one version of a file, whole or as a change.
type Review struct {
	Version string   `json:"version"`          // of the file's text; empty for its deletion
	Base    string   `json:"base,omitzero"`    // the version that it was seen as a change from
	Recheck int      `json:"recheck,omitzero"` // for a recheck, the number of lines that differ from Base
	Angles  []string `json:"angles"`           // sorted

	// Parts holds, for each angle that has seen only some of a split file, the
	// first and last line of each stretch seen. For a change it counts hunks.
	Parts map[string][][2]int `json:"parts,omitempty"`

	// Was is the path that was reviewed, if a rename has since made the text another kind of file. The review counts only there.
	Was string `json:"was,omitzero"`
	// LongGone says that the file was gone before deletions were reviewed.
	LongGone bool `json:"long_gone,omitzero"`

	NoTools  bool  `json:"no_tools,omitzero"` // an angle saw only its prompt, as the model could not read other files
	New      bool  `json:"new,omitzero"`      // it is the recheck of a small new file beside reviewed code
	Fruitful bool  `json:"fruitful,omitzero"` // the last angles still found new bugs, so another is due
	Replay   bool  `json:"replay,omitzero"`
	Run      int   `json:"run"` // the run that began it
	Extra    Extra `json:",embed"`
}

// A TestRun is the result of the project's tests on one whole tree.
type TestRun struct {
	Tree        string     `json:"tree"`
	Key         string     `json:"key"`               // identifies the commands
	Narrowed    string     `json:"narrowed,omitzero"` // identifies the change, if only its packages were tested
	Commands    []string   `json:"commands"`
	Status      TestStatus `json:"status"`
	Passed      int        `json:"passed"`
	Failed      []string   `json:"failed,omitempty"`
	Flaky       []string   `json:"flaky,omitempty"`
	Skipped     int        `json:"skipped,omitzero"`
	Base        string     `json:"base,omitzero"`           // the tree that failures were compared with
	FailOnBase  []string   `json:"fail_on_base,omitempty"`  // those of Failed that fail there too
	Known       []string   `json:"known_failing,omitempty"` // failures that the settings excuse; they are not in Failed
	Withheld    []string   `json:"withheld,omitempty"`      // the variables, as $NAME, and the files whose lack may explain a failure or a skip
	Regressions []string   `json:"regressions,omitempty"`   // the recorded regression tests that passed, by name
	Reason      string     `json:"reason,omitzero"`
	Output      string     `json:"output,omitzero"` // the end of it, unless the tests passed
	Extra       Extra      `json:",embed"`
}

// Prepass says what the linters last looked at, so that they need not look again.
type Prepass struct {
	Key   string   `json:"key,omitzero"`    // identifies the tree, the scope and the linters; empty if one failed
	Notes []string `json:"notes,omitempty"` // the linters that were missing or failed
	Extra Extra    `json:",embed"`
}

// Spend is what sessions consumed, as far as their agents report it.
type Spend struct {
	Sessions     int     `json:"sessions"`
	Failed       int     `json:"failed,omitzero"`
	Seconds      float64 `json:"seconds"`
	PromptBytes  int     `json:"prompt_bytes,omitzero"`
	InputTokens  int     `json:"input_tokens,omitzero"`
	CachedTokens int     `json:"cached_tokens,omitzero"` // those of InputTokens that were read from a cache
	OutputTokens int     `json:"output_tokens,omitzero"`
	Cost         float64 `json:"cost,omitzero"` // US dollars

	// EstimatedCost is what the sessions that ended without reporting a cost are taken to have cost. It is not part of Cost.
	EstimatedCost float64 `json:"estimated_cost,omitzero"`

	Extra Extra `json:",embed"`
}

// Plus returns the sum of two spends.
func (a Spend) Plus(b Spend) Spend {
	a.Sessions += b.Sessions
	a.Failed += b.Failed
	a.Seconds = math.Round((a.Seconds+b.Seconds)*1e3) / 1e3
	a.PromptBytes += b.PromptBytes
	a.InputTokens += b.InputTokens
	a.CachedTokens += b.CachedTokens
	a.OutputTokens += b.OutputTokens
	a.Cost = math.Round((a.Cost+b.Cost)*1e6) / 1e6
	a.EstimatedCost = math.Round((a.EstimatedCost+b.EstimatedCost)*1e6) / 1e6
	return a
}

// Charged returns the dollars that count against a cap: those reported and those estimated.
func (a Spend) Charged() float64 { return math.Round((a.Cost+a.EstimatedCost)*1e6) / 1e6 }

// A Session is the record of one prompt and its answer.
type Session struct {
	ID           string  `json:"id"` // also the name of its transcript
	Run          int     `json:"run"`
	Role         string  `json:"role"`
	Angle        string  `json:"angle,omitzero"`
	Subject      string  `json:"subject"` // what it looked at, in a few words
	Agent        string  `json:"agent"`
	Model        string  `json:"model,omitzero"` // if one was named
	Seconds      float64 `json:"seconds"`
	PromptBytes  int     `json:"prompt_bytes"`
	InputTokens  int     `json:"input_tokens,omitzero"`
	CachedTokens int     `json:"cached_tokens,omitzero"` // those of InputTokens that were read from a cache
	OutputTokens int     `json:"output_tokens,omitzero"`
	Cost         float64 `json:"cost,omitzero"`
	NoTools      bool    `json:"no_tools,omitzero"` // its model could not read files
	Error        string  `json:"error,omitzero"`    // why it does not count

	// EstimatedCost stands in for Cost if the session ended without reporting one.
	EstimatedCost float64 `json:"estimated_cost,omitzero"`

	Extra Extra `json:",embed"`
}

// Spend returns what the session consumed.
func (r Session) Spend() Spend {
	spend := Spend{
		Sessions: 1, Seconds: r.Seconds, PromptBytes: r.PromptBytes,
		InputTokens: r.InputTokens, CachedTokens: r.CachedTokens, OutputTokens: r.OutputTokens, Cost: r.Cost,
		EstimatedCost: r.EstimatedCost,
	}
	if r.Error != "" {
		spend.Failed = 1
	}
	return spend
}

// Record adds a session to the list and to the spend of its role.
func (s *State) Record(r Session) {
	s.Spend[r.Role] = s.Spend[r.Role].Plus(r.Spend())
	s.Sessions = append(s.Sessions[max(0, len(s.Sessions)-keptSessions+1):], r)
}

// Spent returns the spend of all roles together.
func (s *State) Spent() Spend {
	var total Spend
	for _, spend := range s.Spend {
		total = total.Plus(spend)
	}
	return total
}
