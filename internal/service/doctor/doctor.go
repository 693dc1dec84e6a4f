// Package doctor checks what bugbot depends on, and gives a remedy for each thing that is wrong.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/answer"
	"github.com/bugbot/bugbot/internal/agent/backend"
	"github.com/bugbot/bugbot/internal/agent/prompt"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/base/userdirs"
	"github.com/bugbot/bugbot/internal/repo/git"
	"github.com/bugbot/bugbot/internal/tools/sandbox"
)

const probeTimeout = 2 * time.Minute

// A Status is the outcome of a check.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Warning Status = "warning" // bugbot works without it
	Problem Status = "problem" // it keeps a run from ALL_CLEAN
)

// A Check is one thing that was looked at.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`
}

// Failed returns the check for an error.
func Failed(name string, err error) Check {
	detail, remedy := fault.Split(err)
	return Check{name, Problem, detail, remedy}
}

// Git checks that git runs.
func Git(ctx context.Context) Check {
	version, err := git.Runner{Timeout: 10 * time.Second}.Run(ctx, "version")
	if err != nil {
		return Check{"git", Warning, "not installed, so only whole folders can be reviewed", "Install git to review changes."}
	}
	return Check{Name: "git", Status: OK, Detail: strings.TrimPrefix(strings.TrimSpace(version), "git version ")}
}

// Folders checks that bugbot's own folders can be written.
func Folders() Check {
	var dirs []string
	for _, create := range []func(...string) (string, error){userdirs.State, userdirs.Cache} {
		dir, err := create()
		if err != nil {
			return Failed("folders", err)
		}
		trial, err := os.MkdirTemp(dir, "doctor-")
		if err != nil {
			return Check{"folders", Problem, err.Error(), "Make it writable, or set XDG_STATE_HOME and XDG_CACHE_HOME."}
		}
		_ = os.Remove(trial)
		dirs = append(dirs, dir)
	}
	return Check{Name: "folders", Status: OK, Detail: strings.Join(dirs, ", ")}
}

// Project checks the settings, the state, the linters and the tests, by planning a run on everything.
func Project(ctx context.Context, o bugbot.Options) []Check {
	var plan bugbot.Plan
	o.DryRun, o.TryTests, o.Scope = true, true, bugbot.Scope{All: true}
	o.Events = func(e bugbot.Event) {
		if e.Kind == bugbot.Planned {
			plan = *e.Plan
		}
	}
	if _, err := bugbot.Run(ctx, o); err != nil {
		return []Check{Failed("config", err)}
	}
	checks := []Check{{Name: "config", Status: OK, Detail: fmt.Sprintf("the settings and the state can be read; %s to review", text.Count(plan.Files, "file"))}}
	for _, tool := range plan.Tools {
		c := Check{Name: "linter", Status: OK, Detail: tool.Name}
		if tool.Tests {
			c.Name = "tests"
		}
		if tool.Missing != "" {
			c.Status, c.Detail, c.Remedy = Warning, tool.Name+" is not installed", tool.Missing
			if tool.Tests {
				c.Status, c.Detail = Problem, tool.Name+" cannot start"
			}
		}
		if tool.Missing == "" && tool.Trouble != "" {
			c.Status, c.Detail, c.Remedy = Problem, tool.Name+" cannot start", tool.Trouble
		}
		checks = append(checks, c)
	}
	switch {
	case len(plan.Tests) == 0:
		checks = append(checks, Check{"tests", Problem, "no test command found", "Name one with `test:` in .bugbot.yaml or --test CMD, or waive the tests with `test: none`."})
	case plan.Tests[0] == bugbot.NoTests:
		checks = append(checks, Check{Name: "tests", Status: OK, Detail: "waived"})
	}
	box := Check{"sandbox", OK, plan.Sandbox.Detail, plan.Sandbox.Remedy}
	if plan.Sandbox.Kind == string(sandbox.None) && o.Sandbox == bugbot.SandboxStrict {
		box.Status = Problem
	} else if box.Remedy != "" {
		box.Status = Warning
	}
	return append(checks, box)
}

// Agents checks the agents that specs name or, with none, all that bugbot would look for.
func Agents(ctx context.Context, specs []string) []Check {
	named := len(specs) > 0
	if !named {
		specs = backend.Defaults()
	}
	var checks []Check
	found := false
	for _, spec := range specs {
		if strings.EqualFold(spec, "none") {
			checks = append(checks, Check{"agent", Warning, "none, so only the linters run", "Choose one with --agent."})
			continue
		}
		h := backend.Examine(ctx, spec)
		c := Check{Name: "agent", Status: OK, Detail: strings.TrimSpace(cmp.Or(h.Name, spec) + " " + h.Version), Remedy: h.Remedy}
		switch {
		case !h.Installed && !named:
			continue
		case h.Problem != "" && (named || !found):
			c.Status, c.Detail = Problem, c.Detail+": "+h.Problem
		case h.Problem != "":
			c.Status, c.Detail = Warning, c.Detail+": "+h.Problem
		case h.Login != "":
			c.Detail += "; login: " + h.Login
		}
		if !named && !found {
			c.Detail += " (the default)"
		}
		found, checks = true, append(checks, c)
	}
	if len(checks) == 0 {
		return []Check{{"agent", Problem, "none of " + strings.Join(specs, ", ") + " is installed", backend.HowToConnect}}
	}
	return checks
}

// Probe runs one tiny session with each agent of o, in an empty folder.
func Probe(ctx context.Context, o bugbot.Options) (checks []Check) {
	castings := make([]bugbot.Casting, len(o.Agents))
	for i, a := range o.Agents {
		castings[i] = bugbot.Casting{Agent: a, Model: o.Model, Effort: o.Effort}
	}
	for _, c := range o.Roles {
		if c.Agent != nil && !slices.ContainsFunc(castings, func(x bugbot.Casting) bool { return x.Agent == c.Agent }) {
			castings = append(castings, c)
		}
	}
	for _, c := range castings {
		if info := c.Agent.Info(); !info.Replay {
			start := time.Now()
			check := Check{Name: "probe", Status: OK}
			reply, err := probe(ctx, c, cmp.Or(o.Timeout, probeTimeout))
			switch {
			case err != nil:
				check = Failed("probe", fmt.Errorf("%s: %w", info.Name, err))
				check.Remedy = cmp.Or(check.Remedy, "Run the agent by itself to see what is wrong, or try another --model.")
			case reply.NoTools:
				check = Check{"probe", Warning, info.Name + " answered without tools, so it would read only its prompts, and cannot prove or fix", "Choose a model that has tool calls."}
			default:
				check.Detail = fmt.Sprintf("%s answered in %.1fs", info.Name, time.Since(start).Seconds())
			}
			checks = append(checks, check)
		}
	}
	return checks
}

func probe(ctx context.Context, c bugbot.Casting, limit time.Duration) (agent.Reply, error) {
	dir, err := os.MkdirTemp("", "bugbot-probe-")
	if err != nil {
		return agent.Reply{}, err
	}
	defer os.RemoveAll(dir)
	text, err := prompt.Probe()
	if err != nil {
		return agent.Reply{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	reply, err := c.Agent.Run(ctx, agent.Session{
		Task: agent.Task{Role: agent.Find, Angle: "probe", Schema: answer.Schema(agent.Find)}, Prompt: text, Dir: dir, Model: c.Model, Effort: c.Effort,
	})
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return reply, fmt.Errorf("no answer within %v", limit)
	}
	if err == nil {
		_, err = answer.ParseFindings(reply.Text)
	}
	return reply, err
}
