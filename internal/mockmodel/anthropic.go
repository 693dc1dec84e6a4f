package mockmodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// anthropic is the streaming Messages API.
var anthropic = format{route: "POST /v1/messages", read: readAnthropic, write: writeAnthropic}

// answerTool is how Claude Code asks for structured output.
const answerTool = "StructuredOutput"

var anthropicErrors = map[int]string{
	400: "invalid_request_error", 401: "authentication_error", 403: "permission_error", 404: "not_found_error",
	413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error",
}

type object = map[string]any

func readAnthropic(header http.Header, body []byte) Turn {
	request := gjson.ParseBytes(body)
	t := Turn{
		Model:  request.Get("model").Str,
		Key:    cmp.Or(header.Get("X-Api-Key"), strings.TrimPrefix(header.Get("Authorization"), "Bearer ")),
		System: textOf(request.Get("system")),
	}
	for _, tool := range request.Get("tools.#.name").Array() {
		t.Tools = append(t.Tools, tool.Str)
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

// textOf reads content that is a string or a list of blocks.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var texts []string
	for _, text := range content.Get("#.text").Array() {
		texts = append(texts, text.Str)
	}
	return strings.Join(texts, "\n")
}

func writeAnthropic(w http.ResponseWriter, serial int, t Turn, r Response) {
	if r.Status != 0 {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(r.Status)
		problem := object{"type": cmp.Or(anthropicErrors[r.Status], "api_error"), "message": r.Text}
		fmt.Fprint(w, encode(object{"type": "error", "error": problem}))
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

// send writes one server-sent event.
func send(w io.Writer, kind string, event object) {
	event["type"] = kind
	fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, encode(event))
}

func encode(o object) string {
	data, err := json.Marshal(o)
	if err != nil {
		panic(err) // a mistake in the test's script
	}
	return string(data)
}
