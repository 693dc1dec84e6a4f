package patrol

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/bugbot/bugbot/internal/tools/proc"
)

const (
	gitTimeout = 30 * time.Minute
	gitOutput  = 16 << 20
)

// gitSettings keep git from running a hook or a helper that an address names, from
// leaving a process behind, and from logging a command line that may hold a password.
var gitSettings = []string{
	"core.hooksPath=" + os.DevNull, "core.fsmonitor=", "core.logAllRefUpdates=false", "core.autocrlf=false",
	"protocol.ext.allow=never", "submodule.recurse=false", "gc.autoDetach=false", "maintenance.autoDetach=false",
}

// git returns what a command prints, without the last line break. It asks for no password.
func git(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	argv := []string{"git"}
	for _, setting := range gitSettings {
		argv = append(argv, "-c", setting)
	}
	env = append(append(proc.Environ(), "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_LFS_SKIP_SMUDGE=1", "LC_ALL=C"), env...)
	out, err := proc.Capture(ctx, proc.Cmd{Argv: append(argv, args...), Dir: dir, Env: env, Timeout: gitTimeout}, gitOutput)
	if err != nil {
		return "", fmt.Errorf("run git %s: %w", args[0], err)
	}
	if out.Exit != 0 {
		return "", fmt.Errorf("git %s: %s", args[0], strings.Join(strings.Fields(proc.Tail(string(out.Stderr), 6)), " "))
	}
	return strings.TrimSuffix(string(out.Stdout), "\n"), nil
}
