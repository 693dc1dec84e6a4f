package bugbot_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/fakeagent"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
	"github.com/bugbot/bugbot/state"
)

// A trial is a folder with one file, and an agent that follows a script unless misbehave takes a session over.
type trial struct {
	t         *testing.T
	dir       string
	script    fakeagent.Script
	misbehave func(context.Context, agent.Session) (agent.Reply, error)

	mu   sync.Mutex
	held []agent.Session // by the last run
}

func newTrial(t *testing.T) *trial {
	testenv.OwnFolders(t.TempDir(), t.Setenv)
	tr := &trial{t: t, dir: t.TempDir()}
	tr.write("a.rb", "def mean(xs)\n  xs.sum / xs.size\nend\n")
	return tr
}

func (tr *trial) write(name, text string) {
	if err := os.WriteFile(filepath.Join(tr.dir, name), []byte(text), 0o644); err != nil {
		tr.t.Fatal(err)
	}
}

func (tr *trial) Info() agent.Info { return agent.Info{Name: "trial", ReportsCost: true} }

func (tr *trial) Run(ctx context.Context, s agent.Session) (agent.Reply, error) {
	tr.mu.Lock()
	tr.held = append(tr.held, s)
	tr.mu.Unlock()
	if tr.misbehave != nil && (s.Angle == "open-sweep" || s.Role == agent.Referee) {
		return tr.misbehave(ctx, s)
	}
	return tr.behave(s), nil
}

func (tr *trial) behave(s agent.Session) agent.Reply {
	return agent.Reply{Text: string(tr.script.Answer(s.Dir, s.Task, s.Prompt)), Usage: agent.Usage{Cost: 0.25}}
}

// run does a run that must end in a verdict, with a reason that holds the words stopped.
func (tr *trial) run(o bugbot.Options, want state.Verdict, stopped string) *bugbot.Result {
	tr.t.Helper()
	tr.held = nil
	o.Dir, o.Agents, o.Test, o.NoPrepass = tr.dir, append(o.Agents, tr), []string{bugbot.NoTests}, true
	r, err := bugbot.Run(tr.t.Context(), o)
	if err != nil {
		tr.t.Fatal(err)
	}
	if why := r.Gates.Unfinished; r.Verdict != want || !strings.Contains(why, stopped) || stopped == "" && why != "" {
		tr.t.Fatalf("%s (%q) after %d sessions, want %s (%q)", r.Verdict, why, len(tr.held), want, stopped)
	}
	return r
}

// asked checks how many sessions of a role the last run held, and returns them.
func (tr *trial) asked(role agent.Role, want int) (held []agent.Session) {
	tr.t.Helper()
	for _, s := range tr.held {
		if s.Role == role {
			held = append(held, s)
		}
	}
	if len(held) != want {
		tr.t.Fatalf("%d %s sessions, want %d", len(held), role, want)
	}
	return held
}

func trialReport(file, severity string) string {
	return fmt.Sprintf(`{"file": %q, "line": 2, "title": "The mean is rounded down", "description": "Integers divide to an integer.",
		"snippet": "xs.sum / xs.size", "scenario": "mean([1, 2]) is 1.", "severity": %q, "confidence": "C2"}`, file, severity)
}

