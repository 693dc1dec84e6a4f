package patrol

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/redact"
)

// A remote is a repository to fetch from.
type remote struct {
	address string   // for git alone, as it may hold a password
	secrets []string // the parts of address that must not be shown
	name    string   // the address without them
	host    string   // "" for a repository on this machine
	path    string   // on the host, without ".git"
}

var (
	urlForm      = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*)://(?:([^/?#]*)@)?([^/?#]*)([^?#]*)(.*)$`)
	hostForm     = regexp.MustCompile(`^(\[[^\]]+\]|[^-:][^:]*)(:\d*)?$`)
	withPassword = regexp.MustCompile(`^[^/@]*:[^/]*@`)
	scpForm      = regexp.MustCompile(`^(?:[^/@]+@)?(\[[^/\]]+\]|[^/\\:@]{2,}):(.*)$`)
)

// parseRemote reads an address as git does. A relative path is taken from dir.
func parseRemote(address, dir string) (remote, error) {
	r := remote{address: address, name: address}
	if strings.ContainsAny(address, "\r\n\x00") {
		return r, fault.New("the remote's address has a line break", "Give a folder or a git URL.")
	}
	if m := urlForm.FindStringSubmatch(address); m != nil && strings.EqualFold(m[1], "file") {
		u, err := url.Parse(address)
		if err != nil {
			return r, fault.New("the file:// address is malformed", "Give the folder's path.")
		}
		r.path = filepath.FromSlash(u.Path)
		if drive := strings.TrimLeft(r.path, `\`); filepath.VolumeName(drive) != "" {
			r.path = drive
		}
	} else if m != nil {
		return r.fromURL(strings.ToLower(m[1]), m[2], m[3], m[4], m[5])
	} else if m := scpForm.FindStringSubmatch(address); m != nil {
		if strings.HasPrefix(m[2], ":") || strings.HasPrefix(address, "-") || withPassword.MatchString(address) {
			return r, fault.New("the remote's address is of a kind that patrol does not fetch from",
				"Give a folder, or an https, ssh or git URL.")
		}
		r.host, r.path = strings.ToLower(m[1]), hostedPath(m[2])
		return r, nil
	} else if r.path = address; !filepath.IsAbs(address) {
		r.path = filepath.Join(dir, address)
	}
	var err error
	if r.path, err = filepath.Abs(r.path); err != nil {
		return r, err
	}
	if resolved, err := filepath.EvalSymlinks(r.path); err == nil {
		r.path = resolved
	}
	r.address, r.name = r.path, r.path
	return r, nil
}

func (r remote) fromURL(scheme, login, host, path, query string) (remote, error) {
	if !hostForm.MatchString(host) || !slices.Contains([]string{"https", "http", "ssh", "git", "git+ssh", "ssh+git"}, scheme) {
		return r, fault.Causef("patrol cannot fetch from this %s:// address", scheme).
			Remedyf("Give a folder, or an https, ssh or git URL with its host. In a password, write / as %%2F.")
	}
	user, password, _ := strings.Cut(login, ":")
	shown := ""
	r.host, r.path, r.secrets = strings.ToLower(host), hostedPath(path), []string{query, password}
	if strings.HasPrefix(scheme, "http") {
		r.host = strings.TrimSuffix(r.host, ":443")
		if password == "" || len(user) > 16 { // a token may stand in the user's place
			r.secrets = append(r.secrets, user)
		}
	} else {
		r.host = (&url.URL{Host: r.host}).Hostname() // the port is not the web's
		if user != "" {
			shown = user + "@"
		}
	}
	r.name = scheme + "://" + shown + host + path
	return r, nil
}

func hostedPath(path string) string { return strings.TrimSuffix(strings.Trim(path, "/"), ".git") }

// id is the same for every way to write one repository's address.
func (r remote) id() string {
	if r.host == "" {
		return r.path
	}
	return strings.ToLower(r.host + "/" + r.path)
}

// hide returns the text of an error of git's without credentials.
func (r remote) hide(err error) string {
	text := strings.ReplaceAll(err.Error(), r.address, r.name)
	for _, secret := range r.secrets {
		decoded, _ := url.PathUnescape(secret)
		for _, s := range []string{secret, decoded} {
			if s != "" {
				text = strings.ReplaceAll(text, s, redact.Mask)
			}
		}
	}
	return redact.Text(text)
}

// discover returns the repository that a URL names, or that a checkout was cloned from.
// A bare repository, and a checkout without a remote, stand for themselves.
func discover(ctx context.Context, source string) (remote, error) {
	if info, err := os.Stat(source); err != nil || !info.IsDir() {
		r, err := parseRemote(source, ".")
		if _, missing := os.Stat(r.path); err == nil && r.host == "" && missing != nil {
			err = fault.Causef("there is no folder %q", source).
				Remedyf("Give a repository's folder, or its URL, such as https://github.com/OWNER/REPO.")
		}
		return r, err
	}
	gitDir, err := git(ctx, source, nil, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return remote{}, fault.Causef("find the repository of %q: %w", source, err).
			Remedyf("Run this in a checkout, or give a repository's folder or URL.")
	}
	top, err := git(ctx, source, nil, "rev-parse", "--show-toplevel")
	if err != nil {
		return parseRemote(gitDir, "")
	}
	listed, err := git(ctx, top, nil, "remote")
	if err != nil {
		return remote{}, err
	}
	name := "origin"
	switch names := strings.Fields(listed); {
	case len(names) == 0:
		return parseRemote(top, "")
	case len(names) == 1:
		name = names[0]
	case !slices.Contains(names, name):
		return remote{}, fault.Causef("%s has the remotes %s, and none is origin", top, strings.Join(names, ", ")).
			Remedyf("Give the URL of the one to patrol.")
	}
	written, _ := git(ctx, top, nil, "config", "--get", "remote."+name+".url")
	address, err := git(ctx, top, nil, "remote", "get-url", "--", name)
	if err != nil {
		return remote{}, err
	}
	r, err := parseRemote(address, top)
	// With insteadOf, the address as written names the repository, unless it is a mere short form.
	if as, bad := parseRemote(cmp.Or(written, address), top); bad == nil && strings.Contains(as.host, ".") {
		r.name, r.host, r.path = as.name, as.host, as.path
	}
	return r, err
}

// defaultBranch asks the remote.
func (r remote) defaultBranch(ctx context.Context, dir string) (string, error) {
	out, err := git(ctx, dir, []string{"GIT_DIR=" + os.DevNull}, "ls-remote", "--symref", "--", r.address, "HEAD")
	if err != nil {
		return "", r.unreachable(err)
	}
	for line := range strings.Lines(out) {
		if ref, ok := strings.CutPrefix(line, "ref: refs/heads/"); ok && strings.HasSuffix(strings.TrimSpace(ref), "\tHEAD") {
			branch, _, _ := strings.Cut(ref, "\t")
			return branch, nil
		}
	}
	return "", fault.Causef("%s names no default branch", r.name).Remedyf("Push a commit to it, or pass --branch.")
}

func (r remote) unreachable(err error) error {
	return fault.Causef("cannot fetch from %s: %s", r.name, r.hide(err)).
		Remedyf("Check the address and the branch, and that git can fetch there without asking for a password.")
}
