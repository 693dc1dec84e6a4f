package mockmodel

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Key is the dummy credential in [Server.Env].
const Key = "dummy-key-0123456789"

// These make the mock a custom provider, as a user would set one up.
const (
	codexConfig = `model_provider = "mock"
[analytics]
enabled = false
[model_providers.mock]
name = "mock"
base_url = "%s/v1"
env_key = "CODEX_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`
	geminiSettings = `{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false},"model":{"name":"gemini-2.5-pro"}}`
)

// Env returns a whole environment for an agent program: this PATH, a new HOME, a dummy
// key, no telemetry, and s as the model. It fails the test unless [Isolate] has run.
func (s *Server) Env(t testing.TB) []string {
	t.Helper()
	if !isolated() {
		t.Fatal("a real agent program must not see the network: call mockmodel.Isolate in TestMain")
	}
	home := t.TempDir()
	for name, text := range map[string]string{".codex/config.toml": fmt.Sprintf(codexConfig, s.URL), ".gemini/settings.json": geminiSettings} {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + home,
		"TMPDIR=" + t.TempDir(),
		"ANTHROPIC_BASE_URL=" + s.URL,
		"ANTHROPIC_API_KEY=" + Key,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_AUTOUPDATER=1",
		"DISABLE_TELEMETRY=1",
		"CODEX_API_KEY=" + Key,
		"GOOGLE_GEMINI_BASE_URL=" + s.URL,
		"GEMINI_API_KEY=" + Key,
	}
}

// Setenv makes [Server.Env] the whole environment of this process until the test ends.
func (s *Server) Setenv(t testing.TB) {
	t.Helper()
	env := s.Env(t)
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); name != "" {
			t.Setenv(name, "") // to have it restored
			os.Unsetenv(name)
		}
	}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
}

// isolated reports whether loopback is the only network that is up.
func isolated() bool {
	interfaces, err := net.Interfaces()
	return err == nil && !slices.ContainsFunc(interfaces, func(i net.Interface) bool {
		return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0
	})
}
