package fakegitlab

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// A repository is the folder of a bare git repository.
type repository string

// Commits that a push leaves behind must stay, and be there to fetch by id.
const repositoryConfig = "[uploadpack]\nallowAnySHA1InWant = true\n[receive]\nautogc = false\n"

func newRepository(dir string) (repository, error) {
	r := repository(dir)
	if _, err := r.git("init", "-q", "--bare", "--template=", "-b", "main"); err != nil {
		return "", err
	}
	name := filepath.Join(dir, "config")
	config, err := os.ReadFile(name)
	if err != nil {
		return "", err
	}
	return r, os.WriteFile(name, append(config, repositoryConfig...), 0o644)
}

func (r repository) git(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command("git", append([]string{"--git-dir", string(r)}, args...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1"), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return string(out), nil
}

// tips returns the commit of each branch.
func (r repository) tips() (map[string]string, error) {
	out, err := r.git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
	tips := map[string]string{}
	for line := range strings.Lines(out) {
		branch, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		tips[branch] = commit
	}
	return tips, err
}

func (r repository) setRef(name, commit string) error {
	_, err := r.git("update-ref", name, commit)
	return err
}

func (r repository) mergeBase(a, b string) (string, error) {
	out, err := r.git("merge-base", a, b)
	return strings.TrimSpace(out), err
}

// A file is one that differs between two commits. One that was added or deleted has both paths.
type file struct{ oldPath, newPath string }

// files returns those that differ, each with its status in git's letters.
func (r repository) files(base, head string) (map[file]byte, error) {
	out, err := r.git("diff", "-M", "-z", "--name-status", base, head)
	files := map[file]byte{}
	for fields := strings.Split(out, "\x00"); len(fields) > 1; {
		status, paths := fields[0][0], 1
		if status == 'R' {
			paths = 2
		}
		files[file{fields[1], fields[paths]}] = status
		fields = fields[paths+1:]
	}
	return files, err
}

// A span is the lines from start up to, but without, end.
type span struct{ start, end int }

func (s span) has(line int) bool { return s.start <= line && line < s.end }

// A hunk is a run of changed lines, without context.
type hunk struct{ removed, added span }

// A diff is what became of one file.
type diff struct {
	hunks []hunk
	lines int // in the new file
}

var hunkHeader = regexp.MustCompile(`(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

// diff has no hunks if the file's text did not change, or its paths do not belong together.
func (r repository) diff(base, head string, f file) (diff, error) {
	files, err := r.files(base, head)
	status, changed := files[f]
	if err != nil || !changed {
		return diff{}, err
	}
	patch, err := r.git("--literal-pathspecs", "diff", "-M", "-U0", base, head, "--", f.oldPath, f.newPath)
	var d diff
	for _, m := range hunkHeader.FindAllStringSubmatch(patch, -1) {
		d.hunks = append(d.hunks, hunk{parseSpan(m[1], m[2]), parseSpan(m[3], m[4])})
	}
	if err != nil || status == 'D' {
		return d, err
	}
	text, err := r.git("cat-file", "blob", head+":"+f.newPath)
	for range strings.Lines(text) {
		d.lines++
	}
	return d, err
}

func parseSpan(start, count string) span {
	first, _ := strconv.Atoi(start)
	n, _ := strconv.Atoi(cmp.Or(count, "1"))
	if n == 0 {
		first++ // git names the line before an empty span
	}
	return span{first, first + n}
}

// oldLine returns where a line of the new file was, or 0 if the change wrote it.
func (d diff) oldLine(line int) int {
	shift := 0
	for _, h := range d.hunks {
		if h.added.has(line) {
			return 0
		}
		if line >= h.added.end {
			shift = h.removed.end - h.added.end
		}
	}
	return line + shift
}
