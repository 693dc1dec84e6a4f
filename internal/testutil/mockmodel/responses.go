package mockmodel

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// responses is OpenAI's streaming Responses API.
var responses = format{route: "POST /v1/responses", tools: "tools.#.name", read: readResponses, write: writeResponses}

func readResponses(r *http.Request, request gjson.Result) Turn {
	t := Turn{Model: request.Get("model").Str, Key: bearer(r), System: request.Get("instructions").Str}
	speaking := false // one response may be several items
	for _, item := range request.Get("input").Array() {
		kind, role := item.Get("type").Str, item.Get("role").Str
		spoken := role == "assistant" || strings.HasSuffix(kind, "_call")
		switch {
		case spoken && !speaking:
			t.Step++
		case strings.HasSuffix(kind, "_call_output"):
			t.Results = append(t.Results, Result{Text: textOf(item.Get("output"))})
		case role == "user":
			t.Prompt += textOf(item.Get("content"))
		case !spoken:
			t.System += textOf(item.Get("content"))
		}
		speaking = spoken
	}
	return t
}

func writeResponses(w http.ResponseWriter, serial int, _ Turn, r Response) {
	// This API reports an overflow inside the stream.
	if r.Status != 0 && r.Code != "context_length_exceeded" {
		reply(w, r.Status, openAIError(r))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	response := object{"id": fmt.Sprint("resp_", serial)}
	send(w, "response.created", object{"response": response})
	if r.Status != 0 {
		send(w, "response.failed", object{"response": openAIError(r)})
		return
	}
	if text := r.Text + r.Answer; text != "" {
		content := []object{{"type": "output_text", "text": text}}
		send(w, "response.output_item.done", object{"item": object{"type": "message", "role": "assistant", "id": fmt.Sprint("msg_", serial), "content": content}})
	}
	for i, c := range r.Calls {
		item := object{"type": "function_call", "name": c.Tool, "arguments": encode(c.Input)}
		if c.Raw != "" {
			item = object{"type": "custom_tool_call", "name": c.Tool, "input": c.Raw}
		}
		item["call_id"] = fmt.Sprintf("call_%d_%d", serial, i)
		send(w, "response.output_item.done", object{"item": item})
	}
	response["usage"] = object{"input_tokens": InputTokens, "output_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens}
	end := "response.completed"
	if reason := map[Stop]string{CutOff: "max_output_tokens", Refusal: "content_filter"}[r.Stop]; reason != "" {
		end, response["incomplete_details"] = "response.incomplete", object{"reason": reason}
	}
	send(w, end, object{"response": response})
}
