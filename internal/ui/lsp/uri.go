package lsp

import (
	"net/url"
	"path/filepath"
	"strings"

	"github.com/bugbot/bugbot/internal/base/paths"
)

// pathOf returns the file that a URI names, or "" if it names none.
func pathOf(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" || u.Path == "" {
		return ""
	}
	path := u.Path
	if u.Host != "" && u.Host != "localhost" {
		path = "//" + u.Host + path
	} else if filepath.VolumeName(path[1:]) != "" {
		path = path[1:]
	}
	return filepath.Clean(filepath.FromSlash(path))
}

func uriOf(path string) string {
	u := url.URL{Scheme: "file", Path: filepath.ToSlash(path)}
	if share, ok := strings.CutPrefix(u.Path, "//"); ok {
		host, rest, _ := strings.Cut(share, "/")
		u.Host, u.Path = host, rest
	}
	u.Path = "/" + strings.TrimPrefix(u.Path, "/")
	return u.String()
}

// A folder relates the repository to the editor's name for it, which may lead through a link or to a subfolder.
type folder struct {
	root    string      // resolved
	aliases [][2]string // the editor's folder and each above it: as the editor spells it, and resolved
}

func newFolder(opened, root string) folder {
	f := folder{root: paths.Resolve(root)}
	for dir, last := opened, ""; dir != last; dir, last = filepath.Dir(dir), dir {
		f.aliases = append(f.aliases, [2]string{dir, paths.Resolve(dir)})
	}
	return f
}

// name returns the repository's name for a document, or "" for one outside it.
func (f folder) name(uri string) string {
	path := pathOf(uri)
	if path == "" {
		return ""
	}
	name, _ := paths.Inside(f.root, paths.Resolve(path))
	return name
}

func (f folder) path(name string) string { return filepath.Join(f.root, filepath.FromSlash(name)) }

// uri returns the URI under which the editor would open a file of the repository.
func (f folder) uri(name string) string {
	path := f.path(name)
	for _, alias := range f.aliases {
		if rest, inside := paths.Inside(alias[1], path); inside {
			return uriOf(filepath.Join(alias[0], rest))
		}
	}
	return uriOf(path)
}
