// Package scratch makes a copy of the code in which tests build against the copy and not the original.
package scratch

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/bugbot/bugbot/internal/base/redact"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/config"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

const setupTimeout = 5 * time.Minute

// A Copy is a scratch copy with the environment that its commands need.
type Copy struct {
	*workspace.Copy
	Env []string // to be added to the environment
}

// A SetupError says that a copy cannot be made to build, which is no fault of the code in it.
type SetupError struct{ Reason string }

func (e *SetupError) Error() string { return e.Reason }

// Open writes a snapshot out, links its dependencies in and runs the set-up commands of the settings.
func Open(ctx context.Context, repo *workspace.Repo, s *workspace.Snapshot, settings config.Repo) (*Copy, error) {
	// An environment that holds its own .gitignore is not itself ignored, and so must be asked for.
	files, err := repo.Scratch(ctx, s, append(virtualenvs(repo.Root, s.Paths()), settings.Link...))
	if err != nil {
		return nil, cmp.Or(ctx.Err(), error(&SetupError{err.Error()}))
	}
	c := &Copy{Copy: files, Env: pythonEnv(repo.Root, files.Dir, s.Paths())}
	c.Env = append(c.Env, "CARGO_TARGET_DIR="+files.Dir+".target") // beside the copy, where a reset leaves it
	for _, line := range settings.Setup {
		if err = c.setUp(ctx, line, cmp.Or(settings.TestTimeout, setupTimeout)); err != nil {
			break
		}
	}
	if err == nil {
		err = c.KeepBuilt()
	}
	if err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Copy) setUp(ctx context.Context, line string, timeout time.Duration) error {
	argv, err := config.Command(line)
	if err != nil {
		return err
	}
	output := &proc.TailBuffer{}
	exit, err := proc.Run(ctx, proc.Cmd{
		Argv: argv, Dir: c.Dir, Env: append(redact.Env(proc.Environ()), c.Env...), Stdout: output, Stderr: output, Timeout: timeout,
	})
	if err == nil && exit == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	if err == nil {
		err = fmt.Errorf("exit status %d", exit)
	}
	return &SetupError{text.Stored(fmt.Sprintf("the set-up command `%s` failed: %v\n%s", line, err, proc.Tail(string(output.Bytes()), 10)), c.Dir)}
}
