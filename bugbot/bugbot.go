// Package bugbot hunts bugs with coding agents until the code is demonstrably clean.
//
// [Run] is the loop: scope, snapshot, pre-pass, find, merge, judge, prove and fix, gates. [Check]
// gives the verdict for the code as it is now, with no agent. The package prints
// nothing: it reports through [Options.Events], and keeps what it learns in the
// state file, which package state describes.
//
// The verdict is always computed from the state. No words of a model can declare it.
package bugbot

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/config"
	"github.com/bugbot/bugbot/state"
)

// The defaults and limits of a run.
const (
	DefaultJobs     = 4
	DefaultTimeout  = 15 * time.Minute
	DefaultMaxFixes = 20

	// ConfirmAbove is how many find sessions a run may plan without [Options.Confirm] or [Options.MaxSessions].
	ConfirmAbove = 100
	// spareSessions is how far beyond its plan a run may go by default.
	spareSessions = 100
)

// NoTests waives the tests gate when it is the only test command.
const NoTests = "none"

// A Scope says what to review. With nothing set, it is what was last chosen on this
// branch, or else the change against the default branch, or everything if nothing differs.
type Scope struct {
	Paths  []string // relative to Options.Dir; with a change, only its part in them
	All    bool
	Base   string // from the merge base with this revision to the working tree
	Range  string // "A...B"
	Branch string // against the default branch
	Staged bool
}

// Verify is how findings are judged.
type Verify string

// The ways to judge.
const (
	VerifyReferee Verify = "referee" // a skeptic, then a referee; the default
	VerifyVote    Verify = "vote"    // up to five voters, of whom two can refute
	VerifyNone    Verify = "none"    // by consensus alone
)

// A Casting gives a role its own agent, model or effort. Fields left empty are those of the run.
type Casting struct {
	Agent         agent.Agent
	Model, Effort string
}

// RoleConfig is the plain name of [Casting].
type RoleConfig = Casting

// Options are the settings of a command. The zero value works in the current
// directory, on the default scope, with no agent.
type Options struct {
	Dir        string // any folder of the repository
	Scope      Scope
	StateFile  string // relative to Dir; by default bugbot-state.json in the root
	ConfigFile string // relative to Dir; read in place of .bugbot.yaml in the root

	Agents        []agent.Agent // they share the sessions out
	Model, Effort string
	Roles         map[agent.Role]Casting

	Jobs        int           // sessions at a time
	Seed        int64         // of the shuffles
	MaxSessions int           // by default, the plan plus 100
	MaxCost     float64       // US dollars; 0 for no limit
	Timeout     time.Duration // of one session
	Wait        bool          // sit out a quota whose end is known

	Angles     []string // run only these
	Exhaustive bool     // run every angle
	Focus      string   // what finders should give most care to; it narrows nothing
	Intent     string   // what the change is for, as its author says; by default its commit messages
	Shard      Shard    // for [Run]: only find, and only this share; see [Merge]
	Verify     Verify
	Rejudge    bool     // judge the open S2 and S3 findings again
	Strict     bool     // edits go through all the angles, never a recheck
	Test       []string // command lines, in place of those configured or detected
	Prove      bool     // for [Run] and [Review]: prove the blockers, as [Prove] does
	FailFast   bool     // for [Run]: end once the sweeps have a confirmed blocker, and fix nothing
	NoPrepass  bool
	AllowEmpty bool // an empty scope passes if the tests do
	DryRun     bool // plan, and change nothing
	TryTests   bool // in a dry run, also start the tests where proofs would run; see PlannedTool.Trouble

	// NoFix keeps [Run] from changing the code. So do CI, a scope that is not the
	// working tree, and agents that cannot edit.
	NoFix     bool
	MaxFixes  int  // findings to take up
	PatchOnly bool // for [Fix], [Hunt] and [Prove]: return the fixes or tests in Result.Patch, and leave the tree alone

	Sandbox Sandbox  // how a model's code is confined; by default SandboxAuto
	PassEnv []string // the variables that tests may have, though their names look like those of secrets

	Share bool // for [Dismiss] and [Baseline]: write each dismissal to a file under .bugbot/dismissed, for the team

	Record string // a folder in which to save every session, for the agent "replay:DIR"

	// CI keeps a change from grading itself: config, conventions and state come from
	// the base, unless their files lie outside the tree. It implies Strict.
	CI bool

	// Memory, for [PR] and for [Run] with CI, is a folder outside the repository that keeps what was learnt
	// from one push to the next. It is signed if the variable BUGBOT_MEMORY_KEY is set.
	Memory string

	// Confirm is asked before a plan of more than ConfirmAbove find sessions, unless MaxSessions is set.
	// If it is nil or says no, the run ends INCOMPLETE with nothing spent.
	Confirm func(Plan) bool

	// Events, if not nil, is told what happens. Calls come one at a time.
	Events func(Event)
}

