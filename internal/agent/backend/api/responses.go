package api

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// responses is OpenAI's Responses API, used so that the server stores nothing.
var responses = format{
	path: "/responses", request: responseRequest, read: readResponse,
	result: func(call toolCall, text string) object {
		return object{"type": "function_call_output", "call_id": call.id, "output": text}
	},
}

func responseRequest(c *chat) (body object, used features) {
	body = object{"model": c.Model, "store": false}
	var task any = c.Prompt
	if key, marked, ok := c.openAICache(); ok {
		body["prompt_cache_key"], task, used = key, marked, cacheMarks
	}
	body["input"] = append([]any{userMessage(task)}, c.history...)
	if c.lacks&encryptedReasoning == 0 {
		body["include"] = []string{"reasoning.encrypted_content"}
		used |= encryptedReasoning
	}
	if c.Effort != "" {
		body["reasoning"] = object{"effort": strings.ToLower(c.Effort)}
	}
	tools, schema, offered := c.offer()
	for _, t := range tools {
		t["type"], t["strict"] = "function", false // strict mode has no optional parameters
	}
	if tools != nil {
		body["tools"] = tools
	}
	if schema != nil {
		schema["type"] = "json_schema"
		body["text"] = object{"format": schema}
	}
	return body, used | offered
}

func readResponse(body gjson.Result, _ int) (message, bool) {
	status := body.Get("status").Str
	m := message{end: cmp.Or(body.Get("incomplete_details.reason").Str, status), broken: status != "" && status != "completed"}
	var answer string
	for _, item := range body.Get("output").Array() {
		m.items = append(m.items, json.RawMessage(item.Raw))
		switch item.Get("type").Str {
		case "function_call":
			m.calls = append(m.calls, toolCall{item.Get("call_id").Str, item.Get("name").Str, cmp.Or(item.Get("arguments").Str, "{}")})
		case "message":
			text := textOf(item.Get("content"))
			m.text += text
			m.refusal += item.Get(`content.#(type=="refusal").refusal`).Str
			if item.Get("phase").Str != "commentary" {
				answer += text
			}
		}
	}
	if len(m.calls) == 0 {
		m.text = answer
	}
	return m, body.Get("output").IsArray()
}
