package publish_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/fakeagent"
	"github.com/bugbot/bugbot/internal/testutil/fakegithub"
	"github.com/bugbot/bugbot/state"
)

var (
	total = fakeagent.Bug{File: "cart.js", Snippet: "return price - count", Title: "The total subtracts", Filed: "charged too little", MaybeFiled: "odd sum"}
	last  = fakeagent.Bug{File: "list.js", Snippet: "return items[items.length]", Title: "The last item is undefined"}

	lastYear = time.Now().AddDate(-1, 0, 0)
)

// A rig is a clone with judged findings, its remote, a fake GitHub and a scripted model.
type rig struct {
	testing.TB
	dir     string
	hub     *fakegithub.Server
	options bugbot.Options
	publish bugbot.PublishOptions
	script  fakeagent.Script

	mu     sync.Mutex
	asked  []agent.Session                             // for the role duplicate, since the last run began
	tamper func(s agent.Session, answer string) string // if not nil, may replace such an answer
}

func (*rig) Info() agent.Info { return agent.Info{Name: "scripted"} }

func (r *rig) Run(_ context.Context, s agent.Session) (agent.Reply, error) {
	text := string(r.script.Answer(s.Dir, s.Task, s.Prompt))
	r.mu.Lock()
	defer r.mu.Unlock()
	if s.Role == agent.Duplicate {
		if r.asked = append(r.asked, s); r.tamper != nil {
			text = r.tamper(s, text)
		}
	}
	return agent.Reply{Text: text}, nil
}

func newRig(t testing.TB, bugs ...fakeagent.Bug) *rig {
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "GH_CONFIG_DIR"} {
		t.Setenv(name, home)
	}
	t.Setenv(fakegithub.TokenVariable, fakegithub.Token)
	remote := t.TempDir()
	r := &rig{TB: t, dir: t.TempDir(), hub: fakegithub.Start(remote), script: fakeagent.Script{Bugs: bugs}}
	t.Cleanup(r.hub.Close)
	r.git("init", "-q", "--bare", "-b", "main", remote)
	r.git("init", "-q", "-b", "main")
	r.git("remote", "add", "origin", remote)
	for _, b := range bugs {
		r.write(b.File, code(b))
	}
	r.push("main")
	r.options = bugbot.Options{Dir: r.dir, Agents: []agent.Agent{r}, NoFix: true, NoPrepass: true, Test: []string{bugbot.NoTests}}
	r.publish = bugbot.PublishOptions{Host: r.hub.URL, Repo: fakegithub.Repo}
	return r
}

func code(b fakeagent.Bug) string { return "function f() {\n  " + b.Snippet + "\n}\n" }

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) git(args ...string) string {
	r.Helper()
	out, err := exec.Command("git", append([]string{"-C", r.dir, "-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...).CombinedOutput()
	if err != nil {
		r.Fatalf("git %v: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (r *rig) write(name, text string) {
	r.check(os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o644))
}

func (r *rig) commit() {
	r.git("add", "-A", "--", ".", ":!"+state.FileName)
	r.git("commit", "-q", "--allow-empty", "-m", "step")
}

func (r *rig) push(branch string) {
	r.commit()
	r.git("push", "-q", "origin", "HEAD:refs/heads/"+branch)
}

// scan finds and judges the bugs.
func (r *rig) scan() *rig {
	r.Helper()
	o := r.options
	o.Scope.All, o.Angles, o.DryRun = true, []string{"open-sweep"}, false
	_, err := bugbot.Run(r.Context(), o)
	r.check(err)
	return r
}

// fill adds old issues about other things.
func (r *rig) fill(n int) {
	for i := range n {
		r.hub.Add(fakegithub.Issue{Title: fmt.Sprint("Wish ", i), Body: "Please add a feature.", Closed: i%2 == 0, Updated: lastYear.Add(time.Duration(i) * time.Minute)})
	}
}

// expect publishes, and checks the statuses of the findings that were dealt with, and how many issues were ever posted.
func (r *rig) expect(statuses string, posts int) *bugbot.Result {
	r.Helper()
	r.asked = nil
	result, err := bugbot.Publish(r.Context(), r.options, r.publish)
	r.check(err)
	var got []string
	for _, f := range result.Publish.Findings {
		got = append(got, string(f.Status))
	}
	if strings.Join(got, " ") != statuses || len(r.hub.Posted()) != posts {
		r.Fatalf("got %v after %d posts, want [%s] after %d: %+v", got, len(r.hub.Posted()), statuses, posts, result.Publish)
	}
	return result
}

// shown returns how many issues, or parts of them, the last run's sessions were given.
func (r *rig) shown() (n int) {
	for _, s := range r.asked {
		n += len(s.Issues)
	}
	return n
}

func (r *rig) sessions(sessions, issues int) {
	r.Helper()
	if len(r.asked) != sessions || r.shown() != issues {
		r.Fatalf("%d sessions were given %d issues, want %d and %d", len(r.asked), r.shown(), sessions, issues)
	}
}

func (r *rig) contains(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func (r *rig) settle(result *bugbot.Result, as state.PublicationStatus, url string) {
	r.Helper()
	_, err := bugbot.Settle(r.Context(), r.options, result.Publish.Findings[0].ID, as, url)
	r.check(err)
}
