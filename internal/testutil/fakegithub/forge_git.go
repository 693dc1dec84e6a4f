package fakegithub

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var hunkHeader = regexp.MustCompile(`(?m)^@@ \S+ \+(\d+)(?:,(\d+))? @@`)

// tip returns the commit of a reference such as heads/main, or "".
func (f *Forge) tip(ref string) string { return f.git("show-ref", "--verify", "--hash", "refs/"+ref) }

func (f *Forge) head(p *pull) string { return f.tip("heads/" + p.branch) }

// misplaced returns the field for which GitHub would refuse a comment on a line of the new side, or "".
func (f *Forge) misplaced(p *pull, commit, path string, line int) string {
	if !slices.Contains(strings.Fields(f.git("rev-list", "refs/heads/main..refs/heads/"+p.branch)), commit) {
		return "end_commit_oid"
	}
	diff := func(args ...string) string {
		// Unlike diff, diff-tree ignores the user's settings.
		return f.git(append([]string{"--literal-pathspecs", "diff-tree", "-r", "-M", "--merge-base", "refs/heads/main", commit}, args...)...)
	}
	paths := []string{path}
	renames := strings.Split(diff("-z", "--name-status", "--diff-filter=R"), "\x00")
	for ; len(renames) >= 3; renames = renames[3:] {
		if renames[2] == path {
			paths = append(paths, renames[1])
		}
	}
	patch := diff(append([]string{"-U3", "--"}, paths...)...)
	if patch == "" {
		return "path"
	}
	for _, hunk := range hunkHeader.FindAllStringSubmatch(patch, -1) {
		first, _ := strconv.Atoi(hunk[1])
		count, _ := strconv.Atoi(cmp.Or(hunk[2], "1"))
		if first <= line && line < first+count {
			return ""
		}
	}
	return "line"
}
