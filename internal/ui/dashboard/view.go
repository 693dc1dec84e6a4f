package dashboard

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/ui/render"
)

const labelWidth = 10

func (m *model) View() tea.View {
	v := tea.NewView(strings.Join(m.screen(), "\n"))
	v.AltScreen = true
	return v
}

// screen returns exactly as many lines as the terminal has, none of them too wide.
func (m *model) screen() []string {
	body := make([]string, m.bodyHeight())
	copy(body, m.body())
	lines := slices.Concat([]string{m.header(), m.line(render.Dim.Of(strings.Repeat("─", m.width)))}, body, []string{m.footer()})
	lines = lines[max(0, len(lines)-m.height):]
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, m.width, "…")
	}
	return lines
}

func (m *model) bodyHeight() int { return max(0, m.height-3) }

func (m *model) body() []string {
	switch {
	case m.question != nil:
		return window(m.lines(func(p *render.Printer) { p.Plan(m.question.plan) }), &m.planTop, m.bodyHeight())
	case m.offer != nil:
		return m.offerPage()
	case m.help:
		return m.helpPage()
	case m.tab == findingsTab:
		return m.findingsPage()
	case m.tab == activityTab:
		return m.activityPage()
	}
	return m.overview()
}

func (m *model) lines(write func(*render.Printer)) []string {
	return render.Lines(m.width, m.colour, write)
}

func (m *model) line(spans ...render.Span) string {
	return m.lines(func(p *render.Printer) { p.Line(spans...) })[0]
}

func (m *model) field(label string, spans ...render.Span) string {
	return m.line(append([]render.Span{render.Dim.Pad(label, max(labelWidth, len(label)+1))}, spans...)...)
}

// cell returns text cut or padded to a width.
func cell(style render.Style, text string, width int) render.Span {
	return style.Pad(ansi.Truncate(render.Safe(text), max(0, width), "…"), width)
}

// tail returns the end of text, if all of it is wider than width.
func tail(text string, width int) string {
	text = render.Safe(text)
	if over := ansi.StringWidth(text) - width; over > 0 {
		return ansi.TruncateLeft(text, over+1, "…")
	}
	return text
}

// window returns the lines from *top that fit, having brought *top into range.
func window[Line any](lines []Line, top *int, height int) []Line {
	*top = max(0, min(*top, len(lines)-height))
	return lines[*top:min(len(lines), *top+height)]
}

func (m *model) header() string {
	var right []render.Span
	room := m.width - len(m.Title)
	for i, name := range []string{"Overview", "Findings", "Activity"} {
		span := render.Dim.Of(fmt.Sprintf(" %d %s ", i+1, name))
		if tab(i) == m.tab {
			span = (render.Bold + ";" + render.Cyan).Of(fmt.Sprintf("[%d %s]", i+1, name))
		}
		right, room = append(right, span), room-len(span.Text)
	}
	place := ""
	if m.root != "" {
		commit := " " + m.commit[:min(7, len(m.commit))] + " "
		place = ansi.Truncate(render.Safe(strings.TrimRight("  "+filepath.Base(m.root)+" "+m.branch, " ")), max(0, room-len(commit)), "…") + commit
	}
	return m.line(append([]render.Span{render.Bold.Of(m.Title), cell(render.Plain, place, room)}, right...)...)
}

func (m *model) footer() string {
	switch in := m.input; {
	case in != nil:
		label := "Search: "
		if in.dismisses != nil {
			label = "Reason to dismiss " + named(in.dismisses) + ": "
		}
		return m.line(render.Bold.Of(label), render.Plain.Of(tail(in.text, m.width-len(label)-1)+"█"))
	case m.question != nil:
		return m.line((render.Bold + ";" + render.Yellow).Of("Start " + text.Count(m.question.plan.FindSessions, "find session") + "? [y/N]"))
	case m.offer != nil:
		return m.line((render.Bold + ";" + render.Yellow).Of(m.offer.question()))
	case m.flash.Text != "":
		return m.line(m.flash)
	}
	keys := "Tab next page  Enter findings"
	switch {
	case m.help:
		return m.line(render.Dim.Of("Any key goes back"))
	case m.tab == findingsTab && m.details.id != "":
		keys = "Esc back  z analysis  P prove  F fix  d dismiss  e edit"
	case m.tab == findingsTab:
		keys = "Enter open  / search  x mark  P prove  F fix  d dismiss  e edit"
	case m.tab == activityTab:
		keys = "↑↓ scroll  g oldest  G follow"
	case m.Requests != nil:
		keys += "  f full review  t tests"
	}
	return m.line(render.Dim.Of(keys + "  ? help  q quit"))
}

func (m *model) helpPage() (lines []string) {
	keys := [][2]string{
		{"1 2 3, Tab, ← →", "Overview, Findings, Activity"},
		{"↑ ↓, j k", "move by a line"},
		{"PgUp PgDn", "move by a page"},
		{"g G", "go to the top, or the end"},
		{"Enter", "open a finding"},
		{"Esc", "go back, or drop the marks or the search"},
		{"/", "search the findings"},
		{"s p", "filter them by status, or by lowest priority"},
		{"z", "show the open finding's analysis and test, or fold them"},
		{"x a", "mark a finding, or all that are listed"},
		{"d", "dismiss the chosen findings, with a reason"},
		{"P F", "prove them, or fix them; asks first, as it spends money"},
		{"e", "open $VISUAL or $EDITOR at its line"},
	}
	if m.Requests != nil {
		keys = append(keys, [2]string{"f", "start a full review"}, [2]string{"t", "run the tests"})
	}
	for _, k := range append(keys, [2]string{"q, Ctrl-C", "stop the agents and quit; what was finished is saved"}) {
		lines = append(lines, m.line(render.Cyan.Pad(k[0], 18), render.Plain.Of(k[1])))
	}
	return append(lines, "", m.line(render.Dim.Of("Angles and triggers:  · to come   ◐ partly done   ✓ done   ✗ failed")))
}
