package git

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/bugbot/bugbot/internal/tools/proc"
)

// A Runner runs any git command, with no hook, no file monitor and no prompt for a password.
type Runner struct {
	Dir      string
	Settings []string // each "name=value", as for git -c
	Env      []string // added to the environment
	Timeout  time.Duration
}

func (r Runner) command(args ...string) proc.Cmd {
	argv := []string{"git", "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull}
	for _, setting := range r.Settings {
		argv = append(argv, "-c", setting)
	}
	env := slices.Concat(proc.Environ(), []string{"GIT_TERMINAL_PROMPT=0", "LC_ALL=C"}, r.Env)
	return proc.Cmd{Argv: append(argv, args...), Dir: r.Dir, Env: env, Timeout: r.Timeout}
}

// Run returns what a command prints, without the last line break. Any exit status but 0 is an error.
func (r Runner) Run(ctx context.Context, args ...string) (string, error) {
	const limit = 16 << 20
	out, err := proc.Capture(ctx, r.command(args...), limit)
	if err != nil {
		return "", fmt.Errorf("run git %s: %w", args[0], err)
	}
	if out.Exit != 0 {
		return "", fmt.Errorf("git %s: %s", args[0], strings.Join(strings.Fields(proc.Tail(string(out.Stderr), 6)), " "))
	}
	return strings.TrimSuffix(string(out.Stdout), "\n"), nil
}
