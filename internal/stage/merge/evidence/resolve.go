package evidence

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/repo/source"
)

// lineSuffix matches ":12", ":12-14", ":12:5" and "#L12-L14". Its groups are the first and last line.
const lineSuffix = `(?::L?|#L)(\d{1,9})(?::\d+)?(?:(?:-|–|\.\.)L?(\d{1,9}))?`

var (
	endsInLines = regexp.MustCompile(lineSuffix + `$`)
	drive       = regexp.MustCompile(`^/?[A-Za-z]:/`)
)

// Resolve returns the file of the tree that a model means by cited. It takes
// paths inside copyDir, backslashes, "./", the "a/" and "b/" of a diff, another
// letter case, a line number at the end, and the end of a path. Where several
// files fit, the only assigned one among them is meant. A path that leaves the
// tree fits no file.
func (c *Checker) Resolve(cited, copyDir string, assigned []string) (string, bool) {
	file, _ := c.resolve(cited, copyDir, assigned)
	return file, file != ""
}

func (c *Checker) resolve(cited, copyDir string, assigned []string) (file string, outside bool) {
	// A file's real name may look like any of the things that are repaired.
	bare := strings.Trim(cited, " \t\r\n`\"'")
	name, _ := cutLines(bare)
	for _, p := range []string{cited, bare, name} {
		if c.has(p) {
			return p, false
		}
	}
	name, inside := relative(name, copyDir)
	if !inside {
		// A single slash may stand for the root of the tree.
		if rooted := strings.TrimPrefix(name, "/"); c.has(rooted) {
			return rooted, false
		}
		return "", true
	}
	unprefixed := name
	if strings.HasPrefix(name, "a/") || strings.HasPrefix(name, "b/") {
		unprefixed = name[2:]
	}
	for _, fits := range []func(p string) bool{
		func(p string) bool { return p == name },
		func(p string) bool { return p == unprefixed },
		func(p string) bool { return strings.EqualFold(p, name) },
		func(p string) bool { return strings.EqualFold(p, unprefixed) },
		func(p string) bool { return strings.HasSuffix(strings.ToLower(p), "/"+strings.ToLower(name)) },
	} {
		if found := filter(c.byBase[baseKey(name)], fits); len(found) > 0 {
			return single(found, assigned), false
		}
	}
	return "", false
}

// single returns the only file, or else the only assigned one, or else "".
func single(files, assigned []string) string {
	if len(files) > 1 {
		files = filter(files, func(p string) bool { return slices.Contains(assigned, p) })
	}
	if len(files) != 1 {
		return ""
	}
	return files[0]
}

func filter(files []string, keep func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(files), func(p string) bool { return !keep(p) })
}

// relative returns name as a clean path from the root, and whether it stays in the tree.
func relative(name, copyDir string) (string, bool) {
	if u, err := url.Parse(name); err == nil && u.Scheme == "file" && u.Path != "" {
		name = u.Path
	}
	name = clean(name)
	if !strings.HasPrefix(name, "/") {
		return name, name != ".." && !strings.HasPrefix(name, "../") && !strings.HasPrefix(name, "~/")
	}
	if copyDir == "" {
		return name, false
	}
	// An agent sees its folder with links resolved, as /private/var for /var on macOS.
	for _, root := range []string{copyDir, paths.Resolve(copyDir)} {
		root = strings.TrimSuffix(clean(root), "/") + "/"
		if len(name) > len(root) && strings.EqualFold(name[:len(root)], root) {
			return name[len(root):], true
		}
	}
	return name, false
}

// clean gives a path forward slashes, and an absolute one a slash in front.
func clean(p string) string {
	p = strings.ReplaceAll(p, `\`, "/")
	if drive.MatchString(p) {
		p = "/" + p
	}
	return path.Clean(p)
}

// cutLines splits "file:12-14" into its parts. The range is zero if there is none.
func cutLines(cited string) (string, source.Range) {
	m := endsInLines.FindStringSubmatch(cited)
	if m == nil {
		return cited, source.Range{}
	}
	return strings.TrimSuffix(cited, m[0]), lineRange(m[1], m[2])
}

// lineRange reads the digits of a first and a last line, which may be missing.
func lineRange(first, last string) source.Range {
	start, _ := strconv.Atoi(first)
	end, _ := strconv.Atoi(last)
	return source.Range{Start: start, End: max(start, end)}
}
