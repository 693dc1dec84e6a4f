package mockmodel

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// gemini is Google's generateContent API, whose path ends in "MODEL:METHOD".
var gemini = format{route: "POST /v1beta/models/{call}", tools: "tools.0.functionDeclarations.#.name", read: readGemini, write: writeGemini}

var geminiErrors = map[int]string{
	400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND",
	429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE",
}

func readGemini(r *http.Request, request gjson.Result) Turn {
	model, method, _ := strings.Cut(r.PathValue("call"), ":")
	t := Turn{
		Model:  model,
		Key:    cmp.Or(r.Header.Get("X-Goog-Api-Key"), bearer(r)),
		System: textOf(request.Get("systemInstruction.parts")),
		whole:  method != "streamGenerateContent",
	}
	for _, content := range request.Get("contents").Array() {
		if content.Get("role").Str == "model" {
			t.Step++
			continue
		}
		t.Prompt += textOf(content.Get("parts"))
		for _, result := range content.Get("parts.#.functionResponse.response").Array() {
			problem := result.Get("error")
			t.Results = append(t.Results, Result{Text: result.Get("output").Str + problem.Str, Failed: problem.Exists()})
		}
	}
	return t
}

func writeGemini(w http.ResponseWriter, _ int, t Turn, r Response) {
	if r.Status != 0 {
		reply(w, r.Status, object{"error": object{"code": r.Status, "message": r.Text, "status": cmp.Or(geminiErrors[r.Status], "INTERNAL")}})
		return
	}
	parts := []object{}
	if text := r.Text + r.Answer; text != "" {
		parts = append(parts, object{"text": text})
	}
	for _, c := range r.Calls {
		parts = append(parts, object{"functionCall": object{"name": c.Tool, "args": c.Input}})
	}
	stop := map[Stop]string{Finished: "STOP", CutOff: "MAX_TOKENS", Refusal: "SAFETY"}[r.Stop]
	body := object{
		"candidates":    []object{{"content": object{"role": "model", "parts": parts}, "finishReason": stop}},
		"usageMetadata": object{"promptTokenCount": InputTokens, "candidatesTokenCount": OutputTokens, "totalTokenCount": InputTokens + OutputTokens},
	}
	if t.whole {
		reply(w, http.StatusOK, body)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	sendData(w, body)
}
