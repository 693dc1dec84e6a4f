// Package dashboard draws the events of a command on the whole terminal, and lets a person triage its findings.
//
// The command runs in the caller's goroutine and only ever adds to an inbox, so a slow
// terminal or an open editor cannot delay it. Every line is made by a [render.Printer],
// which keeps outside text from acting on the terminal.
package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/term"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/service/patrol"
	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/state"
)

const (
	framesPerSecond = 20
	crowdedInbox    = 1000 // messages, past which those about an agent's tools are dropped
)

// Config is what a dashboard needs from its caller.
type Config struct {
	Title string // the command, such as "bugbot run"

	// Dismiss closes a finding. It is called from a goroutine of its own.
	Dismiss func(id, reason string) (*state.Finding, error)
	// Reload, if not nil, is called after a dismissal or an edit, where no events would follow.
	Reload func() (*bugbot.Result, error)
	// Command returns the process that proves or fixes findings, not yet started, or says why none can start now.
	// It is nil where the dashboard's own command holds the state.
	Command func(verb string, ids []string) (*exec.Cmd, error)
	// Requests, if not nil, is sent what the keys f and t ask for. It needs a buffer: nothing waits for room.
	Requests chan<- bugbot.Request

	// Statuses and MinPriority filter the findings at first. They must be valid for filter.Parse.
	Statuses    []string
	MinPriority string
}

// A Panel is a few lines of the caller's own, at the top of the Overview.
type Panel struct {
	Lines     []PanelLine
	Countdown string    // the label of a last line, which counts down to Until
	Until     time.Time // zero for no countdown
}

// A PanelLine is some text after a label of up to nine characters.
type PanelLine struct{ Label, Text string }

// An Ending is why a dashboard closed.
type Ending int

// The endings.
const (
	Closed      Ending = iota // by the caller
	Quit                      // by the key q
	Interrupted               // by Ctrl-C
)

// A Dashboard takes the terminal when it first has something to show, and keeps it until it is closed.
// Its methods are safe for concurrent use.
type Dashboard struct {
	ctx     context.Context
	inbox   *inbox
	model   *model
	program *tea.Program
	start   sync.Once
	stop    context.CancelFunc
	done    chan struct{}
	err     error
}

// Suits reports whether these streams are a terminal on which a person can use a dashboard.
func Suits(in io.Reader, out io.Writer) bool {
	terminal := func(stream any) bool {
		f, ok := stream.(*os.File)
		return ok && term.IsTerminal(int(f.Fd()))
	}
	ci, _ := strconv.ParseBool(os.Getenv("CI"))
	return !ci && os.Getenv("TERM") != "dumb" && terminal(in) && terminal(out) && inForeground(in.(*os.File))
}

// New returns a dashboard, and a context for the command, which ends when the person quits or the terminal fails.
func New(ctx context.Context, in io.Reader, out io.Writer, c Config) (*Dashboard, context.Context) {
	d := &Dashboard{inbox: &inbox{wake: make(chan struct{}, 1)}, done: make(chan struct{})}
	d.ctx, d.stop = context.WithCancel(ctx)
	d.model = newModel(c, os.Getenv("NO_COLOR") == "", time.Now())
	d.program = tea.NewProgram(d.model, tea.WithInput(in), tea.WithOutput(out), tea.WithoutSignalHandler(), tea.WithFPS(framesPerSecond))
	return d, d.ctx
}

// Event shows an event. A plan of round 1 starts the angles, the chart and the spend afresh.
func (d *Dashboard) Event(e bugbot.Event) { d.send(e) }

// SetPanel replaces the panel.
func (d *Dashboard) SetPanel(p Panel) {
	p.Lines = slices.Clone(p.Lines)
	d.send(p)
}

// Browse shows a saved state until the person quits.
func (d *Dashboard) Browse(r *bugbot.Result) {
	d.send(saved{result: r})
	<-d.done
}

// Confirm asks whether to go on with a plan, and waits for the answer.
func (d *Dashboard) Confirm(plan bugbot.Plan) bool {
	answer := make(chan bool, 1)
	d.send(question{&plan, answer})
	select {
	case yes := <-answer:
		return yes
	case <-d.ctx.Done():
		return false
	}
}

// Close gives the terminal back. It waits for an open editor, and for a line that is being typed.
func (d *Dashboard) Close() (Ending, error) {
	d.start.Do(func() { close(d.done) })
	d.inbox.put(closing{})
	<-d.done
	d.stop()
	return d.model.ending, d.err
}

func (d *Dashboard) send(msg tea.Msg) {
	select {
	case <-d.done:
		return
	default:
	}
	d.inbox.put(msg)
	d.start.Do(func() {
		go d.deliver()
		go func() {
			_, d.err = d.program.Run()
			d.stop()
			close(d.done)
		}()
	})
}

// deliver hands the inbox to the program, at most once a frame, and keeps its clock going.
func (d *Dashboard) deliver() {
	clock := time.NewTicker(time.Second)
	defer clock.Stop()
	for {
		select {
		case <-d.ctx.Done():
			d.program.Quit()
			return
		case <-d.inbox.wake:
		case <-clock.C:
		}
		d.program.Send(delivery{time.Now(), d.inbox.take()})
		time.Sleep(time.Second / framesPerSecond)
	}
}

// An inbox is a queue that never makes a sender wait.
type inbox struct {
	mu       sync.Mutex
	messages []tea.Msg
	wake     chan struct{}
}

func (in *inbox) put(msg tea.Msg) {
	in.mu.Lock()
	defer in.mu.Unlock()
	e, _ := msg.(bugbot.Event)
	switch {
	case e.Kind == bugbot.SessionActive && len(in.messages) > crowdedInbox:
		return
	case carriesState(msg): // while an editor is open, each save would add a copy
		in.messages = slices.DeleteFunc(in.messages, carriesState)
	}
	in.messages = append(in.messages, msg)
	select {
	case in.wake <- struct{}{}:
	default:
	}
}

func carriesState(msg tea.Msg) bool {
	e, _ := msg.(bugbot.Event)
	return e.Kind == bugbot.GatesChanged || e.Kind == bugbot.Watching && e.Result != nil
}

func (in *inbox) take() (messages []tea.Msg) {
	in.mu.Lock()
	defer in.mu.Unlock()
	messages, in.messages = in.messages, nil
	return messages
}

// PatrolPanel returns how a patrol stands. A note, if there is one, takes the place of the count of issues.
func PatrolPanel(st patrol.Status, note string) Panel {
	p := Panel{Countdown: "Next scan", Lines: []PanelLine{
		{Label: "Patrol", Text: string(st.Stage)},
		{Label: "Attempts", Text: fmt.Sprintf("%d of %d", st.Attempts, st.MaxAttempts)},
		{Label: "Issues", Text: cmp.Or(note, render.PatrolIssues(st))},
	}}
	switch st.Stage {
	case patrol.Waiting, patrol.Retrying:
		p.Until = st.Next
	case patrol.Blocked:
		p.Lines[0].Text = render.PatrolStage(st)
	}
	if st.Error != "" {
		p.Lines = append(p.Lines, PanelLine{Label: "Failure", Text: text.Line(st.Error)})
	}
	return p
}
