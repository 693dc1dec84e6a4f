package claude

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/program"
	"github.com/bugbot/bugbot/internal/testutil/contract"
)

const (
	reading  = `{"type":"assistant","message":{"id":"m1","usage":{"input_tokens":9,"output_tokens":1},"content":[{"type":"tool_use","name":"Read","input":{"file_path":"/copy/sub/a b.go"}}]}}` + "\n"
	rejected = `{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1798185084}}` + "\n"
)

// play feeds output to a stream in pieces of the given size, as if claude then exited with 0.
func play(output string, size int, activity func(string)) (agent.Reply, error) {
	s := &stream{Journal: program.Journal{Dir: "/copy", Activity: activity}}
	lines := &program.Lines{Max: program.MaxLine, Handle: s.Read}
	for piece := range slices.Chunk([]byte(output), size) {
		if _, err := lines.Write(piece); err != nil {
			return agent.Reply{}, err
		}
	}
	lines.Flush()
	return s.Outcome(0, "")
}

func apiFailure(class, status, text string) string {
	return `{"type":"assistant","error":"` + class + `"}` + "\n" +
		`{"type":"result","subtype":"success","is_error":true,"api_error_status":` + status + `,"result":"` + text + `"}`
}

func result(fields string) string {
	return `{"type":"result","subtype":"success","is_error":false,` + fields + `}`
}

var failures = []struct {
	name, output string
	kind         agent.Kind
	says         string
}{
	{"logged out", apiFailure("authentication_failed", "null", "Sign in"), agent.Login, "claude auth login"},
	{"401", apiFailure("", "401", "no"), agent.Login, "claude auth login"},
	{"429", apiFailure("rate_limit", "429", "slow"), agent.Throttled, "--jobs"},
	{"limit", rejected + apiFailure("rate_limit", "429", "later"), agent.Quota, "later"},
	{"500 while on extra usage", rejected + apiFailure("server_error", "500", "oops"), agent.Failed, "oops"},
	{"overflow", result(`"terminal_reason":"prompt_too_long","result":"x"`), agent.Overflow, "batch_lines"},
	{"refusal", result(`"stop_reason":"refusal","result":"no"`), agent.Refused, "declined"},
	{"cut off", result(`"stop_reason":"max_tokens","structured_output":` + noFindings), agent.Failed, "cut off"},
	{"aborted while discussing logins", result(`"terminal_reason":"aborted","result":"not logged in"`), agent.Failed, "failed"},
	{"empty", result(`"result":" ","structured_output":null`), agent.Failed, "empty"},
	{"cost cap", `{"type":"result","subtype":"error_max_budget_usd","is_error":true}`, agent.Failed, "--max-cost"},
	{"turn cap", `{"type":"result","subtype":"error_max_turns","is_error":true}`, agent.Failed, "turns"},
	{"two results", success + "\n" + success, agent.Failed, "more than one"},
	{"torn result", success[:len(success)-1], agent.Failed, "did not finish"},
}

func TestFailuresInTheStream(t *testing.T) {
	for _, tt := range failures {
		t.Run(tt.name, func(t *testing.T) {
			_, err := play(tt.output, 4096, nil)
			if at := contract.WantFailure(t, err, tt.kind, tt.says).RetryAt; (at.Unix() == 1798185084) != (tt.kind == agent.Quota) {
				t.Errorf("RetryAt = %v", at)
			}
		})
	}
}

func TestAnswerAmidNoise(t *testing.T) {
	output := "\ufeff" + reading + "a warning\n\n[1]\n" + `{"type":"novel"}` + "\n" + rejected + success
	for _, size := range []int{1, 7, 4096} {
		var activity []string
		reply, err := play(strings.ReplaceAll(output, "\n", "\r\n"), size, func(a string) { activity = append(activity, a) })
		want := agent.Reply{Text: noFindings, Log: "Read sub/a b.go\na warning\n", Usage: agent.Usage{InputTokens: 321, CachedTokens: 20, OutputTokens: 7, Cost: 0.25}}
		if err != nil || reply != want || !slices.Equal(activity, []string{"Read sub/a b.go"}) {
			t.Errorf("pieces of %d: %+v, %v, activity %q", size, reply, err, activity)
		}
	}
}

func TestUnfinishedSessionKeepsItsTokens(t *testing.T) {
	reply, err := play(reading+reading+strings.Replace(reading, "m1", "m2", 1), 4096, nil)
	if err == nil || reply.Usage != (agent.Usage{InputTokens: 18, OutputTokens: 2}) {
		t.Errorf("got %+v, %v", reply.Usage, err)
	}
}

func TestLongAnswerIsRefused(t *testing.T) {
	reply, err := play(result(`"result":"`+strings.Repeat("x", agent.MaxAnswer+1)+`"`), 1<<16, nil)
	contract.WantFailure(t, err, agent.Failed, "4 MB")
	if len(reply.Text) > agent.MaxAnswer {
		t.Errorf("kept %d bytes", len(reply.Text))
	}
}

func FuzzStream(f *testing.F) {
	f.Add(reading + success)
	for _, tt := range failures {
		f.Add(tt.output)
	}
	f.Fuzz(func(t *testing.T, output string) {
		reply, err := play(output, 4096, nil)
		if again, errAgain := play(output, 3, nil); again != reply || (err == nil) != (errAgain == nil) {
			t.Errorf("the outcome depends on how the output was cut: %+v, %+v", reply, again)
		}
		if u := reply.Usage; u.InputTokens < 0 || u.OutputTokens < 0 || u.Cost < 0 {
			t.Errorf("usage = %+v", u)
		}
		if err != nil {
			if e, ok := errors.AsType[*agent.Error](err); !ok || e.Message == "" || e.Remedy == "" {
				t.Errorf("a failure lacks its cause or remedy: %#v", err)
			}
		} else if strings.TrimSpace(reply.Text) == "" || !strings.Contains(output, "false") {
			t.Errorf("accepted %q", output)
		}
	})
}
