package github

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cli/go-gh/v2/pkg/auth"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/repo/git"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

const ghTimeout = 30 * time.Second

var repoName = regexp.MustCompile(`^([\w-]+)/([\w.-]*[\w-][\w.-]*)$`)

// A Target is one repository on one host.
type Target struct {
	Host        string // with its port, if any
	API         string // the base URL
	Owner, Name string
}

// Locate returns the repository that a host and "owner/name" name. Either may be
// empty, and is then taken from remote, a git URL. The host is a name or a URL.
func Locate(host, repo, remote string) (Target, error) {
	origin, _ := git.ParseURL(remote)
	remoteHost, remoteRepo := origin.Hostname(), origin.Repository()
	switch {
	case origin.Host == "": // a folder on this machine
		remoteRepo = ""
	case origin.Scheme == "https":
		remoteHost = origin.Host
	}
	name := repoName.FindStringSubmatch(cmp.Or(repo, remoteRepo))
	switch {
	case name == nil && repo != "":
		return Target{}, fault.Causef("%q is no repository's name", repo).Remedyf("Write it as OWNER/NAME.")
	case name == nil || host == "" && remoteHost == "":
		return Target{}, fault.New("no git remote names a repository on GitHub",
			"Add the remote origin, or pass --repo OWNER/NAME and --host HOST.")
	case host == "" && !known(remoteHost): // it would be sent the token for Enterprise hosts
		return Target{}, fault.Causef("the remote is on %s, which is not known to be a GitHub", remoteHost).
			Remedyf("If it is one, pass --host %s, or log in to it with `gh auth login`.", remoteHost)
	}
	address := cmp.Or(host, auth.NormalizeHostname(remoteHost))
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Host == "" || u.User != nil || strings.Trim(u.Path, "/")+u.RawQuery != "":
		return Target{}, fault.New("the host is neither a host's name nor its bare URL",
			"Write it as github.example.com or https://github.example.com.")
	case u.Scheme != "https" && (u.Scheme != "http" || u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback()):
		return Target{}, fault.Causef("the token would travel to %s unencrypted", u.Host).Remedyf("Use https.")
	}
	t := Target{Host: auth.NormalizeHostname(u.Host), Owner: name[1], Name: name[2]}
	t.API = u.Scheme + "://" + t.Host + "/api/v3/"
	if !auth.IsEnterprise(t.Host) {
		t.API = "https://api." + t.Host + "/"
	}
	return t, nil
}

func known(host string) bool {
	return !auth.IsEnterprise(host) || slices.ContainsFunc(auth.KnownHosts(), func(h string) bool { return strings.EqualFold(h, host) })
}

// Token returns the token for a host, or "" if there is none. It looks where gh looks.
func Token(ctx context.Context, host string) string {
	found, _ := auth.TokenFromEnvOrConfig(host)
	if found == "" { // the library's own call of gh has no time limit
		argv := []string{cmp.Or(os.Getenv("GH_PATH"), "gh"), "auth", "token", "--secure-storage", "--hostname", host}
		if out, err := proc.Capture(ctx, proc.Cmd{Argv: argv, Timeout: ghTimeout}, 1<<16); err == nil && out.Exit == 0 {
			found = string(out.Stdout)
		}
	}
	return strings.TrimSpace(found)
}

func requireToken(ctx context.Context, host string) (string, error) {
	if found := Token(ctx, host); found != "" {
		return found, nil
	}
	variable := "GH_TOKEN"
	if auth.IsEnterprise(host) {
		variable = "GH_ENTERPRISE_TOKEN"
	}
	return "", fault.Causef("there is no token for %s", host).
		Remedyf("Set %s, or run `gh auth login --hostname %s`.", variable, host)
}
