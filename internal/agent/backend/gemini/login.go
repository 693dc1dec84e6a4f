package gemini

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/bugbot/bugbot/internal/agent/backend/program"
	"github.com/bugbot/bugbot/internal/base/text"
)

// userFolder returns where gemini keeps the user's settings, or "" if there is no such place.
func userFolder() string {
	home, _ := os.UserHomeDir()
	home = cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home)
	if home == "" {
		return ""
	}
	return filepath.Join(home, ".gemini")
}

// userFile returns nothing for a file that cannot be read; gemini reports that itself.
func userFile(path string) []byte {
	folder := userFolder()
	if folder == "" {
		return nil
	}
	data, _ := os.ReadFile(filepath.Join(folder, path))
	return text.Decode(data)
}

var assignment = regexp.MustCompile(`(?m)^[ \t]*(?:export )?(\w+)[ \t]*=[ \t]*["']?([^\s"'#]*)`)

// dotEnv returns the variables that gemini loads from the user's home, to describe
// and mask them. It does not know every way to write a value.
func dotEnv() (env []string) {
	data := userFile(".env")
	if data == nil {
		data = userFile("../.env")
	}
	for _, match := range assignment.FindAllStringSubmatch(string(data), -1) {
		env = append(env, match[1]+"="+match[2])
	}
	return env
}

// describeLogin says who pays. As in gemini, a choice in the settings wins over the environment.
func describeLogin() program.Login {
	env := append(dotEnv(), os.Environ()...)
	get := func(variable string) string { return program.Getenv(env, variable) }
	chosen := gjson.GetBytes(pretty.Spec(userFile("settings.json")), "security.auth.selectedType").Str
	gateway := get("GOOGLE_GEMINI_BASE_URL")
	switch {
	case chosen == "oauth-personal", chosen == "" && get("GOOGLE_GENAI_USE_GCA") == "true":
		return program.Login{Text: "your Google account"}
	case chosen == "vertex-ai", chosen == "" && get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
		return program.Login{Text: "Google Vertex AI"}
	case (chosen == "" || chosen == "gemini-api-key") && get("GEMINI_API_KEY") != "":
		return program.Login{Text: "GEMINI_API_KEY"}.Through(gateway)
	case chosen != "", gateway != "", get("CLOUD_SHELL") == "true", get("GEMINI_CLI_USE_COMPUTE_ADC") == "true":
		return program.Login{Text: "your Gemini CLI login"}.Through(gateway)
	}
	return program.NoLogin("run: gemini")
}
