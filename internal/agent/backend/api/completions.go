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
	result: func(call toolCall, text string) object {
		return object{"role": "tool", "tool_call_id": call.id, "content": text}
	},
}

func completionRequest(c *chat) (object, features) {
	body, used := object{"model": c.Model}, chatCompletions
	var task any = c.Prompt
	if marked, ok := c.claudeCache(); ok {
		task, used = marked, used|cacheMarks
	}
	body["messages"] = append([]any{userMessage(task)}, c.history...)
	if c.Effort != "" {
		body["reasoning_effort"] = strings.ToLower(c.Effort)
	}
	tools, schema, offered := c.offer()
	for i, t := range tools {
		tools[i] = object{"type": "function", "function": t}
	}
	if tools != nil {
		body["tools"] = tools
	}
	if schema != nil {
		body["response_format"] = object{"type": "json_schema", "json_schema": schema}
	}
	return body, used | offered
}

func readCompletion(body gjson.Result, serial int) (message, bool) {
	said := body.Get("choices.0.message")
	m := message{text: textOf(said.Get("content")), refusal: said.Get("refusal").Str, end: body.Get("choices.0.finish_reason").Str}
	m.broken = m.end == "error" || m.end == "abort" || m.end == "insufficient_system_resource"
	var calls []object
	for i, c := range said.Get("tool_calls").Array() {
		call := toolCall{
			id:        cmp.Or(c.Get("id").Str, fmt.Sprintf("call%03d%02d", serial%1000, i)), // Mistral's templates want nine characters
			name:      c.Get("function.name").Str,
			arguments: cmp.Or(c.Get("function.arguments").String(), "{}"),
		}
		m.calls = append(m.calls, call)
		back := object{"id": call.id, "type": "function", "function": object{"name": call.name, "arguments": call.arguments}}
		calls = append(calls, echo(back, c, "extra_content"))
	}
	back := object{"role": "assistant", "tool_calls": calls}
	if said.Get("content").Type != gjson.Null {
		back["content"] = m.text
	}
	m.items = []any{echo(back, said, "reasoning", "reasoning_content", "reasoning_details")}
	return m, body.Get("choices.#").Int() == 1
}

// echo copies the members that hold reasoning. A server may refuse to go on without
// the one that it sent, even an empty one, and may refuse those that it did not send.
func echo(to object, from gjson.Result, names ...string) object {
	for _, name := range names {
		if value := from.Get(name); value.Type != gjson.Null {
			to[name] = json.RawMessage(value.Raw)
		}
	}
	return to
}
