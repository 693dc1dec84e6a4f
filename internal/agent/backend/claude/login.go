package claude

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/agent/backend/program"
)

// describeLogin says who pays, trying the sources in the order in which claude does.
func describeLogin(path string) program.Login {
	own, _ := readSettings() // the first session reports unreadable settings
	env := environment(own)
	for _, cloud := range [][2]string{{"BEDROCK", "Amazon Bedrock"}, {"VERTEX", "Google Vertex AI"}, {"FOUNDRY", "Microsoft Foundry"}} {
		if slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(program.Getenv(env, "CLAUDE_CODE_USE_"+cloud[0]))) {
			return program.Login{Text: cloud[1]}
		}
	}
	var login program.Login
	switch {
	case program.Getenv(env, "ANTHROPIC_AUTH_TOKEN") != "":
		login.Text = "ANTHROPIC_AUTH_TOKEN"
	case program.Getenv(env, "ANTHROPIC_API_KEY") != "":
		login.Text = "ANTHROPIC_API_KEY"
	case gjson.GetBytes(own.kept, "apiKeyHelper").String() != "":
		login.Text = "the apiKeyHelper in your Claude settings"
	case program.Getenv(env, "CLAUDE_CODE_OAUTH_TOKEN") != "":
		login.Text = "CLAUDE_CODE_OAUTH_TOKEN"
	default:
		login = storedLogin(path, env)
	}
	return login.Through(program.Getenv(env, "ANTHROPIC_BASE_URL"))
}

// storedLogin asks claude, which calls no model for it.
func storedLogin(path string, env []string) program.Login {
	out, _ := program.Ask(context.Background(), 5*time.Second, env, path, "auth", "status")
	status := gjson.ParseBytes(out.Stdout)
	if status.Get("loggedIn").Type == gjson.False {
		return program.NoLogin("run: claude auth login")
	}
	if plan := status.Get("subscriptionType").String(); plan != "" {
		return program.Login{Text: "your Claude subscription (" + plan + ")"}
	}
	return program.Login{Text: "your Claude Code login"}
}
