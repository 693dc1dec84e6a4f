package mockmodel

import (
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
)

func post(t *testing.T, s *Server, path, body string) (int, string) {
	t.Helper()
	response, err := http.Post(s.URL+path, "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(text)
}

func TestAnthropicFormat(t *testing.T) {
	const messages = "/v1/messages?beta=true"
	s := Start(t, Script(Response{Status: http.StatusTooManyRequests}, Response{Answer: "{}"}))
	if status, body := post(t, s, messages, `{}`); status != http.StatusTooManyRequests || !strings.Contains(body, "rate_limit_error") {
		t.Errorf("step 0: %d %s", status, body)
	}
	if _, body := post(t, s, messages, `{"messages":[{"role":"assistant"}]}`); !strings.Contains(body, `"text":"{}"`) {
		t.Errorf("with no tool for the answer: %s", body)
	}
	_, body := post(t, s, messages, `{"model":"m","system":"s","tools":[{"name":"StructuredOutput"},{"name":"Read"}],"messages":[
		{"role":"user","content":[{"type":"text","text":"p"}]},{"role":"assistant","content":"a"},
		{"role":"user","content":[{"type":"tool_result","content":"r","is_error":true}]}]}`)
	if !strings.Contains(body, `"partial_json":"{}"`) {
		t.Errorf("with a tool for the answer: %s", body)
	}
	want := Turn{Model: "m", System: "s", Prompt: "p", Tools: []string{"Read", answerTool}, Step: 1, Results: []Result{{"r", true}}}
	got := s.Turns()[2]
	want.Body = got.Body
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestOtherFormatsReadTheSameTurn(t *testing.T) {
	const messages = `"model":"m","tools":[{"function":{"name":"read"}}],"messages":[{"role":"system","content":"s"},
{"role":"user","content":"p"},{"role":"assistant"},{"role":"tool","content":"r"}]`
	for _, tt := range []struct{ path, request, usage string }{
		{"/v1/chat/completions", `{` + messages + `}`, `"prompt_tokens":1000`},
		{"/v1/chat/completions", `{"stream":true,"stream_options":{"include_usage":true},` + messages + `}`, "1050}}\n\ndata: [DONE]"},
		{"/v1/responses", `{"model":"m","instructions":"s","tools":[{"name":"read"}],"input":[{"role":"user","content":"p"},
{"role":"assistant"},{"type":"function_call"},{"type":"function_call_output","output":"r"}]}`, `"input_tokens":1000`},
		{"/v1beta/models/m:streamGenerateContent", `{"systemInstruction":{"parts":[{"text":"s"}]},
"tools":[{"functionDeclarations":[{"name":"read"}]}],"contents":[{"parts":[{"text":"p"}]},{"role":"model"},
{"parts":[{"functionResponse":{"response":{"output":"r"}}}]}]}`, `"promptTokenCount":1000`},
	} {
		s := Start(t, Script(Response{Text: "hello", Calls: []Call{{Tool: "search"}}}))
		if _, body := post(t, s, tt.path, tt.request); !strings.Contains(body, "hello") || !strings.Contains(body, "search") || !strings.Contains(body, tt.usage) {
			t.Errorf("%s answered %s", tt.path, body)
		}
		got := s.Turns()[0]
		want := Turn{Model: "m", System: "s", Prompt: "p", Tools: []string{"read"}, Step: 1, Results: []Result{{Text: "r"}}, Body: got.Body}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", tt.path, got, want)
		}
	}
}
