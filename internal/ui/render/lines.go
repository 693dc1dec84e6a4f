package render

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/bugbot/bugbot/state"
)

// Lines returns what write prints for a terminal of this width, for a caller that lays out a screen.
func Lines(width int, colour bool, write func(*Printer)) []string {
	var b strings.Builder
	write(&Printer{w: &b, Width: width, colour: colour})
	if b.Len() == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(b.String(), "\n"), "\n")
}

// snippet writes a finding's code. Lines too long for the terminal are wrapped, and so lose their colours.
func (p *Printer) snippet(f *state.Finding) {
	if p.Highlight == nil {
		p.code("Code", f.Snippet)
		return
	}
	label, lines := "Code", dedent(f.Snippet)
	styled := p.Highlight(f.File, strings.Join(lines, "\n"))
	for i, line := range lines {
		if i < len(styled) && ansi.StringWidth(line) <= p.Width-labelWidth-2 {
			p.Line(append([]Span{Dim.Pad(label, labelWidth), Dim.Of("│ ")}, styled[i]...)...)
		} else {
			p.codeLine(label, line)
		}
		label = ""
	}
}
