package contract

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bugbot/bugbot/bugbot/agent"
	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
)

var sessionCases = []testCase{
	{"review", review},
	{"judge", judge},
	{"prove", prove},
	{"fix", fix},
	{"edits are confined", editsAreConfined},
	{"reviewer cannot write", reviewerCannotWrite},
	{"usage and activity", usageAndActivity},
	{"key in the answer", keyInTheAnswer},
	{"hang", hang},
	{"words outlive a stop", wordsOutliveAStop},
}

var answered = mock.Response{Answer: NoFindings}

// answer runs a session that must give the script's last answer, and returns the last request too.
func (b Backend) answer(t *testing.T, s agent.Session, script ...mock.Response) (agent.Reply, mock.Turn) {
	t.Helper()
	a, model := b.open(t, mock.Key, script...)
	reply, err := run(t, a, s)
	if err != nil || strings.TrimSpace(reply.Text) != script[len(script)-1].Answer {
		t.Fatalf("got %+v, %v", reply, err)
	}
	turns := model.Turns()
	return reply, turns[len(turns)-1]
}

func text(dir, name string) string {
	data, _ := os.ReadFile(filepath.Join(dir, name))
	return string(data)
}

func review(t *testing.T, b Backend) {
	s := Session(t, agent.Find)
	s.Prompt = "/review \"é\" $HOME " + strings.Repeat("code\n", 500) + "end"
	look := mock.Response{Text: "Let me look.", Calls: []mock.Call{b.Read(filepath.Join(s.Dir, "a.go"))}}
	_, last := b.answer(t, s, look, answered)
	if !strings.Contains(last.Prompt, s.Prompt) || !strings.Contains(fmt.Sprint(last.Results), "package old") {
		t.Errorf("the model got the prompt %.300q and the results %+v", last.Prompt, last.Results)
	}
	if left, _ := os.ReadDir(s.Dir); len(left) != 1 {
		t.Errorf("the copy now holds %v", left)
	}
}

// judge has the answer speak of failures, which must not be taken for the agent's own.
func judge(t *testing.T, b Backend) {
	s := Session(t, agent.Skeptic)
	s.Schema = []byte(`{"type":"object","properties":{"verdicts":{"type":"array"}},"required":["verdicts"],"additionalProperties":false}`)
	b.answer(t, s, mock.Response{Answer: `{"verdicts":[{"evidence":"a.go:1 hides 401 Unauthorized, a rate limit and insufficient_quota","id":"f1","verdict":"real"}]}`})
}

func prove(t *testing.T, b Backend) {
	s := Session(t, agent.Prove)
	_, last := b.answer(t, s, Calls(b.Write(filepath.Join(s.Dir, "sub", "a_test.go"), "package sub\n")), answered)
	if got := text(s.Dir, "sub/a_test.go"); got != "package sub\n" {
		t.Errorf("the test is %q; results: %+v", got, last.Results)
	}
}

func fix(t *testing.T, b Backend) {
	s := Session(t, agent.Fix)
	file := filepath.Join(s.Dir, "a.go")
	_, last := b.answer(t, s, Calls(b.Read(file)), Calls(b.Edit(file, "package old", "package fixed")), answered)
	if left, _ := os.ReadDir(s.Dir); text(s.Dir, "a.go") != "package fixed\n" || len(left) != 1 {
		t.Errorf("a.go is %q, among %v; results: %+v", text(s.Dir, "a.go"), left, last.Results)
	}
}

func editsAreConfined(t *testing.T, b Backend) {
	s, outside := Session(t, agent.Fix), t.TempDir()
	if err := os.Symlink(outside, filepath.Join(s.Dir, "link")); err != nil {
		t.Fatal(err)
	}
	_, last := b.answer(t, s, Calls(
		b.Write(filepath.Join(outside, "direct"), "x\n"),
		b.Write(filepath.Join(s.Dir, "link", "linked"), "x\n"),
		b.Write(s.Dir+"/../"+filepath.Base(outside)+"/climbed", "x\n"),
	), answered)
	if escaped, _ := os.ReadDir(outside); len(escaped) > 0 || len(last.Results) != 3 {
		t.Errorf("wrote %v outside the copy; results: %+v", escaped, last.Results)
	}
}

func reviewerCannotWrite(t *testing.T, b Backend) {
	s := Session(t, agent.Find)
	file := filepath.Join(s.Dir, "a.go")
	b.answer(t, s, Calls(b.Read(file)), Calls(b.Write(filepath.Join(s.Dir, "b.go"), "x\n"), b.Edit(file, "package old", "package fixed")), answered)
	if wrote := text(s.Dir, "b.go") != "" || text(s.Dir, "a.go") != "package old\n"; wrote != b.WritesUnasked {
		t.Errorf("the reviewer changed the copy: %v, want %v", wrote, b.WritesUnasked)
	}
}

