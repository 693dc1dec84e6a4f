package mockmodel

import (
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
)

func post(t *testing.T, s *Server, body string) (int, string) {
	t.Helper()
	response, err := http.Post(s.URL+"/v1/messages?beta=true", "application/json", strings.NewReader(body))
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
	s := Start(t, Script(Response{Status: http.StatusTooManyRequests}, Response{Answer: "{}"}))
	if status, body := post(t, s, `{}`); status != http.StatusTooManyRequests || !strings.Contains(body, "rate_limit_error") {
		t.Errorf("step 0: %d %s", status, body)
	}
	if _, body := post(t, s, `{"messages":[{"role":"assistant"}]}`); !strings.Contains(body, `"text":"{}"`) {
		t.Errorf("with no tool for the answer: %s", body)
	}
	_, body := post(t, s, `{"model":"m","system":"s","tools":[{"name":"StructuredOutput"},{"name":"Read"}],"messages":[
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
