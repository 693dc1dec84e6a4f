package mockmodel

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"
)

// chat is OpenAI's Chat Completions API, streamed if the request asks for it.
var chat = format{route: "POST /v1/chat/completions", tools: "tools.#.function.name", read: readChat, write: writeChat}

func readChat(r *http.Request, request gjson.Result) Turn {
	t := Turn{Model: request.Get("model").Str, Key: bearer(r)}
	for _, message := range request.Get("messages").Array() {
		switch text := textOf(message.Get("content")); message.Get("role").Str {
		case "assistant":
			t.Step++
		case "user":
			t.Prompt += text
		case "tool":
			t.Results = append(t.Results, Result{Text: text})
		default:
			t.System += text
		}
	}
	return t
}

func openAIError(r Response) object {
	return object{"error": object{"message": r.Text, "type": cmp.Or(r.Code, "error"), "code": r.Code, "resets_at": r.ResetsAt}}
}

func writeChat(w http.ResponseWriter, serial int, t Turn, r Response) {
	if r.Status != 0 {
		reply(w, r.Status, openAIError(r))
		return
	}
	message, stop := object{"role": "assistant", "content": r.Text + r.Answer}, "stop"
	var calls []object
	for i, c := range r.Calls {
		function := object{"name": c.Tool, "arguments": cmp.Or(c.Raw, encode(c.Input))}
		calls = append(calls, object{"index": i, "id": fmt.Sprintf("call_%d_%d", serial, i), "type": "function", "function": function})
		message["tool_calls"], stop = calls, "tool_calls"
	}
	stop = cmp.Or(map[Stop]string{CutOff: "length", Refusal: "content_filter"}[r.Stop], stop)
	input := cmp.Or(r.PromptTokens, InputTokens)
	usage := object{"prompt_tokens": input, "completion_tokens": OutputTokens, "total_tokens": input + OutputTokens}
	body := func(kind string, usage object, choices ...object) object {
		return object{
			"id": fmt.Sprint("chatcmpl-", serial), "object": kind, "created": 1, "model": t.Model,
			"choices": append([]object{}, choices...), "usage": usage,
		}
	}
	if !t.Body.Get("stream").Bool() {
		reply(w, http.StatusOK, body("chat.completion", usage, object{"index": 0, "message": message, "finish_reason": stop}))
		return
	}
	const chunk = "chat.completion.chunk"
	w.Header().Set("Content-Type", "text/event-stream")
	sendData(w, body(chunk, nil, object{"index": 0, "delta": message}))
	sendData(w, body(chunk, nil, object{"index": 0, "delta": object{}, "finish_reason": stop}))
	if t.Body.Get("stream_options.include_usage").Bool() {
		sendData(w, body(chunk, usage))
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}
