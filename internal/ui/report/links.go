package report

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/repo/git"
	"github.com/bugbot/bugbot/internal/repo/workspace"
)

// A forge is a site that shows a repository's files.
type forge struct {
	home  string // of the repository
	files string // what stands between that and a commit
	lines string // the format of a fragment for a first and a last line
}

var (
	// forges go by the first label of the host, which also covers the likes of gitlab.example.org.
	forges = map[string]forge{
		"github":    {files: "/blob/", lines: "#L%d-L%d"},
		"gitlab":    {files: "/-/blob/", lines: "#L%d-%d"},
		"bitbucket": {files: "/src/", lines: "#lines-%d:%d"},
		"codeberg":  {files: "/src/commit/", lines: "#L%d-L%d"},
		"gitea":     {files: "/src/commit/", lines: "#L%d-L%d"},
		"forgejo":   {files: "/src/commit/", lines: "#L%d-L%d"},
	}
	webHost = regexp.MustCompile(`^([a-z]+)(\.[a-z0-9-]+)*\.[a-z]+(:\d+)?$`)
	webPath = regexp.MustCompile(`^[\w.~-]+(/[\w.~-]+)+$`)
)

// forgeOf returns the name of the repository at a remote's address, and its forge if that is known.
// Only the host and the path are used, since a login or a query may hold a secret.
func forgeOf(remote string) (name string, site forge) {
	u, ok := git.ParseURL(remote)
	if !ok || !webPath.MatchString(u.Repository()) {
		return "", forge{}
	}
	scheme, host := "https", u.Hostname()
	switch u.Scheme {
	case "http", "https":
		scheme, host = u.Scheme, u.Host
	case "", "ssh", "git":
	default:
		return "", forge{}
	}
	m := webHost.FindStringSubmatch(strings.ToLower(host))
	if m == nil || forges[m[1]].files == "" {
		return "", forge{}
	}
	site = forges[m[1]]
	site.home = scheme + "://" + m[0] + "/" + u.Repository()
	return u.Repository(), site
}

// locate names the repository, and links each finding to its forge if HEAD has the file as the finding knows it.
// Links are a convenience, so whatever git cannot tell only leaves them local.
func (r *Report) locate(ctx context.Context, root, commit string, tree *workspace.Snapshot) {
	r.root, r.name = root, filepath.Base(root)
	repo, err := git.Find(ctx, root)
	if err != nil {
		return
	}
	remote, _ := repo.Remote(ctx)
	name, site := forgeOf(remote)
	if name == "" {
		return
	}
	r.name, r.home = name, site.home
	committed := map[string]bool{}
	for i, f := range r.findings {
		file, ok := tree.File(f.File)
		if !ok || !f.placed() || commit == "" || f.Version != "" && f.Version != file.Version {
			continue
		}
		if _, known := committed[f.File]; !known {
			then, _ := repo.Show(ctx, commit, f.File)
			now, err := tree.Bytes(f.File)
			committed[f.File] = err == nil && then != nil && bytes.Equal(withLF(then), withLF(now))
		}
		if committed[f.File] {
			r.findings[i].link = site.home + site.files + commit + "/" + uri(f.File)
			if f.Cell == 0 { // a forge draws a notebook without its lines
				r.findings[i].link += fmt.Sprintf(site.lines, f.Line, f.lastLine())
			}
		}
	}
}

func withLF(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }

// localLink returns the way from the page to a finding's file, or "". A page that is saved outside
// the tree links as if it were at the top, since the true way would name this machine's folders.
func (r *Report) localLink(f finding) string {
	if !f.placed() || !filepath.IsLocal(f.File) || slices.Contains(strings.Split(f.File, "/"), "..") {
		return ""
	}
	up := "./"
	if abs, err := filepath.Abs(r.Output); err == nil && r.Output != "" && r.root != "" {
		if rel, inside := paths.InTree(r.root, abs); inside {
			up += strings.Repeat("../", strings.Count(rel, "/"))
		}
	}
	return up + uri(f.File)
}
