package answer

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
)

// maxRescans keeps the time in proportion to the text.
const maxRescans = 8

const thought = `(?:\w+:)?(?:think|thinking|thought|thoughts|reasoning|reflection|scratchpad)`

var (
	// reasoningTag matches what opens a model's reasoning, or in its second group what closes it.
	reasoningTag = regexp.MustCompile(`(?i)(<` + thought + `>|\[think\]|◁think▷|<\|(?:begin_of|start)_` + thought + `\|>|<\|channel\|?>(?:analysis|thought))|` +
		`(</` + thought + `>|\[/think\]|◁/think▷|<\|end(?:_of)?_` + thought + `\|>|<channel\|>|<\|channel\|>final(?: ?<\|constrain\|>\w+)?<\|message\|>)`)

	errOnlyReasoning = errors.New("the answer ends before its reasoning does; give one JSON object after it")
)

// withoutReasoning returns text less a model's reasoning, whose drafts are no answer. A closing tag that
// has no opening one ends all before it, as a chat template may supply the opening. The code under
// review may have such tags too, so one inside an object, or that a sentence speaks of, is only text.
func withoutReasoning(text string) (string, error) {
	var kept strings.Builder
	from, open, rescans, inside := 0, false, 0, objectScanner{text: text}
	for _, m := range reasoningTag.FindAllStringSubmatchIndex(text, -1) {
		before, after, closes := text[:m[0]], text[m[1]:], m[4] >= 0
		in, sound := inside.at(m[0])
		switch quoted := strings.HasSuffix(before, "`") && !strings.HasSuffix(before, "```"); {
		case in && sound, quoted:
		case !closes && !open && !in && (from == m[0] || strings.HasSuffix(before, "\n")):
			kept.WriteString(text[from:m[0]])
			open = true
		case closes && open:
			from, open = m[1], false
		case closes && (endsLine(after) || !in && !continuesSentence(after)):
			kept.Reset()
			from = m[1]
		}
		if from == m[1] && in && rescans < maxRescans { // a draft that was given up has swallowed what follows
			inside.next, inside.end, rescans = from, 0, rescans+1
		}
	}
	rest := kept.String() + text[from:]
	if open || strings.TrimSpace(rest) == "" {
		return "", errOnlyReasoning
	}
	return rest, nil
}

func endsLine(after string) bool {
	return after == "" || strings.HasPrefix(strings.TrimLeft(after[:min(len(after), 8)], " \t"), "\n")
}

// An objectScanner tells, for rising offsets of a text, whether they are within an object.
type objectScanner struct {
	text      string
	next, end int
	sound     bool
}

// at also reports whether that object is whole and valid. One that is not may be a draft that was given up.
func (s *objectScanner) at(offset int) (in, sound bool) {
	for s.end <= offset && s.next < len(s.text) {
		start := s.next + nextObject(s.text[s.next:offset])
		if start == offset {
			s.next = offset
			return false, false
		}
		raw, size, closed := takeObject(s.text[start:])
		s.end, s.sound = start+size, closed && json.Valid([]byte(raw))
		s.next = s.end
	}
	return offset < s.end, s.sound
}
