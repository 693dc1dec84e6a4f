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
	result: func(call toolCall, text string) json.RawMessage {
		return encode(callOutput{"function_call_output", call.id, text})
	},
}

type callOutput struct {
	Type   string `json:"type"`
	CallID string `json:"call_id"`
	Output string `json:"output"`
}

type responseBody struct {
	Model     string            `json:"model"`
	Store     bool              `json:"store"`
	CacheKey  string            `json:"prompt_cache_key,omitzero"`
	Input     []json.RawMessage `json:"input"`
	Include   []string          `json:"include,omitzero"`
	Tools     []function        `json:"tools,omitzero"`
	Reasoning struct {
		Effort string `json:"effort"`
	} `json:"reasoning,omitzero"`
	Text struct {
		Format *answerSchema `json:"format"`
	} `json:"text,omitzero"`
}

func responseRequest(c *chat) (_ json.RawMessage, used features) {
	body, task := responseBody{Model: c.Model}, encode(c.Prompt)
	if key, marked, ok := c.openAICache(); ok {
		body.CacheKey, task, used = key, marked, cacheMarks
	}
	body.Input, body.Reasoning.Effort = append([]json.RawMessage{userMessage(task)}, c.history...), strings.ToLower(c.Effort)
	if c.lacks&encryptedReasoning == 0 {
		body.Include = []string{"reasoning.encrypted_content"}
		used |= encryptedReasoning
	}
	tools, schema, offered := c.offer()
	for _, t := range tools {
		t.Type, t.Strict = "function", new(false) // strict mode has no optional parameters
		body.Tools = append(body.Tools, t)
	}
	if schema != nil {
		schema.Type, body.Text.Format = "json_schema", schema
	}
	return encode(body), used | offered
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
			m.broken = m.broken || item.Get("status").Str == "incomplete"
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
