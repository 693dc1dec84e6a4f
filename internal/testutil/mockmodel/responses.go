package mockmodel

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// responses is OpenAI's Responses API, streamed if the request asks for it.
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

func writeResponses(w http.ResponseWriter, serial int, t Turn, r Response) {
	streamed := t.Body.Get("stream").Bool()
	// A stream reports an overflow inside itself.
	if r.Status != 0 && (!streamed || r.Code != "context_length_exceeded") {
		reply(w, r.Status, openAIError(r))
		return
	}
	id, items := fmt.Sprint("resp_", serial), outputItems(serial, r)
	input := cmp.Or(r.PromptTokens, InputTokens)
	response := object{"id": id, "usage": object{"input_tokens": input, "output_tokens": OutputTokens, "total_tokens": input + OutputTokens}}
	status := "completed"
	if reason := map[Stop]string{CutOff: "max_output_tokens", Refusal: "content_filter"}[r.Stop]; reason != "" {
		status, response["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	if !streamed {
		response["status"], response["output"] = status, items
		reply(w, http.StatusOK, response)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send(w, "response.created", object{"response": object{"id": id}})
	if r.Status != 0 {
		send(w, "response.failed", object{"response": openAIError(r)})
		return
	}
	for _, item := range items {
		send(w, "response.output_item.done", object{"item": item})
	}
	send(w, "response."+status, object{"response": response})
}

func outputItems(serial int, r Response) []object {
	items := []object{}
	if text := r.Text + r.Answer; text != "" {
		content := []object{{"type": "output_text", "text": text}}
		items = append(items, object{"type": "message", "role": "assistant", "id": fmt.Sprint("msg_", serial), "content": content})
	}
	for i, c := range r.Calls {
		item := object{"type": "function_call", "name": c.Tool, "arguments": encode(c.Input)}
		if c.Raw != "" {
			item = object{"type": "custom_tool_call", "name": c.Tool, "input": c.Raw}
		}
		item["call_id"] = fmt.Sprintf("call_%d_%d", serial, i)
		items = append(items, item)
	}
	return items
}
