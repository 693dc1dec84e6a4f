package proof

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/prompt"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/agent/transcript"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/tools/sandbox"
	"github.com/bugbot/bugbot/internal/tools/testrun"
	"github.com/bugbot/bugbot/state"
)

// A try is a project and what the sessions do to it. All but argv and suite are shell scripts.
type try struct {
	prepare       string // run in the user's tree
	prover, fixer string // run in their copies
	argv, suite   string
	scope, link   []string
	timeout       time.Duration
}

// A fixture is an Env on a project, with itself as the agent.
type fixture struct {
	*Env
	try
	t *testing.T
}

func (*fixture) Info() agent.Info               { return agent.Info{Name: "test", CanEdit: true} }
func (*fixture) Started(state.Session)          {}
func (*fixture) Active(state.Session, string)   {}
func (*fixture) Finished(state.Session, string) {}
func (*fixture) Notice(string)                  {}

func (b *fixture) Run(_ context.Context, s agent.Session) (agent.Reply, error) {
	script, said := b.fixer, map[string]any{"outcome": "fixed"}
	if s.Role == agent.Prove {
		script, said = b.prover, map[string]any{"outcome": "written", "argv": strings.Fields(b.argv)}
	}
	text, err := json.Marshal(said)
	return agent.Reply{Text: string(text)}, cmp.Or(err, shell(b.t, s.Dir, script))
}

func shell(t *testing.T, dir, script string) error {
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", `swap() { sed "s|$2|$3|" "$1" >"$1~"; cat "$1~" >"$1"; rm "$1~"; }`+"\n"+script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", script, err, out)
	}
	return nil
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newFixture makes a project from a txtar archive. The test fails if the project is not the same when it ends.
func newFixture(t *testing.T, archive string, c try) *fixture {
	t.Helper()
	root, home := filepath.Join(t.TempDir(), "my project"), t.TempDir()
	t.Setenv("XDG_CACHE_HOME", filepath.Join(home, "cache"))
	t.Setenv("XDG_STATE_HOME", filepath.Join(home, "state"))
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(home, "config"))
	t.Setenv("MARKS", home) // where a test can count its runs
	check(t, txtar.Write(txtar.Parse([]byte(archive)), root))
	check(t, shell(t, root, "git init -q --template=\n"+c.prepare))
	before := listing(t, root)
	repo, err := workspace.Open(t.Context(), root, "")
	check(t, err)
	snapshot, err := repo.Snapshot(t.Context())
	check(t, err)
	transcripts, err := transcript.Open(root)
	check(t, err)

	b := &fixture{Env: &Env{Repo: repo, Snapshot: snapshot, Paths: c.scope, Sandbox: sandbox.New(sandbox.Off, root)}, try: c, t: t}
	b.Settings.TestTimeout, b.Settings.Link = c.timeout, c.link
	if c.suite != "" {
		b.Suite.Commands = []testrun.Command{{Argv: strings.Fields(c.suite)}}
	}
	b.Pool = session.NewPool(session.Config{
		Agents: []session.Agent{{Agent: b, Name: "test"}}, Jobs: 1, MaxSessions: 10, Timeout: time.Minute, Run: 1,
		Repo: repo, Store: state.NewStore(filepath.Join(home, "state.json"), func(*state.State) {}), Transcripts: transcripts, Observer: b,
	})
	t.Cleanup(func() {
		b.Close()
		check(t, errors.Join(b.Pool.Close(), b.Pool.Store.Flush(), repo.Close()))
		if after := listing(t, root); after != before {
			t.Errorf("the user's tree changed to\n%.3000s", after)
		}
	})
	return b
}

func listing(t *testing.T, root string) string {
	t.Helper()
	var b strings.Builder
	check(t, filepath.Walk(root, func(name string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			data, _ := os.ReadFile(name)
			fmt.Fprintf(&b, "%s %v %q\n", name, info.Mode(), data)
		} else {
			fmt.Fprintln(&b, name)
		}
		return err
	}))
	return b.String()
}

// fixOne takes one finding through the Env, and returns the fix if that is accepted.
func (b *fixture) fixOne() (applied patch.Fix, err error) {
	ctx, brief := b.t.Context(), prompt.Fix{Claim: agent.Finding{ID: "B1", File: "src/add.sh", Line: 1, Title: "add subtracts"}}
	if b.place == nil {
		if _, err := b.Open(ctx, nil); err != nil {
			return applied, err
		}
	}
	proof, err := b.Prove(ctx, brief)
	if err != nil {
		return applied, err
	}
	fix, _, err := b.Fix(ctx, brief, proof)
	if err != nil {
		return applied, err
	}
	err = b.Verify(ctx, proof, fix, func(fix patch.Fix, runs []state.ProofRun, accept func()) error {
		if len(runs) != 3 || runs[0].Result+runs[1].Result+runs[2].Result != "FAILPASSFAIL" {
			b.t.Errorf("accepted on %v", runs)
		}
		applied = fix
		accept()
		return nil
	})
	return applied, err
}

// expect mends, and checks that the reason for a refusal holds want, or with no want, that there is none.
func (b *fixture) expect(want string) patch.Fix {
	b.t.Helper()
	fix, err := b.fixOne()
	refusal, refused := errors.AsType[*Refusal](err)
	switch {
	case want == "" && refused:
		b.t.Fatalf("refused: %v\n%v", err, refusal.Runs)
	case want == "":
		check(b.t, err)
	case !refused || !strings.Contains(refusal.Reason, want) || len(fix.Code) > 0:
		b.t.Fatalf("got %v, want a refusal saying %q", err, want)
	}
	return fix
}
