package gemini

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/userdirs"
)

const (
	policyFile = "policy.toml"

	// maxTurns ends a session that goes in circles.
	maxTurns = 100
)

type object = map[string]any

// makeFolder returns a new folder for gemini to start in. It is not among the system's
// temporary files, because gemini loads a .env from any folder above it.
func makeFolder(s agent.Session, effort string) (string, error) {
	rules, err := policy(s)
	if err != nil {
		return "", err
	}
	own, err := json.Marshal(settings(s.Dir, effort))
	if err != nil {
		return "", err
	}
	parent, err := userdirs.Cache()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(parent, name, "bugbot-"+strings.ToLower(rand.Text()))
	err = errors.Join(
		os.MkdirAll(filepath.Join(folder, ".gemini"), 0o700),
		os.WriteFile(filepath.Join(folder, ".gemini", "settings.json"), own, 0o600),
		os.WriteFile(filepath.Join(folder, policyFile), rules, 0o600),
		// Or an @name in reviewed code attaches a file, and is rewritten in the prompt.
		os.WriteFile(filepath.Join(folder, ".geminiignore"), []byte("*\n"), 0o600),
	)
	if err != nil {
		os.RemoveAll(folder)
		return "", fault.Causef("make a folder for gemini: %w", err).
			Remedyf("Set XDG_CACHE_HOME to a folder that you can write to.")
	}
	return folder, nil
}

// removeFolder also removes the transcript that gemini keeps under the folder's name.
func removeFolder(folder string) {
	os.RemoveAll(folder)
	if home := userFolder(); home != "" {
		os.RemoveAll(filepath.Join(home, "tmp", filepath.Base(folder)))
		os.RemoveAll(filepath.Join(home, "history", filepath.Base(folder)))
	}
}

// policy denies every tool but those for files. Gemini's own modes are not enough,
// as the model can leave them by approving its own plan.
func policy(s agent.Session) ([]byte, error) {
	rules := []object{
		{"toolName": "*", "decision": "deny", "priority": 900},
		{"toolName": []string{"read_file", "list_directory", "glob", "grep_search"}, "decision": "allow", "priority": 950},
	}
	if s.Role.Edits() {
		// The patterns are matched against the call's arguments, as JSON.
		const path = `"file_path":"`
		inCopy := regexp.QuoteMeta(strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(s.Dir + string(filepath.Separator)))
		editors := []string{"write_file", "replace"}
		const advice = "Give an absolute path inside the project, with no .. in it."
		rules = append(rules,
			object{"toolName": editors, "argsPattern": path, "decision": "deny", "priority": 940, "denyMessage": advice},
			object{"toolName": editors, "argsPattern": path + inCopy, "decision": "allow", "priority": 950},
			object{"toolName": editors, "argsPattern": path + `[^"]*[/\\]\.\.[/\\]`, "decision": "deny", "priority": 960, "denyMessage": advice},
		)
	}
	return toml.Marshal(object{"rule": rules})
}

// thinkingBudgets stand for the efforts in Gemini 2.5, which has no levels.
var thinkingBudgets = map[string]int{"low": 1024, "medium": 8192, "high": 24576}

// settings override the user's, whose login, gateway and default model stay in force.
func settings(dir, effort string) object {
	off := object{"enabled": false}
	all := object{
		// The default of 10 attempts takes minutes to report a failure.
		"general":      object{"maxAttempts": 2, "enableAutoUpdate": false, "checkpointing": off},
		"model":        object{"maxSessionTurns": maxTurns},
		"context":      object{"includeDirectories": []string{dir}, "fileFiltering": object{"enableRecursiveFileSearch": false, "respectGeminiIgnore": true}},
		"experimental": object{"enableAgents": false, "autoMemory": false},
		"hooksConfig":  off,
		"skills":       off,
		"ide":          off,
	}
	if effort != "" {
		override := func(family string, thinking object) object {
			return object{"match": object{"model": family}, "modelConfig": object{"generateContentConfig": object{"thinkingConfig": thinking}}}
		}
		all["modelConfigs"] = object{"customOverrides": []object{
			override("chat-base-2.5", object{"thinkingBudget": thinkingBudgets[effort]}),
			override("chat-base-3", object{"thinkingLevel": strings.ToUpper(effort)}),
		}}
	}
	return all
}
