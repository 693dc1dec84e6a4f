package api

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// A format is a way to put a conversation on the wire.
type format struct {
	path    string
	request func(*chat) (body json.RawMessage, used features)
	// read returns false if the body is not one message of the model. The serial number is unique in the session.
	read   func(body gjson.Result, serial int) (message, bool)
	result func(call toolCall, text string) json.RawMessage
}

// A message is what the model said in one turn.
type message struct {
	text    string
	calls   []toolCall
	refusal string
	end     string            // the server's word for why it stopped
	broken  bool              // a status says that it did not get to the end
	items   []json.RawMessage // the message as the server wants it back
}

// writtenCall matches a tool call in a model's own notation. One after a quote on its line is text about such calls.
var writtenCall = regexp.MustCompile("(?m)^[^\"`\n]*" +
	`(<(\w+:)?tool_call>|<function=|\[TOOL_CALLS\]|<\|START_ACTION\|>|<\|python_tag\|>|<\|tool_calls_section_begin\|>|<｜tool▁calls▁begin｜>)` +
	`\s*([\[{<]|(` + strings.Join(toolNames(), "|") + `)\b)`)

// meantCall reports whether the model tried to call a tool, whatever the server made of that.
func (m message) meantCall() bool {
	return m.end == "tool_calls" || m.end == "function_call" || writtenCall.MatchString(m.text)
}

type toolCall struct{ id, name, arguments string }

// A function is a tool as both formats describe it. Only the Responses API has Type and Strict here.
type function struct {
	Type        string     `json:"type,omitzero"`
	Name        string     `json:"name"`
	Description string     `json:"description"`
	Parameters  parameters `json:"parameters"`
	Strict      *bool      `json:"strict,omitzero"`
}

type parameters struct {
	Type       string              `json:"type"`
	Properties map[string]property `json:"properties"`
	Required   []string            `json:"required,omitzero"`
}

type property struct {
	Type        string `json:"type"`
	Description string `json:"description"`
}

// An answerSchema binds the model's text. Only the Responses API has Type here.
type answerSchema struct {
	Type   string          `json:"type,omitzero"`
	Name   string          `json:"name"`
	Schema json.RawMessage `json:"schema"`
	Strict bool            `json:"strict"`
}

// encode returns a value of this package, which holds only text and valid JSON.
func encode[T any](value T) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}

// userMessage takes a JSON string, or a list of parts.
func userMessage(content json.RawMessage) json.RawMessage {
	return encode(struct {
		Role    string          `json:"role"`
		Content json.RawMessage `json:"content"`
	}{"user", content})
}

// textOf reads content that is a string or a list of parts. It leaves out thinking, which may hold drafts of the answer.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var text strings.Builder
	for _, part := range content.Array() {
		if kind := part.Get("type").Str; kind == "" || kind == "text" || kind == "output_text" {
			text.WriteString(part.Get("text").Str)
		}
	}
	return text.String()
}
