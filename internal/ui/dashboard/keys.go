package dashboard

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/tools/proc"
	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/state"
)

// An input is a line being typed: the reason to dismiss findings, or else a search.
type input struct {
	dismisses []string // their ids
	text      string
}

func (m *model) press(k tea.KeyPressMsg) tea.Cmd {
	key := k.String()
	m.flash = render.Span{}
	switch {
	case key == "ctrl+c":
		m.ending = Interrupted
		return tea.Quit
	case m.input != nil:
		return m.edit(k)
	case key == "q":
		m.ending, m.closing = Quit, true
	case m.question != nil:
		m.answer(key)
	case m.offer != nil:
		return m.accept(key)
	case m.help:
		m.help = false
	default:
		return m.command(key)
	}
	return nil
}

func (m *model) answer(key string) {
	switch key {
	case "y", "Y", "n", "N", "enter", "esc":
		m.question.answer <- strings.EqualFold(key, "y")
		m.question = nil
	default:
		m.planTop += m.step(key)
	}
}

func (m *model) command(key string) tea.Cmd {
	switch key {
	case "1", "2", "3":
		m.tab = tab(key[0] - '1')
	case "tab", "right":
		m.tab = (m.tab + 1) % tabs
	case "shift+tab", "left":
		m.tab = (m.tab + tabs - 1) % tabs
	case "?":
		m.help = true
	case "f":
		m.request(bugbot.RequestFull, "Asked for a full review")
	case "t":
		m.request(bugbot.RequestTests, "Asked for the tests")
	default:
		switch {
		case m.tab == findingsTab:
			return m.triage(key)
		case key == "esc":
			m.tab = overviewTab
		case m.tab == activityTab:
			m.log.back -= m.step(key)
		case key == "enter":
			m.tab = findingsTab
		}
	}
	return nil
}

// step returns how many lines down a key moves.
func (m *model) step(key string) int {
	page := max(1, m.bodyHeight()-2)
	return map[string]int{
		"down": 1, "j": 1, "up": -1, "k": -1, "pgdown": page, "space": page, "pgup": -page,
		"G": math.MaxInt32 / 2, "end": math.MaxInt32 / 2, "g": math.MinInt32 / 2, "home": math.MinInt32 / 2,
	}[key]
}

func (m *model) request(r bugbot.Request, said string) {
	select {
	case m.Requests <- r:
		m.flash = render.Green.Of(said)
	default:
	}
}

// triage takes a key of the Findings tab.
func (m *model) triage(key string) tea.Cmd {
	f, open := m.chosen(), m.details.id != ""
	switch {
	case key == "esc" && open:
		m.details = details{}
	case key == "esc" && len(m.marked()) > 0:
		m.list.marked = nil
	case key == "esc" && m.list.search != "":
		m.list.search = ""
	case key == "esc":
		m.tab = overviewTab
	case key == "/" && !open:
		m.input = &input{text: m.list.search}
	case key == "s" && !open:
		m.list.nextStatus()
	case key == "p" && !open:
		m.list.nextPriority()
	case f == nil:
	case key == "enter":
		m.details = details{id: f.ID}
	case key == "d":
		m.input = &input{dismisses: ids(m.targets())}
	case key == "z" && open:
		m.details = details{id: f.ID, unfolded: !m.details.unfolded}
	case key == "x" && !open:
		m.list.toggle(f)
		m.list.move(m.list.shown(m.all()), 1)
	case key == "a" && !open:
		m.list.toggle(m.list.shown(m.all())...)
	case key == "P":
		m.propose("prove")
	case key == "F":
		m.propose("fix")
	case key == "e":
		cmd, err := editor(m.root, f)
		if !m.failed(err) {
			return tea.ExecProcess(cmd, func(err error) tea.Msg { return edited{err} })
		}
	case open:
		m.details.top += m.step(key)
	default:
		m.list.move(m.list.shown(m.all()), m.step(key))
	}
	return nil
}

func (m *model) edit(k tea.KeyPressMsg) tea.Cmd {
	in := m.input
	switch k.String() {
	case "esc":
		m.typed("")
		m.input = nil
	case "enter":
		if in.dismisses == nil {
			m.input = nil
		} else if strings.TrimSpace(in.text) != "" {
			m.input, m.flash = nil, render.Dim.Of("Dismissing "+named(in.dismisses)+"…")
			m.dismissing++
			return func() tea.Msg { return m.dismiss(in.dismisses, in.text) }
		}
	case "backspace", "ctrl+h":
		_, size := utf8.DecodeLastRuneInString(in.text)
		m.typed(in.text[:len(in.text)-size])
	case "ctrl+u":
		m.typed("")
	default:
		m.typed(in.text + k.Text)
	}
	return nil
}

// dismiss closes findings until one fails. It runs outside the program's goroutine.
func (m *model) dismiss(ids []string, reason string) (done dismissed) {
	for _, id := range ids {
		f, err := m.Dismiss(id, reason)
		if err != nil {
			done.err = err
			break
		}
		done.findings = append(done.findings, f)
	}
	return done
}

// named returns the one id, or else how many there are.
func named(ids []string) string {
	if len(ids) == 1 {
		return ids[0]
	}
	return fmt.Sprintf("%d findings", len(ids))
}

func (m *model) typed(text string) {
	m.input.text = text
	if m.input.dismisses == nil {
		m.list.search, m.list.id, m.list.at = text, "", 0
	}
}

// editor returns the command that opens a finding's file at its line.
// It has no time limit, since ending it would lose what the person has typed.
func editor(root string, f *state.Finding) (*exec.Cmd, error) {
	argv, err := proc.Split(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR")))
	if err != nil || len(argv) == 0 {
		return nil, fault.New("no editor is named", "Set VISUAL or EDITOR to its command.")
	}
	name := filepath.FromSlash(f.File)
	path := filepath.Join(root, name) // absolute, so that no editor takes it for a flag
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !filepath.IsLocal(name) {
		return nil, fmt.Errorf("%s is no file of this working tree", f.File)
	}
	line := max(1, f.Line)
	switch place := fmt.Sprintf("%s:%d", path, line); strings.TrimSuffix(filepath.Base(argv[0]), ".exe") {
	case "code", "code-insiders", "codium", "cursor":
		argv = append(argv, "--goto", place)
	case "subl", "zed", "hx", "helix":
		argv = append(argv, place)
	default:
		argv = append(argv, fmt.Sprint("+", line), path)
	}
	return exec.Command(argv[0], argv[1:]...), nil
}
