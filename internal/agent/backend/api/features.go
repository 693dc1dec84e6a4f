package api

import (
	"net/http"
	"regexp"

	"github.com/bugbot/bugbot/bugbot/agent"
)

// features is a set of the things that not every server or model has.
type features int

const (
	structuredOutput features = 1 << iota
	toolCalls
	cacheMarks
	chatCompletions
	encryptedReasoning
)

// refusals are the words with which servers turn a feature down. The first that fits counts.
var refusals = []struct {
	feature features
	words   *regexp.Regexp
}{
	{chatCompletions, regexp.MustCompile(`(?i)/responses\b|responses api`)},
	{encryptedReasoning, regexp.MustCompile(`(?i)encrypted[_ ]content`)},
	{structuredOutput, regexp.MustCompile(`(?i)response[_ ]?format|json[_ ](schema|mode)|structured[_ -]output|grammar|guided`)},
	// A review without tools is a worse one, so the sentence must end with no "when" or "with" that names another cause.
	{toolCalls, regexp.MustCompile(`(?i)requires --(enable-auto-tool-choice|jinja)|` +
		`((does not|endpoints( found)? that) support ` + toolWords + `|` + toolWords + `\W? (is|are) not (supported|enabled))` +
		`\s*($|[.("]|(for|with|by) (this model|models/))`)},
	{cacheMarks, regexp.MustCompile(``)}, // servers have too many ways to say that they do not know a field
}

const toolWords = `(tools|tool use|(tool|function) calling)`

// lacking returns what a model is known to lack before a session.
func (s *server) lacking(model string) features {
	known, _ := s.lacks.Load(model)
	set, _ := known.(features)
	if s.service == openAI {
		set |= chatCompletions // its current models call no tools there while they reason
	}
	return set
}

// format returns the format for a model that lacks these features.
func (lacks features) format() format {
	if lacks&chatCompletions != 0 {
		return responses
	}
	return completions
}

// turnedDown returns the one of the used features that a failed exchange objects to, or 0.
func (x *exchange) turnedDown(used features, kind agent.Kind) features {
	status, words, _ := x.complaint()
	if kind != agent.Failed && kind != agent.Unusable || status < http.StatusBadRequest || status > http.StatusNotImplemented {
		return 0
	}
	for _, r := range refusals {
		if used&r.feature != 0 && r.words.MatchString(words) {
			return r.feature
		}
	}
	return 0
}
