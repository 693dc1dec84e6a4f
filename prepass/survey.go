package prepass

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/bugbot/bugbot/internal/base/paths"
)

// Survey says which linters apply to the files and whether each is installed, without linting.
// Status is Ran for one that would run, or Missing with the way to install it in Detail.
//
// It is for bugbot's own use.
func Survey(o Options) []Outcome {
	root, _ := filepath.Abs(o.Root)
	var outcomes []Outcome
	for _, j := range jobs(root, o) {
		add := func(l *linter, standsInFor string) Status {
			outcome := l.outcome(j.project, j.files, standsInFor)
			if outcome.Status == Missing {
				outcome.Detail = l.install
			}
			outcomes = append(outcomes, outcome)
			return outcome.Status
		}
		for _, l := range j.chosen {
			if add(l, "") == Missing && j.standIn(l) != nil {
				add(j.standIn(l), l.name)
			}
		}
	}
	return outcomes
}

// Key returns a fingerprint of everything but the tree's content that decides what [Run] reports: the options,
// and the linters installed on the machine and under Root. Where the tree and the scratch folder lie is no part of it.
// It starts no process.
//
// It is for bugbot's own use.
func Key(o Options) string {
	root, _ := filepath.Abs(o.Root)
	h := sha256.New()
	fmt.Fprintf(h, "files %q\ntimeout %d\ncustom %q\ngofmt %s\n", slices.Sorted(slices.Values(o.Files)), o.Timeout, o.Custom, runtime.Version())
	all := slices.Clone(linters)
	for _, c := range o.Custom {
		all = append(all, c.linter(nil))
	}
	for _, l := range all {
		dirs := map[string]bool{}
		for _, file := range o.Files {
			if l.language.owns(file) {
				for _, dir := range paths.Upwards(path.Dir(file)) {
					dirs[dir] = true
				}
			}
		}
		if len(dirs) == 0 {
			continue
		}
		fmt.Fprintf(h, "linter %q on %t allowed %t\n", l.name, l.enabled(o.Linters, false), l.enabled(o.Linters, true))
		shared := l.sharedProgram()
		describe(h, shared, shared)
		for _, dir := range slices.Sorted(maps.Keys(dirs)) {
			describe(h, dir, l.ownProgram(filepath.Join(root, dir)))
		}
		for _, name := range l.language.settings {
			fmt.Fprintf(h, "%s %q\n", name, os.Getenv(name))
		}
	}
	return fmt.Sprintf("%.8x", h.Sum(nil))
}

func describe(w io.Writer, label, program string) {
	if info, err := os.Stat(program); err == nil {
		fmt.Fprintf(w, "program %q size %d time %d\n", label, info.Size(), info.ModTime().UnixNano())
	}
}
