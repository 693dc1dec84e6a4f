package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/answer"
	"github.com/bugbot/bugbot/internal/agent/prompt"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/state"
)

// A Proof is a regression test that has been seen to fail.
type Proof struct {
	state.Regression
	Patch  patch.Patch // empty if the test is in the tree already
	Before state.ProofRun
}

// Prove has a session write a regression test, and runs it. The error may be a [*Refusal], or one of the pool's.
func (e *Env) Prove(ctx context.Context, brief prompt.Fix) (Proof, error) {
	if len(e.Suite.Commands) > 0 {
		brief.Suite = e.Suite.Lines(e.Repo.Root)
	}
	var said answer.Proof
	edits, err := e.edit(ctx, agent.Prove, brief, nil, e.Accepted(), func(a session.Answer) (summary string, err error) {
		said, err = answer.ParseProof(a.Text)
		said.Reason = text.Stored(said.Reason, a.Dir)
		said.Dir = relative(cmp.Or(said.Dir, "."), a.Dir, ".")
		for i, word := range said.Argv {
			said.Argv[i] = relative(word, a.Dir, said.Dir)
		}
		return said.Outcome, err
	})
	switch {
	case err != nil:
		return Proof{}, err
	case said.Outcome == "no-proven-bug":
		return Proof{}, &Refusal{Outcome: state.NoProvenBug, Passes: true, Reason: "the prover found no bug to show: " + cmp.Or(said.Reason, "it gave no reason")}
	case said.Outcome != "written":
		return Proof{}, &Refusal{Outcome: state.Blocked, GaveUp: true, Reason: "the prover gave up: " + cmp.Or(said.Reason, "it gave no reason")}
	}
	if refusal := e.checkTest(edits, said); refusal != nil {
		return Proof{}, refusal
	}
	if e.alone && readsSource(edits, said.Argv, brief.Claim.File) {
		return Proof{}, blocked("the test reads the text of %s, which proves nothing about what it does", brief.Claim.File)
	}
	test := state.Regression{Argv: e.inProject(said), Dir: said.Dir, Files: edits.Paths()}
	return e.Show(ctx, Proof{Regression: test, Patch: edits})
}

// relative rewrites the paths into a session's copy that a word holds, for a command run in dir.
func relative(word, copyDir, dir string) string {
	up, err := filepath.Rel(filepath.FromSlash(dir), ".")
	if err != nil || !strings.Contains(word, copyDir) {
		return word
	}
	return strings.ReplaceAll(word, copyDir, filepath.ToSlash(up))
}

// inProject returns a command with its program taken from the project's virtual environment, if that has it.
func (e *Env) inProject(said answer.Proof) []string {
	program := said.Argv[0]
	if strings.ContainsAny(program, `/\`) {
		return said.Argv
	}
	for dir, up := path.Clean(said.Dir), ""; ; dir, up = path.Dir(dir), up+"../" {
		for _, venv := range []string{".venv", "venv"} {
			if _, err := os.Stat(filepath.Join(e.Repo.Root, dir, venv, "bin", program)); err == nil {
				return slices.Concat([]string{up + venv + "/bin/" + program}, said.Argv[1:])
			}
		}
		if dir == "." {
			return said.Argv
		}
	}
}

// Fix has a session change production code so that a proof passes. It returns the change and the session's summary of it.
func (e *Env) Fix(ctx context.Context, brief prompt.Fix, proof Proof) (fix patch.Fix, reason string, err error) {
	accepted := e.Accepted()
	if fix.Test, err = proof.Patch.Rebase(e.Reader(accepted)); err != nil {
		return fix, "", err
	}
	brief.Paths, brief.Test, brief.Command, brief.Output = e.Paths, fix.Test.Diff(), proof.Before.Command, proof.Before.Output
	var said answer.Fix
	test := &agent.Test{Argv: proof.Argv, Dir: proof.Dir, Files: proof.Files}
	fix.Code, err = e.edit(ctx, agent.Fix, brief, test, accepted.Then(fix.Test), func(a session.Answer) (summary string, err error) {
		said, err = answer.ParseFix(a.Text)
		said.Reason = text.Stored(said.Reason, a.Dir)
		if said.Outcome == "fixed" {
			return "written", err // the test decides whether it is fixed, not the session
		}
		return said.Outcome, err
	})
	refusal, _ := errors.AsType[*Refusal](err)
	switch {
	case err != nil && refusal == nil:
		return fix, "", err
	case said.Outcome != "fixed":
		refusal = blocked("the fixer gave up: %s", cmp.Or(said.Reason, "it gave no reason"))
	case refusal == nil:
		refusal = e.checkFix(fix.Code, proof, brief.Claim.File)
	}
	if refusal != nil {
		refusal.SoundProof = true
		return fix, "", refusal
	}
	return fix, said.Reason, nil
}

// edit runs a session in a copy of the snapshot with a patch, and returns what the session changed there.
func (e *Env) edit(ctx context.Context, role agent.Role, brief prompt.Fix, test *agent.Test, over patch.Patch, read func(session.Answer) (string, error)) (patch.Patch, error) {
	draft, err := e.borrow(ctx)
	if err != nil {
		return nil, err
	}
	defer e.giveBack(draft)
	task := agent.Task{Findings: []agent.Finding{brief.Claim}, Test: test}
	for _, f := range brief.Files {
		task.Files = append(task.Files, f.Path)
	}
	var edits patch.Patch
	var refused error
	err = e.Pool.Do(ctx, session.Job{
		Role: role, Subject: fmt.Sprintf("%s:%d", brief.Claim.File, brief.Claim.Line), Rank: ranks[role],
		Snapshot: e.Snapshot, Copy: draft, Prepare: over.Write,
		Ask: func() (agent.Task, string, error) {
			text, err := brief.Text(role)
			return task, text, err
		},
		Read: func(a session.Answer) (session.Reading, error) {
			summary, err := read(a)
			edits, refused = e.collect(role, draft, over)
			return session.Reading{Summary: func() string { return summary }, Edits: edits}, err
		},
	})
	return edits, cmp.Or(err, refused)
}

// ranks orders sessions so that fixes under way finish before more begin.
var ranks = map[agent.Role]int{agent.Fix: -1, agent.Prove: 0}

func (e *Env) borrow(ctx context.Context) (*workspace.Copy, error) {
	e.mu.Lock()
	if n := len(e.drafts); n > 0 {
		defer e.mu.Unlock()
		draft := e.drafts[n-1]
		e.drafts = e.drafts[:n-1]
		return draft, nil
	}
	e.mu.Unlock()
	return e.Repo.Draft(ctx, e.Snapshot)
}

func (e *Env) giveBack(draft *workspace.Copy) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.drafts = append(e.drafts, draft)
}
