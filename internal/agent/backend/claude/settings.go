package claude

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
	"github.com/tidwall/sjson"

	"github.com/bugbot/bugbot/internal/agent/backend/program"
	"github.com/bugbot/bugbot/internal/base/text"
)

// keptSettings say how to reach a model, which one, and what it must not read.
// None of them can widen what a session may do.
var keptSettings = []string{
	"apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "proxyAuthHelper",
	"forceLoginMethod", "forceLoginOrgUUID", "model", "modelOverrides", "effortLevel", "permissions.deny",
}

// settings is the part of the user's own settings.json that sessions still need, as
// --restricted drops that file along with the repository's.
type settings struct {
	env  []string // the env block, which is passed as environment to keep its keys off the disk
	kept []byte   // JSON for --settings; nil if there is nothing to keep
}

func readSettings() (settings, error) {
	return program.ReadSettings(cli, "CLAUDE_CONFIG_DIR", "settings.json", func(data []byte, _ string) (settings, error) {
		return parseSettings(data)
	})
}

func parseSettings(data []byte) (own settings, err error) {
	data = bytes.TrimSpace(pretty.Spec(text.Decode(data)))
	if len(data) == 0 {
		return own, nil
	}
	var object map[string]json.RawMessage
	if err := json.Unmarshal(data, &object); err != nil {
		return own, err
	}
	for variable, value := range gjson.ParseBytes(object["env"]).Map() {
		own.env = append(own.env, variable+"="+value.String())
	}
	for _, key := range keptSettings {
		if value := gjson.GetBytes(data, key); value.Exists() {
			if own.kept, err = sjson.SetRawBytes(own.kept, key, []byte(value.Raw)); err != nil {
				return own, err
			}
		}
	}
	return own, nil
}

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
