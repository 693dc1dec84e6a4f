package dashboard

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/state"
)

// An offer is a command that spends money, and waits for a yes.
type offer struct {
	verb     string // "prove" or "fix"
	findings []*state.Finding
}

// ran says that such a command has given the terminal back.
type ran struct {
	verb string
	err  error
}

func ids(findings []*state.Finding) (all []string) {
	for _, f := range findings {
		all = append(all, f.ID)
	}
	return all
}

// propose asks whether to prove or fix the chosen findings, unless that could not start.
func (m *model) propose(verb string) {
	if m.Command == nil {
		m.flash = render.Red.Of("This run holds the state. When it has ended: bugbot " + verb + " " + strings.Join(ids(m.targets()), " "))
		return
	}
	if _, err := m.Command(verb, ids(m.targets())); !m.failed(err) {
		m.offer = &offer{verb, m.targets()}
	}
}

// accept takes the answer to an offer. Any key but y declines.
func (m *model) accept(key string) tea.Cmd {
	o := m.offer
	m.offer = nil
	if !strings.EqualFold(key, "y") {
		return nil
	}
	cmd, err := m.Command(o.verb, ids(o.findings)) // again, as a run may have begun while the question stood
	if m.failed(err) {
		return nil
	}
	m.list.marked = nil
	return tea.Exec(paused{cmd}, func(err error) tea.Msg { return ran{o.verb, err} })
}

func (m *model) offerPage() []string {
	what := "An agent writes a test for each of these, and bugbot runs it. Your files stay as they are."
	if m.offer.verb == "fix" {
		what = "An agent writes a test and a fix for each of these. A verified fix is applied to your files, uncommitted."
	}
	lines := append(m.lines(func(p *render.Printer) { p.Hang(render.Plain.Of(""), render.Plain.Of(what)) }), "")
	for _, f := range m.offer.findings {
		lines = append(lines, m.line(m.row(f)...))
	}
	return lines
}

func (o *offer) question() string {
	return fmt.Sprintf("Run `bugbot %s` on %s? This spends money. [y/N]", o.verb, text.Count(len(o.findings), "finding"))
}

// paused is a command whose last words can be read before the dashboard covers them.
type paused struct{ *exec.Cmd }

func (p paused) SetStdin(r io.Reader)  { p.Stdin = r }
func (p paused) SetStdout(w io.Writer) { p.Stdout = w }
func (p paused) SetStderr(w io.Writer) { p.Stderr = w }

func (p paused) Run() error {
	err := p.Cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); err == nil || ok && exit.ExitCode() != 130 {
		fmt.Fprint(p.Stdout, "\nPress Enter to go back to the dashboard. ")
		_, _ = bufio.NewReader(p.Stdin).ReadString('\n') // a closed terminal is as good as Enter
	}
	return err
}
