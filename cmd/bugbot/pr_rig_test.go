package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/forge"
	"github.com/bugbot/bugbot/internal/forge/gitea"
	"github.com/bugbot/bugbot/internal/forge/github"
	"github.com/bugbot/bugbot/internal/forge/gitlab"
	"github.com/bugbot/bugbot/internal/testutil/fakeagent"
	"github.com/bugbot/bugbot/internal/testutil/forgetest"
)

var forgeKinds = map[forge.Kind]struct {
	connect     func(forge.Address, string) (forge.Forge, error)
	token, path string
}{
	forge.GitHub: {github.NewForge, "GH_ENTERPRISE_TOKEN", "pull"},
	forge.GitLab: {gitlab.NewForge, "GITLAB_TOKEN", "-/merge_requests"},
	forge.Gitea:  {gitea.NewForge, "GITEA_TOKEN", "pulls"},
}

// A prRig is one request, its author's clone, and a CI that starts each job on a machine with nothing but the memory.
type prRig struct {
	*testing.T
	forgetest.Clone
	server  forgetest.Server
	proxy   *forgetest.Proxy
	address forge.Address
	script  fakeagent.Script
	memory  string
	role    forgetest.Role // whose token jobs have; "" for none
	env     []string
	started func(*os.Process)
}

// newPRRig pushes a base to main, and opens a request that changes these files.
func newPRRig(t *testing.T, s forgetest.Server, base []string, change ...string) *prRig {
	r := &prRig{T: t, Clone: forgetest.NewClone(t, s), server: s, address: s.Address(), memory: t.TempDir(), role: forgetest.Bot}
	r.proxy = forgetest.NewProxy(t, r.address.Server)
	if r.Git("ls-remote", "origin", "main") != "" {
		r.Git("pull", "-q", "origin", "main")
		r.Git("rm", "-rq", ".")
	}
	r.Push(base...)
	r.Git("checkout", "-qb", "work-"+r.Git("rev-parse", "--short", "HEAD"))
	r.Push(change...)
	r.open()
	return r
}

func (r *prRig) open() {
	r.address.Number = r.server.Open(r.Git("branch", "--show-current"), "Speed up the checkout", "Totals are now worked out once.")
	r.server.Settle(r.address.Number)
}

func (r *prRig) push(files ...string) {
	r.Push(files...)
	r.server.Settle(r.address.Number)
}

func (r *prRig) ok(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

// plant makes the model report `NAME=bad` in NAME.sh, and write a test for it.
func (r *prRig) plant(names ...string) {
	for _, name := range names {
		test := "tests/" + name + ".sh"
		r.script.Bugs = append(r.script.Bugs, fakeagent.Bug{
			File: name + ".sh", Snippet: name + "=bad", Title: "Bad " + name, Argv: []string{"sh", test},
			Test: map[string]string{test: fmt.Sprintf(". ./%s.sh\ncase $%[1]s in bad) echo FAIL; exit 1;; *) echo PASS;; esac\n", name)},
		})
	}
}

// shells returns files NAME.sh that set NAME to a value.
func shells(value string, names ...string) (files []string) {
	for _, name := range names {
		files = append(files, name+".sh", "# The setting.\n"+name+"="+value+"\n")
	}
	return files
}

// A job is one finished run of `bugbot pr`.
type job struct {
	*testing.T
	exit     int
	out, log string
	sessions []string
	calls    []forgetest.Call
}

func (r *prRig) run(args ...string) job {
	r.Helper()
	home, kind := r.TempDir(), forgeKinds[r.address.Kind]
	r.ok(os.WriteFile(filepath.Join(home, "agent.yaml"), []byte(r.script.YAML()), 0o644))
	if !slices.ContainsFunc(r.env, func(entry string) bool { return strings.HasSuffix(entry, "=true") }) {
		args = append(args, fmt.Sprintf("%s/%s/%s/%d", r.proxy.URL, r.address.Repo, kind.path, r.address.Number))
	}
	var out bytes.Buffer
	cmd := exec.Command("bugbot", append([]string{"pr", "--agent", "cmd:fakeagent", "--memory", r.memory}, args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.Dir, &out, &out
	cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1", "GH_PATH=none",
		"FAKE_SCRIPT=" + filepath.Join(home, "agent.yaml"), "FAKE_LOG=" + filepath.Join(home, "log"),
	}, r.env...)
	if r.role != "" {
		cmd.Env = append(cmd.Env, kind.token+"="+r.server.Token(r.role))
	}
	r.ok(cmd.Start())
	if r.started != nil {
		r.started(cmd.Process)
	}
	_ = cmd.Wait() // the exit status tells
	log, _ := os.ReadFile(filepath.Join(home, "log", "sessions"))
	return job{r.T, cmd.ProcessState.ExitCode(), out.String(), filepath.Join(home, "log"), slices.Collect(strings.Lines(string(log))), r.proxy.Reset(nil)}
}

// want checks the exit status, the number of sessions unless that is negative, and what was printed.
func (j job) want(exit, sessions int, patterns ...string) job {
	j.Helper()
	if j.exit != exit || sessions >= 0 && len(j.sessions) != sessions {
		j.Fatalf("exit %d after the sessions %q; want exit %d after %d\n%s", j.exit, j.sessions, exit, sessions, j.out)
	}
	matches(j.T, j.out, patterns...)
	return j
}

func (j job) wroteNothing() {
	j.Helper()
	if i := slices.IndexFunc(j.calls, func(c forgetest.Call) bool { return c.Write }); i >= 0 {
		j.Fatalf("it wrote: %v\n%s", j.calls[i], j.out)
	}
}

func matches(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?s)" + pattern).MatchString(text) {
			t.Fatalf("no match for %q in:\n%s", pattern, text)
		}
	}
}

// posts checks how many threads and summaries bugbot has on the request, and returns the threads, then the summary.
func (r *prRig) posts(threads, summaries int) []forge.Comment {
	r.Helper()
	client, err := forgeKinds[r.address.Kind].connect(r.address, r.server.Token(r.role))
	r.ok(err)
	all, err := client.Comments(r.Context())
	r.ok(err)
	of := func(kind string) []forge.Comment {
		return slices.DeleteFunc(slices.Clone(all), func(c forge.Comment) bool { return !c.Own || !strings.HasPrefix(c.Body, "<!-- bugbot:"+kind) })
	}
	if len(of("thread")) != threads || len(of("summary")) != summaries {
		r.Fatalf("%d threads and %d summaries, want %d and %d", len(of("thread")), len(of("summary")), threads, summaries)
	}
	return append(of("thread"), of("summary")...)
}

// about returns the first of some posts that names a title.
func (r *prRig) about(posts []forge.Comment, title string) *forge.Comment {
	r.Helper()
	i := slices.IndexFunc(posts, func(c forge.Comment) bool { return strings.Contains(c.Body, title) })
	if i < 0 {
		r.Fatalf("no post is about %q", title)
	}
	return &posts[i]
}

func (r *prRig) say(as forgetest.Role, to *forge.Comment, body string) {
	r.server.Say(r.address.Number, as, to, body)
}

func (r *prRig) loseMemory() { r.memory = r.TempDir() }