// A Sandbox says how far the tests and fixes that a model wrote are confined.
type Sandbox string

// The sandboxes.
const (
	SandboxAuto   Sandbox = "auto"   // the best that the machine has, with the network left alone
	SandboxStrict Sandbox = "strict" // with no network, and not at all if they cannot be confined
	SandboxOff    Sandbox = "off"    // in a copy of the code, with all the user's rights
)

// NewAgent returns the agent that a value of --agent names, such as "claude" or "cmd:./review.sh".
// For "" it returns the first one installed. It returns nil for "none", and for "" if none is installed.
func NewAgent(spec string) (agent.Agent, error) { return backend.New(spec) }

// A Command names the function that a plan or a result is of.
type Command string

// The commands.
const (
	CommandRun    Command = "run"
	CommandCheck  Command = "check"
	CommandProve  Command = "prove"
	CommandFix    Command = "fix"
	CommandReview Command = "review"
	CommandHunt   Command = "hunt"
	CommandWatch  Command = "watch"
)

// A Result is how the code stands when a command ends.
type Result struct {
	Command Command       `json:"command"`
	Verdict state.Verdict `json:"verdict"`
	// Passed says whether the command succeeded. For [Run] and [Check] that is
	// ALL_CLEAN, or an empty scope that was allowed and whose tests pass.
	Passed   bool             `json:"passed"`
	Gates    state.Gates      `json:"gates"`
	Findings []*state.Finding `json:"findings"` // those in scope, of any status, worst first
	Spend    state.Spend      `json:"spend"`    // of this command alone

	// Capped says that the command stopped short at its cap on sessions or on cost, so that another can go on from here.
	Capped bool `json:"-"`

	Fixes []FixResult `json:"fixes,omitempty"` // in the order in which they ended
	Patch string      `json:"patch,omitempty"` // with Options.PatchOnly, all the fixes as `git apply` reads them

	Shard  *Shard        `json:"shard,omitempty"` // a shard's Verdict is always INCOMPLETE
	Review *ReviewReport `json:"review,omitempty"`

	Publish *PublishReport `json:"publish,omitempty"`
	PR      *PRReport      `json:"pr,omitempty"`

	// The rest is for bugbot's own views.
	State *state.State      `json:"-"` // all of it, brought up to date with the code
	Files map[string]string `json:"-"` // the version of each file in scope that is to be reviewed, by path
	Root  string            `json:"-"` // the top of the repository

	Branch string `json:"-"` // checked out there
	Commit string `json:"-"`
}

func (o *Options) check() error {
	switch {
	case !slices.Contains([]Verify{"", VerifyReferee, VerifyVote, VerifyNone}, o.Verify):
		return fault.Causef("%q is no way to verify findings", o.Verify).Remedyf("Use referee, vote or none.")
	case !slices.Contains([]Sandbox{"", SandboxAuto, SandboxStrict, SandboxOff}, o.Sandbox):
		return fault.Causef("%q is no kind of sandbox", o.Sandbox).Remedyf("Use auto, strict or off.")
	case slices.ContainsFunc(o.PassEnv, func(name string) bool { return !config.IsVariableName(name) }):
		return fault.New("--pass-env takes the name of a variable, with no value", "Export the variable, and pass its name.")
	case o.Jobs < 0 || o.MaxSessions < 0 || o.MaxFixes < 0 || !(o.MaxCost >= 0) || o.Timeout < 0:
		return errors.New("jobs, caps and time limits cannot be negative")
	case o.Memory != "" && (!o.CI || o.Shard.Of > 0):
		return fault.New("--memory is for a whole run under --ci; any other run remembers in its state file", "Add --ci and leave out --shard, or use --state.")
	case o.Exhaustive && len(o.Angles) > 0:
		return fault.New("--angle picks some angles and --exhaustive runs them all", "Pass only one of them.")
	case len(o.Test) > 1 && slices.Contains(o.Test, NoTests):
		return fault.New("--test none waives the tests, so it cannot go with a test command",
			"Pass only one of them.")
	}
	o.Agents = slices.DeleteFunc(slices.Clone(o.Agents), func(a agent.Agent) bool { return a == nil })
	for _, a := range o.assignAgents() {
		if o.MaxCost > 0 && !a.Info().ReportsCost {
			return fault.Causef("the agent %q reports no cost that a cap could rely on", a.Name).
				Remedyf("Leave out --max-cost (max_cost in config), and use --max-sessions. A cost cap works with claude, and with api: at openrouter.ai.")
		}
	}
	o.Jobs, o.Timeout = cmp.Or(o.Jobs, DefaultJobs), cmp.Or(o.Timeout, DefaultTimeout)
	o.MaxFixes = cmp.Or(o.MaxFixes, DefaultMaxFixes)
	return o.Shard.check()
}
