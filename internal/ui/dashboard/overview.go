package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/verdict/order"
	"github.com/bugbot/bugbot/internal/ui/render"
)

const barWidth = 12

// overview lays out the first page. What has a fixed size comes first; the angles, the running
// sessions and the worst findings share the rest.
func (m *model) overview() []string {
	if m.plan != nil && m.watch == nil && m.progress.Total == 0 && len(m.angles) == 0 && m.stage != "finished" {
		return m.planPage()
	}
	top := slices.Concat(m.panelLines(), m.about(), m.status(), []string{""}, m.gateLines(), []string{"", m.triggerLine()})
	counts := slices.Concat(m.chart(), []string{m.field("Findings", render.Plain.Of(render.Tally(m.all())))})
	if m.bodyHeight()-len(top)-len(counts) < 6 {
		top = slices.DeleteFunc(top, func(line string) bool { return line == "" })
	}
	room := m.bodyHeight() - len(top) - len(counts)
	tasks := 0
	if m.plan != nil && (m.watch == nil || len(m.running) > 0) { // its rows are kept, so that the page does not jump
		tasks = max(1, min(max(m.plan.Jobs, len(m.running)), room/2))
	}
	grid := m.angleGrid(max(1, room-tasks))
	running := m.taskLines(tasks)
	room -= len(grid) + len(running)
	if room > 2 {
		counts, room = append([]string{""}, counts...), room-1
	}
	return slices.Concat(top, grid, running, counts, m.worst(room))
}

// planPage is the Overview until the first session: the whole plan, as plain output has it.
func (m *model) planPage() []string {
	plan := m.lines(func(p *render.Printer) { p.Plan(m.plan) })
	return slices.Concat(m.panelLines(), plan, m.status()[:1], []string{""}, m.gateLines(),
		[]string{"", m.field("Findings", render.Plain.Of(render.Tally(m.all())))})
}

func (m *model) panelLines() (lines []string) {
	for _, l := range m.panel.Lines {
		lines = append(lines, m.field(l.Label, render.Plain.Of(l.Text)))
	}
	if !m.panel.Until.IsZero() {
		lines = append(lines, m.field(m.panel.Countdown, render.Bold.Of(clock(m.panel.Until.Sub(m.now)))))
	}
	if len(lines) > 0 {
		lines = append(lines, "")
	}
	return lines
}

// about says what is reviewed, and by whom.
func (m *model) about() []string {
	scope := m.gates.Scope + ": " + text.Count(m.gates.Files, "file")
	if m.gates.Scope == "" {
		scope = "being worked out"
	}
	if m.plan == nil {
		lines, last := []string{m.field("Scope", render.Plain.Of(scope))}, m.lastRun
		if last.Number > 0 {
			by := cmp.Or(strings.TrimSpace(last.Agent+" "+last.Model), "no agent")
			lines = append(lines, m.field("Last run", render.Plain.Of(last.Started.Local().Format("2 Jan 15:04")+", with "+by)))
		}
		return lines
	}
	if m.watch == nil {
		scope = render.Scope(m.plan)
	}
	agents := strings.ReplaceAll(render.Agents(m.plan), "\n", ". ")
	return []string{m.field("Scope", render.Plain.Of(scope)), m.field("Agent", render.Plain.Of(agents))}
}

// status says what is going on, and what it has cost.
func (m *model) status() []string {
	left := ""
	if s := m.progress.SecondsLeft - m.now.Sub(m.estimated).Seconds(); s >= 1 {
		left = ", about " + render.Duration(s) + " left"
	}
	switch w := m.watch; {
	case w != nil:
		doing := render.Bold.Of(string(w.Activity))
		if w.Activity == bugbot.WatchPaused {
			doing.Style = render.Yellow
		}
		if w.Message != "" {
			left = ": " + text.Line(w.Message)
		}
		budget := fmt.Sprintf(" %d of %s this hour%s", w.Budget-w.Left, text.Count(w.Budget, "session"), m.cost(m.spent.Cost, m.spent.EstimatedCost))
		return []string{m.field("Watcher", doing, render.Plain.Of(left)), m.field("Spent", append(bar(w.Budget-w.Left, w.Budget), render.Plain.Of(budget))...)}
	case m.plan == nil:
		return []string{m.field("Spent", render.Plain.Of(render.Spend(m.spent)))}
	}
	p, round := m.progress, ""
	if m.plan.Round > 1 {
		round = fmt.Sprintf(", round %d", m.plan.Round)
	}
	total := cmp.Or(p.Total, m.plan.FindSessions)
	spent := fmt.Sprintf(" %s of %s (cap %s)%s", text.Number(p.Done), text.Count(total, "session"), text.Number(cmp.Or(p.Cap, m.plan.MaxSessions)), m.cost(p.Cost, p.EstimatedCost))
	return []string{
		m.field("Stage", render.Bold.Of(m.stage), render.Plain.Of(round+"; "+clock(m.now.Sub(m.began))+" so far"+left)),
		m.field("Spent", append(bar(p.Done, total), render.Plain.Of(spent))...),
	}
}

