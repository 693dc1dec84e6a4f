package claude

import (
	"context"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/proc"
)

// describeLogin says who pays, trying the sources in the order in which claude does.
func describeLogin(path string) string {
	own, _ := readSettings() // the first session reports unreadable settings
	env := environment(own)
	for _, cloud := range [][2]string{{"BEDROCK", "Amazon Bedrock"}, {"VERTEX", "Google Vertex AI"}, {"FOUNDRY", "Microsoft Foundry"}} {
		if slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(lookup(env, "CLAUDE_CODE_USE_"+cloud[0]))) {
			return cloud[1]
		}
	}
	var login string
	switch {
	case lookup(env, "ANTHROPIC_AUTH_TOKEN") != "":
		login = "ANTHROPIC_AUTH_TOKEN"
	case lookup(env, "ANTHROPIC_API_KEY") != "":
		login = "ANTHROPIC_API_KEY"
	case gjson.GetBytes(own.kept, "apiKeyHelper").String() != "":
		login = "the apiKeyHelper in your Claude settings"
	case lookup(env, "CLAUDE_CODE_OAUTH_TOKEN") != "":
		login = "CLAUDE_CODE_OAUTH_TOKEN"
	default:
		login = storedLogin(path, env)
	}
	if gateway, err := url.Parse(lookup(env, "ANTHROPIC_BASE_URL")); err == nil && gateway.Host != "" {
		login += " through " + gateway.Host
	}
	return login
}

// storedLogin asks claude, which calls no model for it.
func storedLogin(path string, env []string) string {
	out, _ := proc.Capture(context.Background(), proc.Cmd{
		Argv:    []string{path, "auth", "status"},
		Dir:     filepath.Dir(path), // away from any repository's settings
		Env:     env,
		Timeout: 5 * time.Second,
	}, 64<<10)
	status := gjson.ParseBytes(out.Stdout)
	if status.Get("loggedIn").Type == gjson.False {
		return "no login (run: claude auth login)"
	}
	if plan := status.Get("subscriptionType").String(); plan != "" {
		return "your Claude subscription (" + plan + ")"
	}
	return "your Claude Code login"
}

func lookup(env []string, variable string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, variable+"="); ok {
			return value
		}
	}
	return ""
}
