package codex

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/bugbot/bugbot/internal/agent/backend/program"
	"github.com/bugbot/bugbot/internal/base/text"
)

// keptSettings say how to reach a model, which one, and what is reported about its
// use. None of them can widen what a session may do.
var keptSettings = []string{
	"model", "model_provider", "model_providers", "model_reasoning_effort", "model_context_window", "model_catalog_json",
	"openai_base_url", "chatgpt_base_url", "service_tier", "analytics",
	"cli_auth_credentials_store", "forced_login_method", "forced_chatgpt_workspace_id",
}

type table = map[string]any

// config is the part of the user's config.toml that sessions still need, as
// --ignore-user-config drops that file.
type config struct {
	kept []string // KEY=VALUE, for -c
	env  []string // secrets moved out of kept, since other users can read arguments

	provider    string // its name, unless it uses the login to OpenAI
	keyVariable string // where the provider's key is to be found
	address     string
}

func readConfig() (config, error) {
	return program.ReadSettings(cli, "CODEX_HOME", "config.toml", parseConfig)
}

func parseConfig(data []byte, dir string) (own config, err error) {
	all := table{}
	if err := toml.Unmarshal(text.Decode(data), &all); err != nil {
		return own, err
	}
	maps.Copy(all, get[table](get[table](all, "profiles"), get[string](all, "profile")))
	if catalog := get[string](all, "model_catalog_json"); filepath.IsLocal(catalog) && !strings.HasPrefix(catalog, "~") {
		all["model_catalog_json"] = filepath.Join(dir, catalog)
	}

	chosen := get[string](all, "model_provider")
	provider := get[table](get[table](all, "model_providers"), chosen)
	delete(all, "model_providers")
	if chosen != "openai" && !get[bool](provider, "requires_openai_auth") {
		own.provider = chosen
	}
	own.keyVariable = get[string](provider, "env_key")
	own.address = cmp.Or(get[string](provider, "base_url"), get[string](all, "openai_base_url"))
	if provider != nil {
		own.env = moveSecrets(provider)
		all["model_providers"] = table{chosen: provider}
	}

	for _, key := range keptSettings {
		if value, ok := all[key]; ok {
			var line strings.Builder
			if err := toml.NewEncoder(&line).SetTablesInline(true).Encode(table{key: value}); err != nil {
				return own, err
			}
			own.kept = append(own.kept, strings.Replace(strings.TrimSpace(line.String()), " = ", "=", 1))
		}
	}
	return own, nil
}

// moveSecrets makes a provider take its token and headers from the environment that it returns.
func moveSecrets(provider table) (env []string) {
	if token := get[string](provider, "experimental_bearer_token"); token != "" && provider["env_key"] == nil {
		provider["env_key"] = "BUGBOT_CODEX_TOKEN"
		env = append(env, "BUGBOT_CODEX_TOKEN="+token)
	}
	headers := table{}
	maps.Copy(headers, get[table](provider, "env_http_headers"))
	for header, value := range get[table](provider, "http_headers") {
		if os.Getenv(get[string](headers, header)) == "" {
			variable := fmt.Sprint("BUGBOT_CODEX_HEADERS_", len(env))
			headers[header], provider["env_http_headers"] = variable, headers
			env = append(env, fmt.Sprint(variable, "=", value))
		}
	}
	delete(provider, "experimental_bearer_token")
	delete(provider, "http_headers")
	return env
}

// get returns the zero value for a key that is missing or of another type.
func get[T any](t table, key string) T {
	value, _ := t[key].(T)
	return value
}
