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
	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/base/redact"
	"github.com/bugbot/bugbot/internal/repo/git"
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
	hostForm     = regexp.MustCompile(`^(\[[^\]]+\]|[^-:][^:]*)(:\d*)?$`)
	withPassword = regexp.MustCompile(`^[^/@]*:[^/]*@`)
)

// parseRemote reads an address as git does. A relative path is taken from dir.
func parseRemote(address, dir string) (remote, error) {
	r := remote{address: address, name: address}
	if strings.ContainsAny(address, "\r\n\x00") {
		return r, fault.New("the remote's address has a line break", "Give a folder or a git URL.")
	}
	switch u, isURL := git.ParseURL(address); {
	case !isURL:
		r.path = paths.From(dir, address)
	case u.Scheme == "file":
		file, err := url.Parse(address)
		if err != nil {
			return r, fault.New("the file:// address is malformed", "Give the folder's path.")
		}
		r.path = filepath.FromSlash(file.Path)
		if drive := strings.TrimLeft(r.path, `\`); filepath.VolumeName(drive) != "" {
			r.path = drive
		}
	case u.Scheme != "":
		return r.fromURL(u)
	case strings.HasPrefix(u.Path, ":") || strings.HasPrefix(address, "-") || withPassword.MatchString(address):
		return r, fault.New("the remote's address is of a kind that patrol does not fetch from",
			"Give a folder, or an https, ssh or git URL.")
	default:
		r.host, r.path = strings.ToLower(u.Host), u.Repository()
		return r, nil
	}
	var err error
	if r.path, err = filepath.Abs(r.path); err != nil {
		return r, err
	}
	r.path = paths.Resolve(r.path)
	r.address, r.name = r.path, r.path
	return r, nil
}

func (r remote) fromURL(u git.URL) (remote, error) {
	if !hostForm.MatchString(u.Host) || !slices.Contains([]string{"https", "http", "ssh", "git", "git+ssh", "ssh+git"}, u.Scheme) {
		return r, fault.Causef("patrol cannot fetch from this %s:// address", u.Scheme).
			Remedyf("Give a folder, or an https, ssh or git URL with its host. In a password, write / as %%2F.")
	}
	user, password, _ := strings.Cut(u.Login, ":")
	shown := ""
	r.host, r.path, r.secrets = strings.ToLower(u.Host), u.Repository(), []string{u.Query, password}
	if strings.HasPrefix(u.Scheme, "http") {
		r.host = strings.TrimSuffix(r.host, ":443")
		if password == "" || len(user) > 16 { // a token may stand in the user's place
			r.secrets = append(r.secrets, user)
		}
	} else {
		r.host = strings.ToLower(u.Hostname()) // an ssh or git port says nothing of the host's web address
		if user != "" {
			shown = user + "@"
		}
	}
	r.name = u.Scheme + "://" + shown + u.Host + u.Path
	return r, nil
}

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
	gitDir, err := runGit(ctx, source, nil, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return remote{}, fault.Causef("find the repository of %q: %w", source, err).
			Remedyf("Run this in a checkout, or give a repository's folder or URL.")
	}
	top, err := runGit(ctx, source, nil, "rev-parse", "--show-toplevel")
	if err != nil {
		return parseRemote(gitDir, "")
	}
	listed, err := runGit(ctx, top, nil, "remote")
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
	written, _ := runGit(ctx, top, nil, "config", "--get", "remote."+name+".url")
	address, err := runGit(ctx, top, nil, "remote", "get-url", "--", name)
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
	out, err := runGit(ctx, dir, []string{"GIT_DIR=" + os.DevNull}, "ls-remote", "--symref", "--", r.address, "HEAD")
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
