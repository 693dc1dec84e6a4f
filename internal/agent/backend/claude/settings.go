package claude

import (
	"bytes"
	"encoding/json"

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
