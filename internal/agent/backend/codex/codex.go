// Package codex is the back end that drives OpenAI's Codex CLI.
//
// Every session is a fresh, unsaved `codex exec` in Codex's own sandbox. It reads
// no config file, so no folder is trusted; what the user's config says about
// reaching a model is handed to it explicitly.
package codex

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/program"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

const name = "codex"

var cli = program.CLI{
	Name:    name,
	Install: "Install Codex with: npm install -g @openai/codex",
	Update:  "Update it with: npm install -g @openai/codex@latest",
	SignIn:  "Run `codex login`, or set a valid CODEX_API_KEY or the key of your provider.",
}

// fixed are the settings of every session. Features are turned off here because
// --disable fails on a name that another version of codex does not know.
var fixed = []string{
	`approval_policy="never"`, `web_search="disabled"`, `shell_environment_policy.inherit="core"`,
	"project_doc_max_bytes=0", "skills.include_instructions=false", "agents.enabled=false", "allow_login_shell=false",
	"sandbox_workspace_write.exclude_slash_tmp=true", "sandbox_workspace_write.exclude_tmpdir_env_var=true",
	"features.hooks=false", "features.plugins=false", "features.apps=false", "features.memories=false",
	"features.shell_snapshot=false", "features.image_generation=false", "features.unbounded_connection_retries=false",
}

type codex struct {
	path  string
	login func() program.Login
}

// New returns the agent for the codex on PATH, without starting it.
func New() (agent.Agent, error) {
	path, err := program.Find(name, cli.Install)
	if err != nil {
		return nil, err
	}
	return codex{path, sync.OnceValue(func() program.Login { return describeLogin(path) })}, nil
}

func (c codex) Info() agent.Info {
	return agent.Info{Name: name, Login: c.login().Text, CanEdit: true}
}

// Examine returns codex's version, and what would stop a session from starting.
func (c codex) Examine(ctx context.Context) (string, error) {
	version, err := cli.Version(ctx, c.path)
	if err == nil {
		_, err = readConfig()
	}
	return version, cmp.Or(err, cli.LoggedOut(c.login()))
}

func (c codex) Run(ctx context.Context, s agent.Session) (agent.Reply, error) {
	own, err := readConfig()
	if err != nil {
		return agent.Reply{}, err
	}
	args, err := arguments(s, own)
	if err != nil {
		return agent.Reply{}, err
	}
	if len(s.Schema) > 0 {
		file, err := program.TempFile("bugbot-schema-*.json", s.Schema)
		if err != nil {
			return agent.Reply{}, err
		}
		defer os.Remove(file)
		args = append(args, "--output-schema", file)
	}
	env := append(proc.Environ(), own.env...)
	cmd := proc.Cmd{Argv: slices.Concat([]string{c.path}, args, []string{"-"}), Dir: s.Dir, Env: env, Stdin: strings.NewReader(s.Prompt)}
	// A provider's key may be in a variable of any name.
	secrets := append(slices.Clip(env), "API_KEY="+os.Getenv(own.keyVariable))
	return cli.Run(ctx, cmd, &stream{Journal: program.Journal{Dir: s.Dir, Activity: s.Activity, Env: secrets}})
}

func arguments(s agent.Session, own config) ([]string, error) {
	effort, err := cli.Effort(s.Effort, "none", "minimal", "low", "medium", "high", "xhigh", "max")
	if err != nil {
		return nil, err
	}
	sandbox := "read-only"
	if s.Role.Edits() {
		sandbox = "workspace-write"
	}
	args := []string{"exec", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-user-config", "--ignore-rules", "--sandbox", sandbox}
	settings := slices.Concat(own.kept, fixed)
	if effort != "" {
		settings = append(settings, "model_reasoning_effort="+strconv.Quote(effort))
	}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	if s.Model != "" {
		args = append(args, "--model="+s.Model)
	}
	return args, nil
}

// describeLogin says who pays.
func describeLogin(path string) program.Login {
	own, _ := readConfig() // the first session reports an unreadable config
	var login program.Login
	switch {
	case own.keyVariable != "" && os.Getenv(own.keyVariable) == "":
		return program.NoLogin("set " + own.keyVariable)
	case own.keyVariable != "":
		login.Text = own.keyVariable
	case own.provider != "":
		login.Text = "the provider " + own.provider + " in your Codex config"
	case os.Getenv("CODEX_API_KEY") != "":
		login.Text = "CODEX_API_KEY"
	default:
		login = storedLogin(path)
	}
	return login.Through(own.address)
}

// storedLogin asks codex, whose answer may quote part of a key.
func storedLogin(path string) program.Login {
	out, _ := program.Ask(context.Background(), 5*time.Second, nil, path, "login", "status")
	switch status := string(out.Stdout) + string(out.Stderr); {
	case strings.Contains(status, "Not logged in"):
		return program.NoLogin("run: codex login")
	case strings.Contains(status, "ChatGPT"):
		return program.Login{Text: "your ChatGPT plan"}
	case strings.Contains(status, "API key"):
		return program.Login{Text: "the API key that Codex has stored"}
	}
	return program.Login{Text: "your Codex login"}
}
