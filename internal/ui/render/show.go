package render

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/state"
)

// Finding writes all that is known of a finding. The members of its group are looked for among others.
func (p *Printer) Finding(f *state.Finding, others ...*state.Finding) {
	p.Line(PriorityStyle(f).Pad(string(f.Priority), labelWidth), Bold.Of(f.Key()), Dim.Of("  "+f.ID+"  "+Rating(f)))
	p.Hang(Plain.Pad("", labelWidth), Bold.Of(f.Title))
	p.section("Why", f.Description)
	p.section("Scenario", f.Scenario)
	if f.Snippet != "" {
		p.Line()
		p.snippet(f)
	}
	if f.Proof != nil {
		p.proof(f.Proof)
	}
	if f.Odds != nil {
		p.section("Odds", fmt.Sprintf("%d in 100 that the author would change the code, by the referee's guess", *f.Odds))
	}
	p.group(f, others)

	p.Line()
	label := "Reports"
	for _, s := range f.Sightings {
		text := fmt.Sprintf("%s (%s): %s", s.Angle, strings.TrimSpace(string(s.Severity)+" "+s.Session), s.Title)
		if s.Flaw != "" {
			text += " [" + s.Flaw + "]"
		}
		p.field(label, text)
		label = ""
	}
	for _, d := range f.Decisions {
		p.section(strings.ToUpper(string(d.By[:min(1, len(d.By))]))+string(d.By[min(1, len(d.By)):]), Decision(d))
	}
	for _, a := range f.Attempts {
		p.attempt(a)
	}
	if f.Publication != nil {
		p.section("Issue", strings.TrimSpace(PublicationStatus(f)+"\n"+f.Publication.URL))
	}
}

func (p *Printer) proof(proof *state.Proof) {
	p.section("Proof", proof.String())
	if proof.Command != "" {
		p.Line(Plain.Pad("", labelWidth), Plain.Of("$ "+proof.Command))
	}
	p.code("", proof.Output)
	if proof.Patch != "" {
		p.Line()
		p.Line(Dim.Of("Test"))
		p.Diff(proof.Patch)
	}
}

func (p *Printer) group(f *state.Finding, others []*state.Finding) {
	if f.Group == "" {
		return
	}
	lines := []string{"One edit would mend the findings of group " + Safe(f.Group)}
	for _, other := range others {
		if other.Group == f.Group && other.ID != f.ID && other.Live() {
			lines = append(lines, "with "+other.ID+"  "+Safe(other.Key())+"  "+short(other.Title))
		}
	}
	p.section("Group", strings.Join(lines, "\n"))
}

// Decision returns a decision in words.
func Decision(d state.Decision) string {
	head := []string{string(d.Call)}
	if d.Severity != "" && d.Call == state.CallReal {
		head[0] += " at " + string(d.Severity)
	}
	if d.By == state.ByVote {
		head = append(head, fmt.Sprintf("%d for and %d against", d.For, d.Against))
	}
	if d.Certainty > 0 {
		head = append(head, fmt.Sprintf("certainty %d", d.Certainty))
	}
	if d.Replay {
		head = append(head, "replayed")
	}
	if d.Source != "" {
		head = append(head, "from "+d.Source)
	}
	if d.Overruled {
		head = append(head, "since overruled")
	}
	lines := []string{strings.Join(head, ", ")}
	if d.Reason != "" {
		lines = append(lines, d.Reason)
	}
	if d.Suggestion != "" && d.Binding() {
		lines = append(lines, "Suggested fix: "+d.Suggestion)
	}
	return strings.Join(lines, "\n")
}

func (p *Printer) attempt(a state.Attempt) {
	text := string(a.Outcome)
	if a.Replay {
		text += ", replayed"
	}
	switch {
	case a.Undone:
		text += ", since undone"
	case a.Outcome == state.Verified && !a.Applied:
		text += ", not applied"
	}
	p.section("Fix", strings.TrimSpace(text+"\n"+a.Reason))
	for _, run := range a.Runs {
		p.Line()
		p.field("", fmt.Sprintf("%s %s the fix, exit %d: %s", run.Result, run.Step, run.Exit, run.Command))
		if run.Output != "" {
			p.code("", run.Output)
		}
	}
	if a.Diff != "" {
		p.Line()
		p.Diff(a.Diff)
	}
}

// Diff writes a unified diff.
func (p *Printer) Diff(diff string) {
	styles := map[byte]Style{'+': Green, '-': "31", '@': Cyan}
	for line := range strings.Lines(diff) {
		p.Line(styles[line[0]].Of(strings.TrimRight(line, "\r\n")))
	}
}

func (p *Printer) section(label, text string) {
	if text != "" {
		p.Line()
		p.field(label, text)
	}
}

func (p *Printer) code(label, text string) {
	for _, line := range dedent(text) {
		p.codeLine(label, line)
		label = ""
	}
}

func (p *Printer) codeLine(label, safe string) {
	for part := range strings.SplitSeq(ansi.Hardwrap(safe, p.Width-labelWidth-2, true), "\n") {
		p.Line(Dim.Pad(label, labelWidth), Dim.Of("│ "), Plain.Of(part))
		label = ""
	}
}

// dedent returns the lines of some code, made safe, without the indentation that they all share.
func dedent(text string) (lines []string) {
	indent := math.MaxInt
	for line := range strings.Lines(text) {
		line = Safe(strings.TrimRight(line, " \t\r\n"))
		lines = append(lines, line)
		if line != "" {
			indent = min(indent, len(line)-len(strings.TrimLeft(line, " ")))
		}
	}
	for i, line := range lines {
		lines[i] = line[min(indent, len(line)):]
	}
	return lines
}

// Session writes the record of a session, and where its transcript is.
func (p *Printer) Session(s state.Session, transcript string) {
	p.field("Session", fmt.Sprintf("%s: %s on %s", s.ID, cmp.Or(s.Angle, s.Role), s.Subject))
	p.field("Agent", s.Agent)
	p.field("Spent", Spend(s.Spend())+"; a prompt of "+text.Count(s.PromptBytes, "byte"))
	if s.Error != "" {
		p.field("Failed", s.Error)
	}
	p.Line(Dim.Pad("Full text", labelWidth), Plain.Of(transcript))
}

// Angles lists a catalogue by category.
func (p *Printer) Angles(all []angles.Angle) {
	width := 0
	for _, a := range all {
		width = max(width, len(a.Name))
	}
	list := func(heading string, belongs func(angles.Angle) bool) {
		for _, a := range all {
			if !belongs(a) {
				continue
			}
			if heading != "" {
				p.Line(Bold.Of(heading))
				heading = ""
			}
			line := []Span{Cyan.Pad("  "+a.Name, width+4), Plain.Of(a.Title)}
			if len(a.Triggers) > 0 {
				line = append(line, Dim.Of(" ("+text.List(a.Triggers, len(a.Triggers))+")"))
			}
			p.Line(line...)
		}
	}
	list("First, on every file", func(a angles.Angle) bool { return a.Name == angles.OpenSweep })
	list("This repository's own, always run", func(a angles.Angle) bool { return a.Custom })
	for _, c := range angles.Categories() {
		list(c.Title(), func(a angles.Angle) bool { return a.Category == c && !a.Custom })
	}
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
