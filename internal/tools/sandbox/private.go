package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/paths"
)

// privateInHome are the well-known places for credentials. Files that builds need to reach a
// registry or a local database, such as .npmrc and .pgpass, are not among them.
var privateInHome = strings.Fields(`.ssh .gnupg .aws .azure .kube .docker .oci .netrc .git-credentials .pypirc .vault-token
	.password-store .cargo/credentials .cargo/credentials.toml .gem/credentials .terraform.d/credentials.tfrc.json
	.claude .claude.json .codex .gemini .mozilla .local/share/keyrings .local/state/bugbot`)

var privateInConfig = strings.Fields("gcloud gh glab-cli hub tea op git/credentials google-chrome chromium bugbot")

// privateByVariable are places under the path that a variable holds. The sockets lead to the user's keys and session.
var privateByVariable = map[string][]string{
	"CLAUDE_CONFIG_DIR": {""}, "CODEX_HOME": {""}, "GH_CONFIG_DIR": {""}, "GNUPGHOME": {""}, "KUBECONFIG": {""}, "DOCKER_CONFIG": {""},
	"AWS_SHARED_CREDENTIALS_FILE": {""}, "GOOGLE_APPLICATION_CREDENTIALS": {""}, "SSH_AUTH_SOCK": {""},
	"XDG_CONFIG_HOME": privateInConfig, "XDG_STATE_HOME": {"bugbot"}, "XDG_RUNTIME_DIR": {"bus", "systemd", "keyring", "gnupg"},
}

// daemons act for their clients outside any sandbox. Tests may need them, so only a strict one hides them.
var daemons = []string{"/run/docker.sock", "/run/containerd", "/run/podman", "/run/dbus"}

// Private returns the real paths that confined code cannot read. None holds the tree or lies in another.
func (s *Sandbox) Private() (private []string) {
	home, _ := os.UserHomeDir()
	var all []string
	add := func(dir string, names ...string) {
		for _, name := range names {
			if file, err := filepath.EvalSymlinks(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) && file != os.DevNull {
				all = append(all, file)
			}
		}
	}
	add(home, privateInHome...)
	add(filepath.Join(home, ".config"), privateInConfig...)
	for variable, names := range privateByVariable {
		add(os.Getenv(variable), names...)
	}
	if s.Mode == Strict {
		add("/", daemons...)
		add(os.Getenv("XDG_RUNTIME_DIR"), "docker.sock", "podman")
	}
	slices.Sort(all)
	for _, file := range all {
		if !paths.Under(s.root, file) && !paths.Under(paths.Resolve(home), file) && !paths.Under(file, private...) {
			private = append(private, file)
		}
	}
	return private
}