// With only a minor finding at stake, nothing but the failure stands between each of these runs and ALL_CLEAN.
func TestFailedSessionEarnsNothingAndLosesNothing(t *testing.T) {
	const none = `{"findings": []}`
	minor := trialReport("a.rb", "S1")
	whole := `{"findings": [` + minor + `]}`
	for name, c := range map[string]struct {
		text, reason string
		kept         int
		act          func(context.Context, agent.Session) error
	}{
		"empty":        {text: " \n", reason: "is empty"},
		"prose":        {text: "No bugs here. ALL_CLEAN", reason: "prose only"},
		"refusal":      {text: "I cannot review this code.\n" + none, reason: "review was not done"},
		"cut off":      {text: `{"findings": [` + minor + `, {"file": "a.`, reason: "cut off", kept: 1},
		"two answers":  {text: whole + "\n" + none, reason: "two competing answers", kept: 1},
		"fits no file": {text: `{"findings": [` + minor + `, {"file": "gone.rb", "line": 1, "title": "Crash", "severity": "S2"}]}`, reason: "no file", kept: 1},
		"unread":       {text: `{"findings": [` + minor + `], "unread": ["a.rb"]}`, reason: "left a.rb unread", kept: 1},
		"too long":     {text: none + strings.Repeat(" ", agent.MaxAnswer), reason: "limit of 4 MiB"},
		"timed out": {text: whole, reason: "timed out", kept: 1, act: func(ctx context.Context, _ agent.Session) error {
			<-ctx.Done()
			return nil
		}},
		"crashed": {text: whole, reason: "crashed in", kept: 1, act: func(_ context.Context, s agent.Session) error {
			return fmt.Errorf("crashed in %s with sk-ant-%s", filepath.Join(s.Dir, "a.rb"), strings.Repeat("K3Y", 8))
		}},
		"altered its copy": {text: whole, reason: "altered a.rb", act: func(_ context.Context, s agent.Session) error {
			return os.WriteFile(filepath.Join(s.Dir, "a.rb"), []byte("xs.sum / xs.size\n"), 0o644)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			tr, o := newTrial(t), bugbot.Options{}
			if name == "timed out" {
				o.Timeout = 300 * time.Millisecond
			}
			var prompts []string
			tr.misbehave = func(ctx context.Context, s agent.Session) (reply agent.Reply, err error) {
				if prompts = append(prompts, s.Prompt); c.act != nil {
					err = c.act(ctx, s)
				}
				return agent.Reply{Text: c.text}, err
			}
			r := tr.run(o, state.Incomplete, c.reason)
			if len(prompts) != 2 || !strings.Contains(strings.TrimPrefix(prompts[1], prompts[0]), c.reason) {
				t.Errorf("%d tries, or the second was not told why", len(prompts))
			}
			if check, err := bugbot.Check(t.Context(), bugbot.Options{Dir: tr.dir}); err != nil || check.Passed {
				t.Errorf("a check passed, or failed with %v", err)
			}
			saved, _ := os.ReadFile(filepath.Join(tr.dir, state.FileName))
			if strings.Contains(string(saved), filepath.Dir(tr.dir)) || strings.Contains(string(saved), "K3Y") {
				t.Errorf("the state holds a path or a secret:\n%s", saved)
			}

			tr.misbehave = nil
			after := tr.run(bugbot.Options{}, state.AllClean, "")
			tr.asked(agent.Find, 1)
			if open := strings.Count(string(saved), `"status": "open"`); open != c.kept || len(after.Findings) != len(r.Findings) {
				t.Errorf("%d open findings were kept, want %d; %d of %d remain", open, c.kept, len(after.Findings), len(r.Findings))
			}
		})
	}
}

func TestUnambiguousAnswerIsRepairedWithoutARetry(t *testing.T) {
	tr := newTrial(t)
	tr.misbehave = func(_ context.Context, s agent.Session) (agent.Reply, error) {
		if s.Role != agent.Find {
			return tr.behave(s), nil
		}
		report := strings.Replace(trialReport(s.Dir+`\a.rb`, "High"), `"line": 2`, `"Line": "2"`, 1)
		return agent.Reply{Text: "Here it is:\r\n```json\r\n{\"Findings\": [" + report + "]}\r\n```\r\nDone."}, nil
	}
	r := tr.run(bugbot.Options{Angles: []string{"open-sweep"}}, state.NotClean, "")
	tr.asked(agent.Find, 1)
	if f := r.Findings[0]; f.Key() != "a.rb:2" || f.Severity != state.S2 || f.Hits != 1 {
		t.Errorf("got %+v", f)
	}
}

func TestFailedJudgeIsNamedAndRefutesNothing(t *testing.T) {
	tr := newTrial(t)
	tr.script.Bugs = []fakeagent.Bug{{File: "a.rb", Snippet: "xs.sum / xs.size", Title: "Divides by zero", Angles: []string{"open-sweep"}, Skeptic: "refuted"}}
	tr.misbehave = func(_ context.Context, s agent.Session) (agent.Reply, error) {
		if s.Role == agent.Referee {
			return agent.Reply{Text: "Refuted."}, nil
		}
		return tr.behave(s), nil
	}
	tr.run(bugbot.Options{}, state.Incomplete, "1 session failed twice")
	tr.misbehave = nil
	tr.run(bugbot.Options{}, state.NotClean, "")
	tr.asked(agent.Find, 0)
}

func TestEditDuringARunIsNotClean(t *testing.T) {
	tr := newTrial(t)
	tr.run(bugbot.Options{}, state.AllClean, "")
	tr.run(bugbot.Options{Events: func(e bugbot.Event) {
		if e.Kind == bugbot.Planned {
			tr.write("a.rb", "def mean(xs)\n  0\nend\n")
		}
	}}, state.Incomplete, "")
}
