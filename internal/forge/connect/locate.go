// Package connect finds out which request is meant, on which forge, and with which token.
package connect

import (
	"cmp"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/forge"
	"github.com/bugbot/bugbot/internal/repo/git"
)

// A Target is a request, with what a CI job says of it.
type Target struct {
	forge.Address
	Event forge.Request // empty unless the job was started for this request; its Base may be out of date
}

var (
	requestPath = regexp.MustCompile(`^/(.+?)/(pull|pulls|-/merge_requests)/([1-9]\d{0,8})(?:[/.].*)?$`)
	kindOfPath  = map[string]forge.Kind{"pull": forge.GitHub, "pulls": forge.Gitea, "-/merge_requests": forge.GitLab}
	kindOfName  = map[string]forge.Kind{"": "", "github": forge.GitHub, "gitlab": forge.GitLab, "gitea": forge.Gitea, "forgejo": forge.Gitea}
	kindOfHost  = map[string]forge.Kind{"github.com": forge.GitHub, "gitlab.com": forge.GitLab, "gitea.com": forge.Gitea, "codeberg.org": forge.Gitea}
)

// Locate returns the request that ref names: a URL, a number, or "" for that of the CI job.
// kind may be "", and so may remote, the clone's git URL.
func Locate(ref, kind, remote string) (t Target, err error) {
	chosen, known := kindOfName[strings.ToLower(kind)]
	if !known {
		return t, fault.Causef("%q is no kind of forge", kind).Remedyf("Use github, gitlab, gitea or forgejo.")
	}
	job, err := fromJob()
	if err != nil {
		return t, err
	}
	origin := fromRemote(remote)
	switch number, notNumber := strconv.Atoi(strings.TrimLeft(ref, "#!")); {
	case ref == "" && job.Number == 0:
		return t, fault.New("this is no CI job for a pull request", "Name the request: `bugbot pr NUMBER`, or give its URL.")
	case ref == "":
		t.Address = job.Address
	case notNumber == nil && number > 0:
		t.Address = origin
		if job.Kind != "" {
			t.Address = job.Address
		}
		t.Number = number
	default:
		if t.Address, err = fromURL(ref, job.Server); err != nil {
			return t, err
		}
	}
	if t.Address == job.Address {
		t.Event = job.Event
	}
	t.Kind = cmp.Or(chosen, t.Kind)
	switch {
	case t.Server == "" || !strings.Contains(t.Repo, "/"):
		return t, fault.New("no git remote names a repository on a forge", "Give the request's URL.")
	case t.Kind == "":
		return t, fault.Causef("it is not known what kind of forge %s is", t.Server).Remedyf("Give the request's URL, or pass --forge github, gitlab or gitea.")
	case !safe(t.Server) && !slices.Contains([]string{job.Server, origin.Server}, t.Server):
		return t, fault.Causef("the token would travel to %s unencrypted", t.Server).Remedyf("Use https.")
	}
	return t, nil
}

func safe(server string) bool {
	u, err := url.Parse(server)
	return err == nil && (u.Scheme == "https" || u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}

// fromURL reads the address of a request's page. A GitLab under a path is told from a group only by the job's server.
func fromURL(ref, jobServer string) (forge.Address, error) {
	u, err := url.Parse(ref)
	var parts []string
	if err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Host != "" {
		parts = requestPath.FindStringSubmatch(u.Path)
	}
	if parts == nil {
		return forge.Address{}, fault.New("the argument is neither the number of a request nor its URL",
			"Write it as 12, or as https://github.com/OWNER/NAME/pull/12.")
	}
	a := forge.Address{Kind: kindOfPath[parts[2]], Server: u.Scheme + "://" + strings.ToLower(u.Host), Repo: parts[1]}
	a.Number, _ = strconv.Atoi(parts[3])
	if repo, under := strings.CutPrefix(a.Server+"/"+a.Repo, jobServer+"/"); under && jobServer != "" {
		a.Server, a.Repo = jobServer, repo
	} else if names := strings.Split(a.Repo, "/"); a.Kind != forge.GitLab && len(names) > 2 {
		a.Server, a.Repo = a.Server+"/"+strings.Join(names[:len(names)-2], "/"), strings.Join(names[len(names)-2:], "/")
	}
	return a, nil
}

func fromRemote(remote string) forge.Address {
	u, _ := git.ParseURL(remote)
	a := forge.Address{Kind: kindOfHost[strings.ToLower(u.Hostname())], Repo: u.Repository()}
	switch {
	case u.Scheme == "http" || u.Scheme == "https":
		a.Server = u.Scheme + "://" + strings.ToLower(u.Host)
	case u.Host != "":
		a.Server = "https://" + strings.ToLower(u.Hostname())
	}
	return a
}
