// Package markdown sets untrusted text in a forge's Markdown so that it reads as
// it was written and does nothing: no markup, link, image, HTML, mention or
// reference. The result is also safe to print to a terminal or a CI log.
package markdown

import (
	"regexp"
	"strings"

	"github.com/bugbot/bugbot/internal/base/text"
)

// gap is a zero-width space.
const gap = "\u200b"

var (
	// markup matches the characters that have meaning anywhere in a line.
	markup = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~#$]")
	// opener matches the start of a line that would begin a list, a rule, a table or a command of a CI system.
	opener = regexp.MustCompile(`^(?:([-+=:])|(\d+)([.)](?: |$)))`)
	// linked matches, in two halves, what a forge finds in the text after the escapes are gone.
	linked = regexp.MustCompile(`(?i)(@)()|([#!%]|\bGH-)(\d)|(:)(//)|(www)(\.)`)
	// command matches a line that GitHub Actions would obey.
	command = regexp.MustCompile(`(?m)^(\pZ*)::`)
)

// Inline returns text for a part of one line, such as a heading. A line break in it is spelled out.
func Inline(s string) string {
	s = markup.ReplaceAllString(Unlinked(strings.TrimSpace(text.Safe(s))), `\$0`)
	return opener.ReplaceAllString(s, `$2\$1$3`)
}

// Cell returns text for a cell of a table, with each run of white space as one space.
func Cell(text string) string { return Inline(strings.Join(strings.Fields(text), " ")) }

// Block returns text as paragraphs, with its line breaks but not its indentation. No newline ends it.
func Block(text string) string {
	lines := strings.Split(strings.TrimSpace(Plain(text)), "\n")
	for i, line := range lines {
		lines[i] = Inline(line)
		if i > 0 && lines[i] != "" && lines[i-1] != "" {
			lines[i-1] += "  "
		}
	}
	return strings.Join(lines, "\n")
}

// Fence returns text as a block of code that nothing in it can end. Put it at the start
// of a line; a newline ends it. The language, such as "diff", is the caller's own word.
func Fence(language, text string) string {
	text = command.ReplaceAllString(strings.Trim(Plain(text), "\n"), `$1\::`)
	longest, run := 2, 0
	for _, r := range text {
		run++
		if r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + text + "\n" + fence + "\n"
}

// Unlinked breaks up mentions, references such as #123 and bare addresses with a
// zero-width space, since no escape stops them. It leaves markup as it is, which suits the title of an issue.
func Unlinked(text string) string {
	return linked.ReplaceAllString(text, "$1$3$5${7}"+gap+"$2$4$6$8")
}

// Plain is [text.Safe] for text of several lines, where no Markdown is read.
func Plain(s string) string {
	lines := strings.Split(strings.ReplaceAll(s, "\r\n", "\n"), "\n")
	for i, line := range lines {
		lines[i] = text.Safe(line)
	}
	return strings.Join(lines, "\n")
}
