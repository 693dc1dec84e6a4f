package connect

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/forge"
	"github.com/bugbot/bugbot/internal/forge/gitea"
	"github.com/bugbot/bugbot/internal/forge/github"
	"github.com/bugbot/bugbot/internal/forge/gitlab"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

var kinds = map[forge.Kind]struct {
	connect func(a forge.Address, token string) (forge.Forge, error)
	tokens  []string // the variables that may hold one
	rights  string   // what a token needs
}{
	forge.GitHub: {github.NewForge, []string{"GH_TOKEN", "GITHUB_TOKEN"}, "the permissions `contents: read` and `pull-requests: write`"},
	forge.GitLab: {gitlab.NewForge, []string{"GITLAB_TOKEN"}, "the scope `api` and the role Developer; CI_JOB_TOKEN cannot comment"},
	forge.Gitea:  {gitea.NewForge, []string{"GITEA_TOKEN", "FORGEJO_TOKEN"}, "the scopes `write:repository`, `write:issue`, `read:user` and `read:organization`"},
}

// otherSecrets also open a forge, or the cache that holds the memory.
var otherSecrets = strings.Fields(`GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN CI_JOB_TOKEN CI_REPOSITORY_URL CI_REGISTRY_PASSWORD
	CI_DEPENDENCY_PROXY_PASSWORD ACTIONS_RUNTIME_TOKEN ACTIONS_ID_TOKEN_REQUEST_TOKEN`)

// A Connection is a client for one request.
type Connection struct {
	Target
	forge.Forge
	token string
}

// Connect finds the token, and keeps it from every program that this process starts later. It sends nothing.
func Connect(ctx context.Context, t Target) (c *Connection, err error) {
	c = &Connection{Target: t}
	kind := kinds[t.Kind]
	if server, _ := url.Parse(t.Server); t.Kind == forge.GitHub && server != nil {
		c.token = github.Token(ctx, server.Host)
	}
	if t.Kind != forge.GitHub || t.Server == strings.TrimRight(os.Getenv("GITHUB_SERVER_URL"), "/") { // else they are for github.com only
		for _, name := range kind.tokens {
			c.token = cmp.Or(c.token, strings.TrimSpace(os.Getenv(name)))
		}
	}
	for _, kind := range kinds {
		proc.Withhold(kind.tokens...)
	}
	proc.Withhold(otherSecrets...)
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); len(c.token) >= 8 && strings.Contains(value, c.token) {
			proc.Withhold(name)
		}
	}
	c.Forge, err = kind.connect(t.Address, c.token)
	return c, err
}

// String names the request.
func (t Target) String() string { return fmt.Sprintf("%s/%s#%d", t.Server, t.Repo, t.Number) }

// Explain gives the error of a call its remedy.
func (c *Connection) Explain(doing string, err error) error {
	kind := kinds[c.Kind]
	variable := kind.tokens[0]
	if c.Kind == forge.GitHub && c.Server != "https://github.com" && os.Getenv("GITHUB_ACTIONS") == "" {
		variable = "GH_ENTERPRISE_TOKEN"
	}
	const forks = "A job for a fork gets no secrets, and at most a token that reads: have a maintainer push the change to a branch here."
	switch {
	case !forge.Denied(err):
		return fault.Causef("could not %s: %w", doing, err).Remedyf("Check the connection to %s, and run it again.", c.Server)
	case c.token == "":
		return fault.Causef("could not %s, as there is no token for %s", doing, c.Server).Remedyf("Set %s to one with %s. %s", variable, kind.rights, forks)
	}
	return fault.Causef("could not %s: %w", doing, err).Remedyf("Check the request's number, and that the token has %s. %s", kind.rights, forks)
}
