package mockmodel

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"
)

// anthropic is the streaming Messages API.
var anthropic = format{route: "POST /v1/messages", tools: "tools.#.name", read: readAnthropic, write: writeAnthropic}

// answerTool is how Claude Code asks for structured output.
const answerTool = "StructuredOutput"

var anthropicErrors = map[int]string{
	400: "invalid_request_error", 401: "authentication_error", 403: "permission_error", 404: "not_found_error",
	413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error",
}

func readAnthropic(r *http.Request, request gjson.Result) Turn {
	t := Turn{
		Model:  request.Get("model").Str,
		Key:    cmp.Or(r.Header.Get("X-Api-Key"), bearer(r)),
		System: textOf(request.Get("system")),
	}
	for _, message := range request.Get("messages").Array() {
		content := message.Get("content")
		switch message.Get("role").Str {
		case "assistant":
			t.Step++
		case "user":
			t.Prompt += textOf(content)
		default:
			t.System += textOf(content)
		}
		for _, r := range content.Get(`#(type=="tool_result")#`).Array() {
			t.Results = append(t.Results, Result{Text: textOf(r.Get("content")), Failed: r.Get("is_error").Bool()})
		}
	}
	return t
}

func writeAnthropic(w http.ResponseWriter, serial int, t Turn, r Response) {
	if r.Status != 0 {
		problem := object{"type": cmp.Or(anthropicErrors[r.Status], "api_error"), "message": r.Text}
		reply(w, r.Status, object{"type": "error", "error": problem})
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send(w, "message_start", object{"message": object{
		"id": fmt.Sprint("msg_", serial), "type": "message", "role": "assistant", "model": t.Model,
		"content": []any{}, "usage": object{"input_tokens": InputTokens, "output_tokens": 1},
	}})

	index, stop := 0, "end_turn"
	block := func(start, delta object) {
		send(w, "content_block_start", object{"index": index, "content_block": start})
		send(w, "content_block_delta", object{"index": index, "delta": delta})
		send(w, "content_block_stop", object{"index": index})
		index++
	}
	call := func(tool, input string) {
		id := fmt.Sprintf("toolu_%d_%d", serial, index)
		block(object{"type": "tool_use", "id": id, "name": tool, "input": object{}}, object{"type": "input_json_delta", "partial_json": input})
		stop = "tool_use"
	}
	if !slices.Contains(t.Tools, answerTool) {
		r.Text, r.Answer = r.Text+r.Answer, ""
	}
	if r.Text != "" {
		block(object{"type": "text", "text": ""}, object{"type": "text_delta", "text": r.Text})
	}
	for _, c := range r.Calls {
		call(c.Tool, encode(c.Input))
	}
	if r.Answer != "" {
		call(answerTool, r.Answer)
	}

	stop = cmp.Or(map[Stop]string{CutOff: "max_tokens", Refusal: "refusal"}[r.Stop], stop)
	send(w, "message_delta", object{"delta": object{"stop_reason": stop}, "usage": object{"output_tokens": OutputTokens}})
	send(w, "message_stop", object{})
}