func (m *model) cost(reported, estimated float64) string {
	switch dollars := text.Dollars(reported, estimated); {
	case m.plan != nil && m.plan.MaxCost > 0:
		return fmt.Sprintf(", %s (cap $%.2f)", cmp.Or(dollars, "$0.00"), m.plan.MaxCost)
	case dollars != "":
		return ", " + dollars
	}
	return ""
}

func bar(done, total int) []render.Span {
	full := max(0, min(barWidth, barWidth*done/max(1, total)))
	return []render.Span{render.Cyan.Of(strings.Repeat("█", full)), render.Dim.Of(strings.Repeat("░", barWidth-full))}
}

func (m *model) gateLines() (lines []string) {
	if m.verdict != "" { // with all its notes, however many lines that takes
		lines = m.lines(func(p *render.Printer) {
			p.Hang(render.VerdictStyle(m.verdict).Of(string(m.verdict)+": "), render.Plain.Of(render.Safe(render.VerdictScope(m.gates))))
		})
	}
	label := "Gates"
	for _, g := range render.Gates(m.gates) {
		lines, label = append(lines, m.field(label, g.Mark(), render.Plain.Pad(g.Name, labelWidth), render.Plain.Of(g.Words()))), ""
	}
	return lines
}

// chart draws the new findings of the latest iterations, one column each.
func (m *model) chart() []string {
	counts := m.yields()
	if len(counts) == 0 {
		return nil
	}
	counts = counts[max(0, len(counts)-max(1, m.width-labelWidth-32)):]
	most, bars := slices.Max(counts), []rune("▁▂▃▄▅▆▇█")
	var spans []render.Span
	for _, n := range counts {
		if n == 0 {
			spans = append(spans, render.Dim.Of("_"))
		} else {
			spans = append(spans, render.Yellow.Of(string(bars[(n*len(bars)-1)/most])))
		}
	}
	return []string{m.field("New", append(spans, render.Dim.Of(fmt.Sprintf("  per iteration, at most %d", most)))...)}
}

func (m *model) taskLines(rows int) []string {
	if rows == 0 {
		return nil
	}
	lines := make([]string, rows)
	lines[0] = m.field("Running", render.Dim.Of("no session"))
	label, name := "Running", 0
	for _, t := range m.running {
		name = min(max(name, len(t.name)), widestAngle)
	}
	for i, t := range m.running[:min(rows, len(m.running))] {
		if more := len(m.running) - i; i == rows-1 && more > 1 && i > 0 {
			lines[i] = m.field("", render.Dim.Of(fmt.Sprintf("and %d more", more)))
			break
		}
		subject := cell(render.Plain, t.subject, (m.width-labelWidth-name-8)*9/20)
		if t.doing == "" {
			subject = render.Plain.Of(t.subject)
		}
		lines[i], label = m.field(label, render.Dim.Pad(clock(m.now.Sub(t.since)), 5), render.Plain.Of(" "), cell(render.Cyan, t.name, name),
			render.Plain.Of(" "), subject, render.Dim.Of(" "+text.Line(t.doing))), ""
	}
	return lines
}

// worst lists the first open entries.
func (m *model) worst(rows int) (lines []string) {
	for _, e := range order.Entries(m.all()) {
		if !e.Live() || len(lines) >= rows {
			break
		}
		spans := m.row(e.Finding)
		if len(e.Also) > 0 {
			spans = append(spans, render.Dim.Of(" + "+strings.Join(ids(e.Also), " + ")))
		}
		lines = append(lines, m.field("", spans...))
	}
	return lines
}
