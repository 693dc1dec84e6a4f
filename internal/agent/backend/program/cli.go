package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/failure"
	"github.com/bugbot/bugbot/internal/base/redact"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

// MaxLine leaves room for an event that holds the answer twice, once escaped.
const MaxLine = 4 * agent.MaxAnswer

// A CLI is a vendor's program that prints one JSON event a line.
type CLI struct {
	Name    string
	Install string // the remedy when it is missing or broken
	Update  string // the remedy when it is too old
	SignIn  string // the remedy when it has no valid login
}

// A Stream makes sense of the events of one session.
type Stream interface {
	// Read takes one line of output. Unknown events are ignored, as new versions add them.
	Read(line []byte)
	// Outcome returns the reply once the program has ended, with its failure if it had one.
	Outcome(exit int, stderr string) (agent.Reply, error)
	// Said returns all that the model has said so far.
	Said() string
}

// Run runs a session, and feeds its output to events as it arrives.
func (c CLI) Run(ctx context.Context, cmd proc.Cmd, events Stream) (agent.Reply, error) {
	stdout, stderr := &Lines{Max: MaxLine, Handle: events.Read}, &proc.TailBuffer{}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	exit, err := proc.Run(ctx, cmd)
	stdout.Flush()

	reply, failed := events.Outcome(exit, string(stderr.Bytes()))
	switch {
	case err == nil:
		return reply, failed
	case errors.Is(err, ErrLongLine):
		return reply, failure.TooLong(c.Name)
	case ctx.Err() != nil:
		reply.Text = cmp.Or(events.Said(), reply.Text)
		return reply, ctx.Err()
	default:
		return reply, &agent.Error{Kind: agent.Unusable, Message: err.Error(), Remedy: c.Install}
	}
}

// unknownFlag is how commander, yargs and clap turn down a command line.
var unknownFlag = regexp.MustCompile(`(?i)(unknown (option|argument|feature flag)|unexpected argument|unrecognized subcommand|invalid values:|option '--.* is invalid).*`)

// Unfinished classifies a session that ended without reporting why. Mask stderr first.
func (c CLI) Unfinished(exit int, stderr string) *agent.Error {
	if complaint := unknownFlag.FindString(stderr); complaint != "" {
		return failure.WithRemedy(failure.New(agent.Unusable, "this version of "+c.Name+" lacks an option that bugbot needs", complaint), c.Update)
	}
	detail := proc.Tail(stderr, 3)
	if kind := failure.Classify(0, detail); kind != agent.Failed {
		return c.Failure(kind, detail)
	}
	e := failure.New(agent.Failed, fmt.Sprintf("%s did not finish its session (exit status %d)", c.Name, exit), detail)
	e.Exited = true
	return e
}

// Failure is [failure.Of] with this program's own remedy for a login.
func (c CLI) Failure(kind agent.Kind, detail string) *agent.Error {
	e := failure.Of(kind, c.Name, detail)
	if kind == agent.Login {
		e.Remedy = c.SignIn
	}
	return e
}

// LoggedOut returns a failure if the login is known to be missing.
func (c CLI) LoggedOut(login Login) error {
	if login.Missing {
		return c.Failure(agent.Login, "")
	}
	return nil
}

// Effort returns effort in lower case, if it is empty or known. A program may
// only warn of one it does not know, and then spend at its default.
func (c CLI) Effort(effort string, known ...string) (string, error) {
	if lower := strings.ToLower(effort); lower == "" || slices.Contains(known, lower) {
		return lower, nil
	}
	return "", &agent.Error{
		Kind:    agent.Unusable,
		Message: fmt.Sprintf("%s has no effort %q", c.Name, effort),
		Remedy:  "Use one of: " + strings.Join(known, ", ") + ".",
	}
}

// ReadSettings parses the user's own settings, in the folder that variable names or else in .NAME at home.
// Only a missing file is passed over: going on without them could send the code to another service than the user's gateway.
func ReadSettings[T any](c CLI, variable, file string, parse func(data []byte, dir string) (T, error)) (none T, _ error) {
	dir := os.Getenv(variable)
	if home, _ := os.UserHomeDir(); dir == "" && home != "" {
		dir = filepath.Join(home, "."+c.Name)
	}
	if dir == "" {
		return none, nil
	}
	path := filepath.Join(dir, file)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return none, nil
	}
	var own T
	if err == nil {
		own, err = parse(data, dir)
	}
	if err != nil {
		return none, &agent.Error{
			Kind:    agent.Unusable,
			Message: fmt.Sprintf("read %s's settings in %s: %v", c.Name, path, err),
			Remedy:  "Correct that file; it may say which login and gateway to use.",
		}
	}
	return own, nil
}

var versionNumber = regexp.MustCompile(`\d+\.\d+[\w.+-]*`)

// Version asks the program at path for its version.
func (c CLI) Version(ctx context.Context, path string) (string, error) {
	out, err := Ask(ctx, 30*time.Second, nil, path, "--version")
	if version := versionNumber.Find(out.Stdout); err == nil && out.Exit == 0 && version != nil {
		return string(version), nil
	}
	detail := proc.Tail(string(out.Stderr), 3)
	if err != nil {
		detail = err.Error()
	}
	return "", failure.WithRemedy(failure.New(agent.Unusable, c.Name+" does not tell its version", redact.Text(detail)), c.Install)
}

// Ask runs a command that calls no model, away from any repository's settings.
func Ask(ctx context.Context, limit time.Duration, env []string, argv ...string) (proc.Output, error) {
	return proc.Capture(ctx, proc.Cmd{Argv: argv, Dir: filepath.Dir(argv[0]), Env: env, Timeout: limit}, 64<<10)
}

// A Login says who pays for a program's sessions.
type Login struct {
	Text    string
	Missing bool
}

// NoLogin returns a login that is known to be missing, with a hint on how to get one.
func NoLogin(hint string) Login { return Login{Text: "no login (" + hint + ")", Missing: true} }

// Through adds to the description of a login the host of its gateway, if there is one.
func (l Login) Through(address string) Login {
	if gateway, err := url.Parse(address); err == nil && gateway.Host != "" {
		l.Text += " through " + gateway.Host
	}
	return l
}

// Getenv returns the value that a program started with env would see.
func Getenv(env []string, variable string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, variable+"="); ok {
			return value
		}
	}
	return ""
}

// Inert keeps a prompt from being run as one of a program's slash commands.
func Inert(prompt string) string {
	if strings.HasPrefix(strings.TrimSpace(prompt), "/") {
		return "Task:\n" + prompt
	}
	return prompt
}
