package dashboard

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"

	"github.com/bugbot/bugbot/internal/ui/filter"
	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/state"
)

// A list is the filters and the cursor of the Findings tab.
type list struct {
	statuses            []string
	minPriority, search string

	id      string // under the cursor, which stays on it when the order changes
	at, top int
}

// details is the finding that is open, if any.
type details struct {
	id  string
	top int

	lines []string // as last laid out
	of    *state.Finding
	width int
}

func (l *list) status() string { return cmp.Or(strings.Join(l.statuses, ","), string(state.Open)) }

func (l *list) nextStatus() {
	l.statuses = []string{after(l.status(), "open", "all", "fixed", "refuted", "dismissed", "resolved", "preexisting")}
}

func (l *list) nextPriority() {
	l.minPriority = after(l.minPriority, "", "low", "medium", "high", "critical")
}

func after(now string, cycle ...string) string {
	return cycle[(slices.Index(cycle, now)+1)%len(cycle)]
}

// shown returns the findings that pass the filters and hold every word of the search.
func (l *list) shown(all []*state.Finding) []*state.Finding {
	keep, _ := filter.Parse(l.statuses, l.minPriority) // both come from the cycles above, or were checked by the caller
	wanted := strings.Fields(strings.ToLower(l.search))
	return slices.DeleteFunc(slices.Clone(all), func(f *state.Finding) bool {
		if len(wanted) == 0 || !keep.Keeps(f) {
			return !keep.Keeps(f)
		}
		text := strings.ToLower(strings.Join([]string{f.ID, f.Key(), f.Title, f.Description, f.Scenario}, " "))
		return slices.ContainsFunc(wanted, func(word string) bool { return !strings.Contains(text, word) })
	})
}

// move puts the cursor so many rows further, and returns what is under it.
func (l *list) move(shown []*state.Finding, by int) *state.Finding {
	if len(shown) == 0 {
		return nil
	}
	if i := slices.IndexFunc(shown, func(f *state.Finding) bool { return f.ID == l.id }); i >= 0 {
		l.at = i
	}
	l.at = max(0, min(l.at+by, len(shown)-1))
	l.id = shown[l.at].ID
	return shown[l.at]
}

// chosen returns the finding that is open, or else the one under the cursor, or nil.
func (m *model) chosen() *state.Finding {
	if f := m.findings[m.details.id]; f != nil {
		return f
	}
	m.details = details{} // it was merged into another, or left the scope
	return m.list.move(m.list.shown(m.all()), 0)
}

func (m *model) findingsPage() []string {
	f, l, d := m.chosen(), &m.list, &m.details
	if d.id != "" {
		if d.of != f || d.width != m.width {
			d.of, d.width, d.lines = f, m.width, m.lines(func(p *render.Printer) {
				p.Highlight = highlight
				p.Finding(f)
			})
		}
		return window(d.lines, &d.top, m.bodyHeight())
	}
	shown := l.shown(m.all())
	about := "  status: " + l.status() + "  priority: " + cmp.Or(l.minPriority, "any")
	if l.minPriority != "" {
		about += " and up"
	}
	if l.search != "" {
		about += "  search: " + l.search
	}
	lines := []string{m.line(render.Bold.Of(fmt.Sprintf("%d of %d", len(shown), len(m.findings))), render.Dim.Of(about))}
	if f == nil {
		return append(lines, "", m.line(render.Plain.Of("Nothing to list. "+render.Tally(m.all())+".")))
	}
	rows := max(1, m.bodyHeight()-1)
	l.top = max(0, l.at-rows+1, min(l.top, l.at, len(shown)-rows))
	for _, x := range shown[l.top:min(len(shown), l.top+rows)] {
		spans := append([]render.Span{render.Plain.Of("  ")}, m.row(x)...)
		if x == f {
			spans[0], spans[len(spans)-1].Style = (render.Bold + ";" + render.Cyan).Of("› "), render.Bold
		}
		lines = append(lines, m.line(spans...))
	}
	return lines
}

func (m *model) row(f *state.Finding) []render.Span {
	width, standing := min(32, m.width/4), render.Standing(f)
	if standing != "" {
		standing = "[" + strings.Replace(standing, "waits for a", "for a", 1) + "] "
	}
	return []render.Span{
		render.PriorityStyle(f).Pad(string(f.Priority), 9), render.Dim.Pad(tail(f.Key(), width), width+1),
		render.Cyan.Of(standing), render.Plain.Of(f.Title),
	}
}

// tokenStyles keeps to the terminal's own palette, which suits its background.
var tokenStyles = map[chroma.TokenType]render.Style{
	chroma.Keyword: "35", chroma.KeywordType: render.Cyan, chroma.NameBuiltin: render.Cyan, chroma.NameFunction: "34",
	chroma.LiteralString: render.Green, chroma.LiteralNumber: render.Yellow, chroma.Comment: render.Dim,
}

// highlight splits code into lines of styled text, or returns nil if the file's language is unknown.
func highlight(file, code string) (lines [][]render.Span) {
	lexer := lexers.Match(path.Base(file))
	if lexer == nil {
		return nil
	}
	tokens, err := chroma.Tokenise(chroma.Coalesce(lexer), nil, code+"\n")
	if err != nil {
		return nil
	}
	for _, line := range chroma.SplitTokensIntoLines(tokens) {
		var spans []render.Span
		for _, t := range line {
			spans = append(spans, tokenStyle(t.Type).Of(strings.TrimSuffix(t.Value, "\n")))
		}
		lines = append(lines, spans)
	}
	return lines
}

func tokenStyle(t chroma.TokenType) render.Style {
	return cmp.Or(tokenStyles[t], tokenStyles[t.SubCategory()], tokenStyles[t.Category()])
}
