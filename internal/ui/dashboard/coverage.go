package dashboard

import (
	"fmt"
	"slices"
	"sync"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/triggers"
)

const widestAngle = 23 // of a column of the grid

var (
	markDue    = render.Dim.Of("·")
	markPartly = render.Yellow.Of("◐")
	markDone   = render.Green.Of("✓")
	markFailed = render.Red.Of("✗")
)

// builtIn is enough for the triggers, as a repository's own angles stand in for none.
var builtIn = sync.OnceValues(func() (*angles.Catalogue, error) { return angles.NewCatalogue() })

// triggerLine ticks a trigger only if the gates count it. One that some session has exercised is partly done.
func (m *model) triggerLine() string {
	var exercised []triggers.Trigger
	if catalogue, err := builtIn(); err == nil {
		for _, a := range m.angles {
			if angle, ok := catalogue.Lookup(a.name); ok && a.done > 0 {
				exercised = append(exercised, angle.Triggers...)
			}
		}
	}
	var spans []render.Span
	for _, t := range triggers.All() {
		mark := markDue
		switch {
		case m.gates.Files > 0 && !slices.Contains(m.gates.Triggers.Missing, t):
			mark = markDone
		case slices.Contains(exercised, t):
			mark = markPartly
		}
		spans = append(spans, mark, render.Plain.Of(string(t)+" "))
	}
	return m.field("Triggers", spans...)
}

// angleGrid shows the angles of this round, and then those that every file has had before.
func (m *model) angleGrid(rows int) (lines []string) {
	all := slices.Clone(m.angles)
	for _, name := range m.gates.Angles.Used {
		if !slices.ContainsFunc(all, func(a *angleCount) bool { return a.name == name }) {
			all = append(all, &angleCount{name: name, done: 1})
		}
	}
	if len(all) == 0 {
		return []string{m.field("Angles", render.Dim.Of("none yet"))}
	}
	room := max(1, m.width-labelWidth+1)
	columns := max(1, room/widestAngle)
	if len(all) > rows*columns {
		columns = max(columns, min((len(all)+rows-1)/rows, room/14))
	}
	more := 0
	if len(all) > rows*columns {
		all, more = all[:rows*columns-1], len(all)-rows*columns+1
	}
	var cells [][]render.Span
	for _, a := range all {
		cells = append(cells, []render.Span{m.angleMark(a), cell(render.Plain, a.name, room/columns-2), render.Plain.Of(" ")})
	}
	if more > 0 {
		cells = append(cells, []render.Span{render.Dim.Of(fmt.Sprintf("and %d more", more))})
	}
	label := "Angles"
	for row := range slices.Chunk(cells, columns) {
		lines, label = append(lines, m.field(label, slices.Concat(row...)...)), ""
	}
	return lines
}

func (m *model) angleMark(a *angleCount) render.Span {
	switch {
	case a.running > 0, a.done > 0 && a.queued > 0:
		return markPartly
	case a.queued > 0:
		return markDue
	case a.done == 0:
		return markFailed
	}
	return markDone
}
