package api

import (
	"errors"
	"net/http"
	"regexp"

	"github.com/sashabaranov/go-openai"

	"github.com/bugbot/bugbot/bugbot/agent"
)

// features is a set of the things that not every server or model has.
type features int

const (
	structuredOutput features = 1 << iota
	toolCalls
)

var (
	aboutSchema = regexp.MustCompile(`(?i)response[_ ]?format|json[_ ](schema|mode)|structured[_ -]output|grammar|guided`)
	aboutTools  = regexp.MustCompile(`(?i)\btool(s\b|[_ -](choice|use|call))|function[_ ]call`)
)

// lacking returns what a model has turned down in earlier sessions.
func (s *server) lacking(model string) features {
	known, _ := s.lacks.Load(model)
	set, _ := known.(features)
	return set
}

// turnedDown returns the one of the used features that a failed exchange objects to, or 0.
func (x *exchange) turnedDown(used features, kind agent.Kind, err error) features {
	status, words, _ := x.complaint()
	switch {
	case errors.Is(err, openai.ErrReasoningToolsRequireResponses):
		return used & toolCalls
	case kind != agent.Failed && kind != agent.Unusable, status < http.StatusBadRequest, status > http.StatusNotImplemented:
		return 0
	case x.body.Get("error.code").Str == "tool_use_failed": // the model's slip, not the server's lack
		return 0
	case used&structuredOutput != 0 && aboutSchema.MatchString(words):
		return structuredOutput
	case aboutTools.MatchString(words):
		return used & toolCalls
	}
	return 0
}
