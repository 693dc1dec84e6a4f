package dashboard

import (
	"fmt"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/state"
)

// The messages of the model, beside events, panels and those of the terminal.
type (
	delivery struct {
		now      time.Time
		messages []tea.Msg
	}
	question struct {
		plan   *bugbot.Plan
		answer chan<- bool
	}
	saved struct {
		result *bugbot.Result
		err    error
	}
	dismissed struct {
		findings []*state.Finding
		err      error
	}
	edited  struct{ err error }
	closing struct{}
)

type tab int

const (
	overviewTab tab = iota
	findingsTab
	activityTab
	tabs
)

// A model is the state of the screen. Only the program's goroutine touches it.
type model struct {
	Config
	board
	colour        bool
	width, height int
	now           time.Time

	tab      tab
	panel    Panel
	list     list
	details  details
	log      activity
	help     bool
	question *question
	offer    *offer
	planTop  int    // the first line shown of the plan in question
	input    *input // the line being typed
	flash    render.Span

	dismissing int // calls under way
	closing    bool
	ending     Ending
}

func newModel(c Config, colour bool, now time.Time) *model {
	return &model{
		Config: c, colour: colour, now: now, width: 80, height: 24,
		list: list{statuses: c.Statuses, minPriority: strings.ToLower(c.MinPriority)},
	}
}

func (m *model) Init() tea.Cmd { return nil }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	cmd := m.update(msg)
	if m.closing && m.input == nil && m.dismissing == 0 { // or the rest of the line would go to the shell
		return m, tea.Quit
	}
	return m, cmd
}

func (m *model) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case delivery:
		m.now = msg.now
		for _, inner := range msg.messages {
			m.update(inner)
		}
	case bugbot.Event:
		m.log.add(msg, m.watch)
		m.apply(msg)
	case Panel:
		m.panel = msg
	case question:
		m.question, m.planTop = &msg, 0
	case closing:
		m.closing = true
	case saved:
		if !m.failed(msg.err) {
			m.load(msg.result)
			m.log.load(msg.result.State)
		}
	case dismissed:
		m.dismissing--
		for _, f := range msg.findings {
			m.put(f)
			delete(m.list.marked, f.ID)
		}
		if done := ids(msg.findings); !m.failed(msg.err) {
			m.flash = render.Green.Of("Dismissed " + named(done) + "; `bugbot state reopen " + strings.Join(done, " ") + "` takes that back")
		}
		if len(msg.findings) > 0 {
			return m.reload()
		}
	case ran:
		if msg.err != nil {
			m.flash = render.Yellow.Of("`bugbot " + msg.verb + "` ended with " + msg.err.Error())
		}
		return m.reload()
	case edited:
		if msg.err != nil {
			m.failed(fmt.Errorf("the editor failed: %w", msg.err))
		}
		return m.reload()
	case tea.WindowSizeMsg:
		if msg.Width > 0 && msg.Height > 0 {
			m.width, m.height = msg.Width, msg.Height
		}
	case tea.PasteMsg:
		if m.input != nil {
			m.typed(m.input.text + strings.Join(strings.Fields(msg.Content), " "))
		}
	case tea.KeyPressMsg:
		return m.press(msg)
	}
	return nil
}

// failed shows an error, if there is one.
func (m *model) failed(err error) bool {
	if err != nil {
		m.flash = render.Red.Of(strings.ReplaceAll(err.Error(), "\n", ". "))
	}
	return err != nil
}

func (m *model) reload() tea.Cmd {
	if m.Reload == nil {
		return nil
	}
	return func() tea.Msg {
		r, err := m.Reload()
		return saved{r, err}
	}
}
