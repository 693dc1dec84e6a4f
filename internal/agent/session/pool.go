// Package session runs agent sessions: in parallel, within the caps, each in its own copy of the code.
//
// It owns what every stage has in common: the retry, the back-off, the choice
// among agents, the transcript, and the one save that stores a session together
// with what it yielded. A stage only says what to ask and how to read the answer.
package session

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/transcript"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/state"
)

// ErrNothingToAsk is returned by Job.Ask to drop a job that has become pointless while it waited.
var ErrNothingToAsk = errors.New("nothing left to ask")

// A Failure is a job that failed on each of its tries. The pool goes on with others.
type Failure struct {
	Err   error
	Agent string // that ran the last try
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// Config is what a pool works with.
type Config struct {
	Agents      []Agent
	Jobs        int
	MaxSessions int
	MaxCost     float64 // 0 for no limit
	Timeout     time.Duration
	Wait        bool // sit out a quota whose end is known

	Backoff  time.Duration // the first pause after throttling; it doubles
	Patience time.Duration // how long an agent may go on throttling

	Run         int
	Repo        *workspace.Repo
	Store       *state.Store
	Transcripts *transcript.Folder
	Observer    Observer
	Record      func(Completed, *state.State) error // if not nil, is given each session and the state after it
}

// An Observer is told what a pool does, from several goroutines.
type Observer interface {
	Started(r state.Session)
	Active(r state.Session, activity string)
	Finished(r state.Session, summary string)
	Notice(message string)
}

// A Job is one question for an agent.
type Job struct {
	Role    agent.Role
	Angle   string
	Subject string        // what it looks at, in a few words
	Rank    int           // lower goes first
	Avoid   string        // an agent to pass over if there is another
	Timeout time.Duration // if shorter than the pool's; a job that runs out of its own time is not tried again

	Snapshot *workspace.Snapshot    // the code to work on
	Copy     *workspace.Copy        // for a role that edits: the caller's own copy, which is reset to Snapshot before each try
	Prepare  func(dir string) error // with Copy: is called after each reset

	// Ask is called when the job's turn has come, so that few prompts exist at once.
	Ask func() (task agent.Task, prompt string, err error)
	// Read validates an answer. It is also given what a failed session left, to keep what is good.
	Read func(Answer) (Reading, error)
}

// An Answer is the text that a session ended with.
type Answer struct {
	Text    string
	Dir     string // the copy that it worked in
	Session string
	Agent   string
	Replay  bool
	NoTools bool
}

// A Reading is what an answer means for the state. Any field may be left out.
type Reading struct {
	Keep    func(*state.State) // applied even if the session failed
	Credit  func(*state.State) // applied only if it did not, in the same save
	Summary func() string      // what it yielded, in a few words; called after the save
	After   func()             // called last
	Edits   patch.Patch        // what the session changed in its copy, for a recording
}

// Completed is a finished session, as a recording needs it.
type Completed struct {
	Task             agent.Task
	Snapshot         *workspace.Snapshot
	Dir, Text, Error string
	Edits            patch.Patch
}

// A Pool runs jobs. It is safe for concurrent use.
type Pool struct {
	Config
	slots *slots
	team  *team

	halted chan struct{} // closed when stop is first set

	mu           sync.Mutex
	sessionEnded *sync.Cond // signalled when a session ends
	started      int        // sessions that count against the cap
	running      int        // those of them that have not ended
	open         int        // jobs that have not ended
	spend        state.Spend
	maxCost      float64 // the most that one session has cost
	reserved     float64 // the budgets of the running sessions
	stop         error
	failures     map[agent.Role][]*Failure
	copies       []*lease                      // idle
	leads        map[sharedStart]chan struct{} // each is closed when its first session is under way
}

// NewPool returns a pool. Close it to remove its copies.
func NewPool(c Config) *Pool {
	p := &Pool{Config: c, slots: newSlots(c.Jobs), team: newTeam(c.Agents), halted: make(chan struct{}), failures: map[agent.Role][]*Failure{}}
	p.leads = map[sharedStart]chan struct{}{}
	p.sessionEnded = sync.NewCond(&p.mu)
	return p
}

// Start queues jobs in order, and returns a function that waits for them.
// Each job's error is nil, a [*Failure], a [*Stop], or one that should end the run.
func (p *Pool) Start(ctx context.Context, jobs ...Job) (wait func() []error) {
	p.mu.Lock()
	p.open += len(jobs)
	p.mu.Unlock()
	errs := make([]error, len(jobs))
	var wg sync.WaitGroup
	for i, job := range jobs {
		turn := p.slots.queue(job.Rank)
		wg.Go(func() {
			<-turn
			defer p.slots.release()
			errs[i] = p.do(ctx, job)
			p.ended(job, errs[i])
		})
	}
	return func() []error {
		wg.Wait()
		return errs
	}
}

func (p *Pool) ended(job Job, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open--
	if f, ok := errors.AsType[*Failure](err); ok {
		p.failures[job.Role] = append(p.failures[job.Role], f)
	}
}

// Failures returns the jobs in these roles that were given up on.
func (p *Pool) Failures(roles ...agent.Role) (failures []*Failure) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, role := range roles {
		failures = append(failures, p.failures[role]...)
	}
	return failures
}

// Do runs one job.
func (p *Pool) Do(ctx context.Context, job Job) error { return p.Start(ctx, job)()[0] }

// Stopped returns why the pool starts no more sessions, or nil.
func (p *Pool) Stopped() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stop
}

// halt records the first reason to stop, and returns that. An error outranks a mere Stop.
func (p *Pool) halt(err error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.haltLocked(err)
}

func (p *Pool) haltLocked(err error) error {
	if p.stop == nil {
		close(p.halted)
	}
	if p.stop == nil || IsStop(p.stop) && !IsStop(err) {
		p.stop = err
	}
	return p.stop
}

// IsFailure reports whether err is a [*Failure].
func IsFailure(err error) bool {
	_, ok := errors.AsType[*Failure](err)
	return ok
}

// FirstFatal returns the first error that should end the run, or nil. Failures and
// stops are not among those: the state shows what they left undone.
func FirstFatal(errs []error) error {
	for _, err := range errs {
		if err != nil && !IsFailure(err) && !IsStop(err) {
			return err
		}
	}
	return nil
}
