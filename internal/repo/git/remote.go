package git

import (
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	urlForm = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*)://(?:([^/?#]*)@)?([^/?#]*)([^?#]*)(.*)$`)
	scpForm = regexp.MustCompile(`^(?:([^/@]+)@)?(\[[^/\]]+\]|[^/\\:@]{2,}):(.*)$`)
)

// A URL is a remote's address in its parts, as written.
type URL struct {
	Scheme      string // in lower case; "" for the form user@host:path
	Login       string // the user, with the password if any
	Host        string // with its port, if any
	Path, Query string
}

// ParseURL splits an address as git does. It returns false for a plain path.
func ParseURL(address string) (URL, bool) {
	if m := urlForm.FindStringSubmatch(address); m != nil {
		return URL{strings.ToLower(m[1]), m[2], m[3], m[4], m[5]}, true
	}
	if m := scpForm.FindStringSubmatch(address); m != nil {
		return URL{Login: m[1], Host: m[2], Path: m[3]}, true
	}
	return URL{}, false
}

// Hostname returns the host without its port.
func (u URL) Hostname() string { return (&url.URL{Host: u.Host}).Hostname() }

// Repository returns the path without ".git" and the slashes around it.
func (u URL) Repository() string { return strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git") }

// Remote returns the URL of the remote origin, or of the only remote, or "".
func (r Repo) Remote(ctx context.Context) (string, error) {
	out, err := r.text(ctx, "remote")
	names := strings.Fields(out)
	if slices.Contains(names, "origin") {
		names = []string{"origin"}
	}
	if err != nil || len(names) != 1 {
		return "", err
	}
	return r.text(ctx, "remote", "get-url", "--", names[0])
}

// Versions returns HEAD and the latest fifty commits of its history that changed a file, newest first.
func (r Repo) Versions(ctx context.Context, path string) ([]string, error) {
	head, err := r.Commit(ctx, "HEAD")
	if head == "" {
		return nil, err
	}
	out, err := r.text(ctx, "rev-list", "--max-count=50", head, "--", ":(literal)"+path)
	return slices.Compact(append([]string{head}, strings.Fields(out)...)), err
}

// Show returns a file as a commit has it, or nil if it has none.
func (r Repo) Show(ctx context.Context, commit, path string) ([]byte, error) {
	id, err := r.text(ctx, "rev-parse", "--verify", "--quiet", commit+":"+path)
	if id == "" {
		return nil, err
	}
	out, err := r.run(ctx, "cat-file", "blob", id)
	return out.Stdout, err
}

// Fetch brings commits and all their history from a remote, and moves no ref. env is added to git's environment.
func (r Repo) Fetch(ctx context.Context, remote string, env []string, commits ...string) error {
	args := []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"}
	if r.Shallow(ctx) {
		args = append(args, "--unshallow")
	}
	_, err := Runner{Dir: r.Root, Env: env, Timeout: 10 * time.Minute}.Run(ctx, slices.Concat(args, []string{"--", remote}, commits)...)
	return err
}
