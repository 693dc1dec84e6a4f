package dashboard

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/verdict/order"
	"github.com/bugbot/bugbot/internal/ui/filter"
	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/state"
)

// A list is the filters and the cursor of the Findings tab.
type list struct {
	statuses            []string
	minPriority, search string

	id      string          // under the cursor, which stays on it when the order changes
	at, top int             // its row, and the first line shown
	marked  map[string]bool // by id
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

// shown returns the findings that pass the filters and hold every word of the search, entry by entry.
func (l *list) shown(all []*state.Finding) (shown []*state.Finding) {
	for _, e := range order.Entries(l.kept(all)) {
		shown = append(append(shown, e.Finding), e.Also...)
	}
	return shown
}

func (l *list) kept(all []*state.Finding) []*state.Finding {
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

// marked returns the marked findings that are listed. No key acts on one that a filter hides.
func (m *model) marked() []*state.Finding {
	return slices.DeleteFunc(m.list.shown(m.all()), func(f *state.Finding) bool { return !m.list.marked[f.ID] })
}

// targets returns what a key acts on: the open finding, or else the marked ones, or else the one under the cursor.
func (m *model) targets() []*state.Finding {
	if marked := m.marked(); len(marked) > 0 && m.details.id == "" {
		return marked
	}
	return []*state.Finding{m.chosen()}
}

// toggle marks findings, or unmarks them if all are marked.
func (l *list) toggle(findings ...*state.Finding) {
	if l.marked == nil {
		l.marked = map[string]bool{}
	}
	mark := slices.ContainsFunc(findings, func(f *state.Finding) bool { return !l.marked[f.ID] })
	for _, f := range findings {
		l.marked[f.ID] = mark
	}
}

func (m *model) findingsPage() []string {
	f, l, d := m.chosen(), &m.list, &m.details
	if d.id != "" {
		return m.detailsPage(f)
	}
	shown := l.shown(m.all())
	about := "  status: " + l.status() + "  priority: " + cmp.Or(l.minPriority, "any")
	if l.minPriority != "" {
		about += " and up"
	}
	if l.search != "" {
		about += "  search: " + l.search
	}
	if n := len(m.marked()); n > 0 {
		about += fmt.Sprintf("  marked: %d", n)
	}
	lines := []string{m.line(render.Bold.Of(fmt.Sprintf("%d of %d", len(shown), len(m.findings))), render.Dim.Of(about))}
	if f == nil {
		return append(lines, "", m.line(render.Plain.Of("Nothing to list. "+render.Tally(m.all())+".")))
	}
	all, start, end := m.listLines(f)
	rows := max(1, m.bodyHeight()-1)
	l.top = min(start, max(l.top, end-rows))
	for _, spans := range window(all, &l.top, rows) {
		lines = append(lines, m.line(spans...))
	}
	return lines
}

// listLines lays out the entries, and says which lines are those of the finding under the cursor.
func (m *model) listLines(cursor *state.Finding) (lines [][]render.Span, start, end int) {
	for i, e := range order.Entries(m.list.kept(m.all())) {
		for _, f := range append([]*state.Finding{e.Finding}, e.Also...) {
			at, spans := len(lines), append([]render.Span{render.Plain.Of(" "), render.Plain.Of(" ")}, m.row(f)...)
			if f == cursor {
				spans[0], spans[len(spans)-1].Style = (render.Bold + ";" + render.Cyan).Of("›"), render.Bold
			}
			if m.list.marked[f.ID] {
				spans[1] = render.Green.Of("*")
			}
			if f != e.Finding {
				spans = slices.Insert(spans, len(spans)-1, render.Dim.Of("└ same edit: "))
			}
			lines = append(lines, spans)
			if f == e.Finding && i < order.Whole {
				for _, part := range essentials(f) {
					lines = append(lines, []render.Span{render.Dim.Pad("    "+part.Label, labelWidth+3), render.Plain.Of(text.Line(part.Text))})
				}
			}
			if f == cursor {
				start, end = at, len(lines)
			}
		}
	}
	return lines, start, end
}

func (m *model) row(f *state.Finding) []render.Span {
	width, standing := min(32, m.width/4), render.Standing(f)
	if standing != "" {
		standing = "[" + strings.Replace(standing, "waits for a", "for a", 1) + "] "
	}
	if f.Live() && f.Proof.Reproduced() {
		standing += "[proven] "
	}
	if f.Cell > 0 {
		standing += fmt.Sprintf("cell %d: ", f.Cell)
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
