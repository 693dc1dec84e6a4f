package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// completions is OpenAI's chat completions, which nearly every server has.
var completions = format{
	path: "/chat/completions", request: completionRequest, read: readCompletion,
	result: func(call toolCall, text string) json.RawMessage {
		return encode(completionMessage{Role: "tool", ToolCallID: call.id, Content: &text})
	},
}

type completionBody struct {
	Model          string            `json:"model"`
	Messages       []json.RawMessage `json:"messages"`
	Effort         string            `json:"reasoning_effort,omitzero"`
	Tools          []completionTool  `json:"tools,omitzero"`
	ResponseFormat struct {
		Type   string        `json:"type"`
		Schema *answerSchema `json:"json_schema"`
	} `json:"response_format,omitzero"`
}

type completionTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

// A completionMessage has the reasoning as it came. A server may refuse to go on without
// the member that it sent, even an empty one, and may refuse those that it did not send.
type completionMessage struct {
	Role             string           `json:"role"`
	Content          *string          `json:"content,omitzero"`
	ToolCallID       string           `json:"tool_call_id,omitzero"`
	ToolCalls        []completionCall `json:"tool_calls,omitzero"`
	Reasoning        json.RawMessage  `json:"reasoning,omitzero"`
	ReasoningContent json.RawMessage  `json:"reasoning_content,omitzero"`
	ReasoningDetails json.RawMessage  `json:"reasoning_details,omitzero"`
}

type completionCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content,omitzero"`
}

func completionRequest(c *chat) (json.RawMessage, features) {
	task, used := encode(c.Prompt), chatCompletions
	if marked, ok := c.claudeCache(); ok {
		task, used = marked, used|cacheMarks
	}
	body := completionBody{Model: c.Model, Messages: append([]json.RawMessage{userMessage(task)}, c.history...), Effort: strings.ToLower(c.Effort)}
	tools, schema, offered := c.offer()
	for _, t := range tools {
		body.Tools = append(body.Tools, completionTool{"function", t})
	}
	if schema != nil {
		body.ResponseFormat.Type, body.ResponseFormat.Schema = "json_schema", schema
	}
	return encode(body), used | offered
}

func readCompletion(body gjson.Result, serial int) (message, bool) {
	said := body.Get("choices.0.message")
	m := message{text: textOf(said.Get("content")), refusal: said.Get("refusal").Str, end: body.Get("choices.0.finish_reason").Str}
	back := completionMessage{
		Role: "assistant", Reasoning: echo(said, "reasoning"), ReasoningContent: echo(said, "reasoning_content"), ReasoningDetails: echo(said, "reasoning_details"),
	}
	for i, c := range said.Get("tool_calls").Array() {
		call := toolCall{
			id:        cmp.Or(c.Get("id").Str, fmt.Sprintf("call%03d%02d", serial%1000, i)), // Mistral's templates want nine characters
			name:      c.Get("function.name").Str,
			arguments: cmp.Or(c.Get("function.arguments").String(), "{}"),
		}
		m.calls = append(m.calls, call)
		again := completionCall{ID: call.id, Type: "function", Extra: echo(c, "extra_content")}
		again.Function.Name, again.Function.Arguments = call.name, call.arguments
		back.ToolCalls = append(back.ToolCalls, again)
	}
	if said.Get("content").Type != gjson.Null {
		back.Content = &m.text
	}
	m.items = []json.RawMessage{encode(back)}
	return m, body.Get("choices.#").Int() == 1
}

// echo returns a member as it came, or nil if there is none.
func echo(from gjson.Result, name string) json.RawMessage {
	if value := from.Get(name); value.Type != gjson.Null {
		return json.RawMessage(value.Raw)
	}
	return nil
}
