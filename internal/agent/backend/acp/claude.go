package acp

import (
	"encoding/json"
	"fmt"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/bugbot/bugbot/bugbot/agent"
)

// claudeEnvironment makes Claude's adapter report a bad key in seconds, and not attach a file for an @path in the code.
var claudeEnvironment = []string{"CLAUDE_CODE_MAX_RETRIES=2", "CLAUDE_CODE_DISABLE_ATTACHMENTS=1"}

// claudeMeta gives Claude's adapter only the role's tools, and turns off its history, hooks, MCP
// servers and the repository's settings. The user's stay, as they may name a login or gateway.
// Without a title it would pay for a request to make one up. Other agents ignore all this.
func claudeMeta(role agent.Role) sdk.Meta {
	tools := `"Read","Grep","Glob"`
	if role.Edits() {
		tools += `,"Edit","Write"`
	}
	return sdk.Meta{"claudeCode": json.RawMessage(fmt.Sprintf(`{"options":{"tools":[%s],"settingSources":["user"],"persistSession":false,`+
		`"title":"bugbot","promptSuggestions":false,"maxTurns":100,"extraArgs":{"safe-mode":null,"strict-mcp-config":null}}}`, tools))}
}
