package dashboard

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/verdict/order"
	"github.com/bugbot/bugbot/internal/ui/brief"
	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/state"
)

const (
	linesAround = 4
	largestFile = 8 << 20
)

// details is the finding that is open, if any.
type details struct {
	id       string
	top      int
	unfolded bool

	lines []string // as last laid out
	of    *state.Finding
	width int
}

// essentials returns what is read first of a finding, after its title.
func essentials(f *state.Finding) []brief.Part {
	parts := []brief.Part{{Label: "Scenario", Text: f.Scenario}}
	if f.Proof != nil {
		parts = append(parts, brief.Part{Label: "Proof", Text: f.Proof.String()}, brief.Part{Label: "Command", Text: f.Proof.Command})
	}
	parts = append(parts, brief.Part{Label: "Change", Text: brief.Suggestion(f)})
	return slices.DeleteFunc(parts, func(p brief.Part) bool { return p.Text == "" })
}

func (m *model) detailsPage(f *state.Finding) []string {
	d := &m.details
	if d.of != f || d.width != m.width {
		write := m.writeEntry
		if d.unfolded {
			write = writeAnalysis
		}
		d.of, d.width, d.lines = f, m.width, m.lines(func(p *render.Printer) { write(p, f) })
	}
	return window(d.lines, &d.top, m.bodyHeight())
}

func (m *model) writeEntry(p *render.Printer, f *state.Finding) {
	p.Line(render.PriorityStyle(f).Pad(string(f.Priority), labelWidth), render.Bold.Of(f.Key()), render.Dim.Of("  "+f.ID+"  "+render.Rating(f)))
	p.Hang(render.Plain.Pad("", labelWidth), render.Bold.Of(f.Title))
	p.Line()
	for _, part := range essentials(f) {
		p.Hang(render.Dim.Pad(part.Label, labelWidth), render.Plain.Of(text.Line(part.Text)))
	}
	for _, mate := range brief.Mates(order.Entries(m.all()))[f.ID] {
		p.Hang(render.Dim.Pad("Same edit", labelWidth), render.Plain.Of(brief.Names([]*state.Finding{mate})))
	}
	p.Line()
	lines, first := codeAround(m.root, f)
	numbered := lines != nil
	if !numbered && f.Snippet != "" {
		lines = strings.Split(strings.TrimRight(f.Snippet, "\r\n"), "\n")
	}
	for i, line := range lines {
		lines[i] = render.Safe(strings.TrimRight(line, "\r"))
	}
	styled := highlight(f.File, strings.Join(lines, "\n"))
	for i, line := range lines {
		margin, code := render.Dim.Of(fmt.Sprintf("%*s│ ", labelWidth, "")), []render.Span{render.Plain.Of(line)}
		switch n := first + i; {
		case numbered && n >= f.Line && n <= max(f.Line, f.EndLine):
			margin = render.Yellow.Of(fmt.Sprintf("%*d ▶ ", labelWidth-1, n))
		case numbered:
			margin = render.Dim.Of(fmt.Sprintf("%*d │ ", labelWidth-1, n))
		}
		if i < len(styled) {
			code = styled[i]
		}
		p.Line(append([]render.Span{margin}, code...)...)
	}
}

func writeAnalysis(p *render.Printer, f *state.Finding) {
	p.Highlight = highlight
	p.Finding(f)
}

// codeAround returns a finding's lines with their neighbours, and the number of the first.
// It returns nil unless the file has the quoted code there: the finding may be of a commit, or older than an edit.
func codeAround(root string, f *state.Finding) (lines []string, first int) {
	name := filepath.FromSlash(f.File)
	if info, err := os.Stat(filepath.Join(root, name)); err != nil || !info.Mode().IsRegular() || f.Line < 1 || f.Cell > 0 {
		return nil, 0
	}
	file, err := os.OpenInRoot(root, name)
	if err != nil {
		return nil, 0
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, largestFile))
	all, last := strings.Split(strings.TrimSuffix(string(data), "\n"), "\n"), max(f.Line, f.EndLine)
	if err != nil || last > len(all) {
		return nil, 0
	}
	quoted, _, _ := strings.Cut(strings.TrimSpace(f.Snippet), "\n")
	if quoted == "" || !strings.Contains(strings.Join(all[f.Line-1:last], "\n"), strings.TrimSpace(quoted)) {
		return nil, 0
	}
	first = max(1, f.Line-linesAround)
	return all[first-1 : min(len(all), last+linesAround)], first
}
