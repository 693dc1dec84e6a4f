// Package demo sets up a run of the whole loop that needs no model.
package demo

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/replay"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/repo/git"
	"github.com/bugbot/bugbot/internal/service/demo/stockroom"
)

// Opening is what to say before the run.
const Opening = "This demo reviews stockroom, a small model-written Go service with planted bugs. " +
	"The model's answers are replayed from a recording, so no model is asked and nothing is spent. " +
	"The linting, the matching, the proofs and the tests run for real."

// Closing is what to say after it, given the folder.
const Closing = `That was a replay. The folder is yours to look around in:
  cd %s
  bugbot state --status all
  git diff

To hunt bugs in your own code, go to its repository and type:
  bugbot run --dry-run    # the plan, for free
  bugbot run`

// Prepare unpacks the stockroom into a new temporary repository, and points o at it and at the recording.
func Prepare(ctx context.Context, o *bugbot.Options) error {
	for _, program := range []string{"go", "git"} {
		if _, err := exec.LookPath(program); err != nil {
			return fault.Causef("the demo needs %s, which is not on the PATH", program).
				Remedyf("Install it, and run the demo again.")
		}
	}
	player, err := replay.New(stockroom.Recording())
	if err != nil {
		return fmt.Errorf("read the demo's recording: %w", err)
	}
	parent, err := os.MkdirTemp("", "bugbot-demo-")
	if err != nil {
		return fault.Causef("make a folder for the demo: %w", err).Remedyf("Set TMPDIR to a folder that you can write to.")
	}
	o.Dir, o.Agents, o.Scope.All, o.Seed = filepath.Join(parent, "stockroom"), []agent.Agent{player}, true, 1
	o.Prove = true
	if err := stockroom.Unpack(o.Dir); err != nil {
		return err
	}
	// The user's own git settings could sign the commit, run hooks, or ignore files.
	runner := git.Runner{
		Dir: o.Dir, Settings: []string{"user.name=bugbot demo", "user.email=demo@example.com"},
		Env: []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}, Timeout: time.Minute,
	}
	for _, args := range [][]string{
		{"init", "--quiet", "--template="},
		{"add", "--all", "--force"},
		{"commit", "--quiet", "--message", "Add the stockroom service"},
	} {
		if _, err := runner.Run(ctx, args...); err != nil {
			return fmt.Errorf("make the demo's repository: %w", err)
		}
	}
	return nil
}