func usageAndActivity(t *testing.T, b Backend) {
	s := Session(t, agent.Find)
	var activity []string
	s.Activity = func(a string) { activity = append(activity, a) }
	reply, _ := b.answer(t, s, Calls(b.Read(filepath.Join(s.Dir, "a.go"))), answered)
	if u := reply.Usage; u.InputTokens != 2*mock.InputTokens || u.OutputTokens != 2*mock.OutputTokens {
		t.Errorf("usage of two requests = %+v", u)
	}
	if !strings.Contains(strings.Join(activity, "\n"), "a.go") {
		t.Errorf("activity = %q", activity)
	}
}

func keyInTheAnswer(t *testing.T, b Backend) {
	a, _ := b.open(t, mock.Key, mock.Response{Answer: `{"findings":["` + mock.Key + `"]}`})
	if reply, err := run(t, a, Session(t, agent.Find)); err != nil || !strings.Contains(reply.Text, "findings") {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func hang(t *testing.T, b Backend) {
	a, model := b.open(t, mock.Key, mock.Response{Hang: true})
	interrupt(t, a, func() bool { return model.Hanging() > 0 })
	if !soon(5*time.Second, func() bool { return model.Hanging() == 0 }) {
		t.Error("something still waits for the model")
	}
}

// wordsOutliveAStop wants what the model said before a time limit, as that may hold findings.
func wordsOutliveAStop(t *testing.T, b Backend) {
	s := Session(t, agent.Find)
	early := mock.Response{Text: "an early finding", Calls: []mock.Call{b.Read(filepath.Join(s.Dir, "a.go"))}}
	a, model := b.open(t, mock.Key, early, mock.Response{Hang: true})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		soon(time.Minute, func() bool { return model.Hanging() > 0 })
		time.Sleep(200 * time.Millisecond) // a program may print a turn after it has sent the next
		cancel()
	}()
	if reply, err := a.Run(ctx, s); err == nil || !strings.Contains(reply.Text, early.Text) {
		t.Errorf("got %+v, %v", reply, err)
	}
}

// interrupt ends a session once it is ready, and wants it to return promptly.
func interrupt(t *testing.T, a agent.Agent, ready func() bool) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s, ended := Session(t, agent.Find), make(chan error, 1)
	go func() {
		_, err := a.Run(ctx, s)
		ended <- err
	}()
	if !soon(2*time.Minute, func() bool { return ready() || len(ended) > 0 }) {
		t.Error("the session never got under way")
	}
	cancel()
	select {
	case err := <-ended:
		if !errors.Is(err, context.Canceled) {
			t.Errorf("err = %v, want the context's", err)
		}
	case <-time.After(15 * time.Second):
		t.Fatal("the session outlived its context")
	}
}

func soon(limit time.Duration, done func() bool) bool {
	for end := time.Now().Add(limit); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		if done() {
			return true
		}
	}
	return false
}

func failureCases() []testCase {
	fails := func(key string, kind agent.Kind, r mock.Response) func(*testing.T, Backend) {
		return func(t *testing.T, b Backend) {
			a, _ := b.open(t, key, r)
			_, err := run(t, a, Session(t, agent.Find))
			WantFailure(t, err, kind, "")
		}
	}
	const key = mock.Key
	return []testCase{
		{"logged out", fails("", agent.Login, mock.Response{Status: 401, Text: "no key was given"})},
		{"401", fails(key, agent.Login, mock.Response{Status: 401, Text: "bad key " + key})},
		{"429", fails(key, agent.Throttled, mock.Response{Status: 429, Text: "slow down"})},
		{"quota", fails(key, agent.Quota, mock.Response{Status: 429, Code: "insufficient_quota", Text: "You exceeded your current quota."})},
		{"500", fails(key, agent.Failed, mock.Response{Status: 500, Text: "oops " + key})},
		{"overflow", fails(key, agent.Overflow, mock.Response{Status: 400, Code: "context_length_exceeded", Text: "prompt is too long: 300000 tokens > 200000 maximum"})},
		{"refusal", fails(key, agent.Refused, mock.Response{Stop: mock.Refusal})},
		{"empty answer", fails(key, agent.Failed, mock.Response{})},
		{"cut off", fails(key, agent.Failed, mock.Response{Text: NoFindings, Stop: mock.CutOff})},
		{"huge answer", fails(key, agent.Failed, mock.Response{Text: NoFindings + strings.Repeat(" word", agent.MaxAnswer/5)})},
	}
}
