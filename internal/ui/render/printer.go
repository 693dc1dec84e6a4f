// Package render writes events, verdicts and findings as text for a terminal or a log.
//
// All text goes through a [Printer], which keeps what came from a repository or a
// model from acting as an escape code or as a command of a CI system.
package render

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/bugbot/bugbot/internal/base/text"
)

const widestText = 110

// A Printer writes lines to one stream.
type Printer struct {
	w      io.Writer
	Width  int // of the terminal; 0 if the stream is none, and then lines are never cut
	height int // of the terminal, or 0
	colour bool

	// Highlight, if not nil, splits a finding's code into lines of styled text.
	Highlight func(file, code string) [][]Span
}

// NewPrinter returns a printer. It uses colour only on a terminal, and not if plain or NO_COLOR is set.
func NewPrinter(w io.Writer, plain bool) *Printer {
	p := &Printer{w: w}
	if f, ok := w.(*os.File); ok && !plain && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(f.Fd())) {
		p.Width, p.height, _ = term.GetSize(int(f.Fd()))
		p.colour = os.Getenv("NO_COLOR") == ""
	}
	return p
}

// A Style is the parameters of a terminal's escape code for colour.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "1;31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// A Span is some text in one style.
type Span struct {
	Style Style
	Text  string
}

// Of returns text in this style.
func (s Style) Of(text string) Span { return Span{s, text} }

// Pad returns text in this style, with spaces after it up to a width.
func (s Style) Pad(text string, width int) Span {
	return Span{s, text + strings.Repeat(" ", max(0, width-ansi.StringWidth(Safe(text))))}
}

// Line writes spans as one line.
func (p *Printer) Line(spans ...Span) { fmt.Fprintln(p.w, p.join(spans)) }

// Row is Line, cut to the width of the terminal.
func (p *Printer) Row(spans ...Span) {
	line := p.join(spans)
	if p.Width > 0 {
		line = ansi.Truncate(line, p.Width, "…")
	}
	fmt.Fprintln(p.w, line)
}

// Textf writes plain text, keeping its line breaks.
func (p *Printer) Textf(format string, args ...any) {
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		p.Line(Plain.Of(line))
	}
}

// Hang writes text after a label, and lines up its further lines under the first.
// On a terminal it wraps them.
func (p *Printer) Hang(label Span, text Span) {
	indent := ansi.StringWidth(Safe(label.Text))
	for line := range strings.SplitSeq(strings.TrimRight(text.Text, "\n"), "\n") {
		line = Safe(line)
		if p.Width > indent+20 {
			line = wrap(line, min(p.Width, widestText)-indent)
		}
		for part := range strings.SplitSeq(line, "\n") {
			p.Line(label, text.Style.Of(part))
			label = Plain.Pad("", indent)
		}
	}
}

// wrap breaks safe text at its spaces. The library would break at hyphens too, and so cut flags and names in two.
func wrap(safe string, width int) string {
	const hyphen = "\u2011" // this one does not break
	if strings.Contains(safe, hyphen) {
		return ansi.Wrap(safe, width, "")
	}
	return strings.ReplaceAll(ansi.Wrap(strings.ReplaceAll(safe, "-", hyphen), width, ""), hyphen, "-")
}

// measure returns how many lines of the terminal some output would take.
func (p *Printer) measure(write func(*Printer)) (lines int) {
	var b strings.Builder
	write(&Printer{w: &b, Width: p.Width})
	for line := range strings.Lines(b.String()) {
		lines += 1 + max(0, ansi.StringWidth(line)-1)/max(1, p.Width)
	}
	return lines
}

func (p *Printer) join(spans []Span) string {
	var line, bare strings.Builder
	for _, s := range spans {
		text := Safe(s.Text)
		bare.WriteString(text)
		if p.colour && s.Style != Plain && strings.TrimSpace(text) != "" {
			text = "\x1b[" + string(s.Style) + "m" + text + "\x1b[0m"
		}
		line.WriteString(text)
	}
	joined := strings.TrimRight(line.String(), " ")
	if strings.HasPrefix(strings.TrimSpace(bare.String()), "::") { // GitHub Actions would obey it
		joined = strings.Replace(joined, ":", `\:`, 1)
	}
	return joined
}

// Safe is [text.Safe].
func Safe(s string) string { return text.Safe(s) }

// Lines returns what write prints for a terminal of this width, for a caller that lays out a screen.
func Lines(width int, colour bool, write func(*Printer)) []string {
	var b strings.Builder
	write(&Printer{w: &b, Width: width, colour: colour})
	if b.Len() == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(b.String(), "\n"), "\n")
}
