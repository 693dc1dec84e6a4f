package workspace

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/repo/glob"
)

// toolCaches are written by test runs, whether or not a project ignores them.
var toolCaches = glob.Parse([]string{"__pycache__/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/"})

// scratch is the extra state of a scratch copy. It is nil in a copy for reading, and its methods accept that.
type scratch struct {
	draft bool      // it is for an agent, and so has no links and no secrets
	asked []string  // paths to link besides the dependency folders
	base  glob.List // the ignore rules that are in no .gitignore

	rules  *glob.Ignorer
	lacks  []string        // the user's ignored files and secrets that are not linked
	linked []string        // the folders and files that are the user's, not the copy's
	built  map[string]bool // ignored paths that Reset leaves
}

// Scratch writes s out so that it builds and its tests run. Beyond what Copy holds it has large files, agent
// settings and committed keys, and links to the user's ignored dependency folders and to the paths in link.
// What is written through those links lands in the user's tree.
func (r *Repo) Scratch(ctx context.Context, s *Snapshot, link []string) (*Copy, error) {
	sc := &scratch{base: plainIgnores, built: map[string]bool{}}
	for _, given := range link {
		name := path.Clean(filepath.ToSlash(given))
		switch f, isFile := s.File(name); {
		case !r.admits(name):
			return nil, fault.Causef("link: %q is not a path inside the project", given).Remedyf("Write it relative to %s.", r.Root)
		case s.holdsFolder(name) || isFile && !f.secret && !f.link():
			// The copy has it already, and a link would let a fix reach the original.
		case !paths.Exists(r.abs(name)):
			return nil, fault.Causef("link: %s does not exist", given).
				Remedyf("Create it, or take it out of link in %s.", configName)
		default:
			sc.asked = append(sc.asked, name)
		}
	}
	return r.newScratch(ctx, s, sc)
}

// Draft writes s out for an agent to edit. It holds what Copy does, so nothing written there can reach
// the user's tree, but as in a scratch copy, new files that the project ignores are no edits.
func (r *Repo) Draft(ctx context.Context, s *Snapshot) (*Copy, error) {
	return r.newScratch(ctx, s, &scratch{draft: true, base: plainIgnores})
}

func (r *Repo) newScratch(ctx context.Context, s *Snapshot, sc *scratch) (*Copy, error) {
	if r.Git {
		files, err := r.git.ExcludeFiles(ctx)
		if err != nil {
			return nil, err
		}
		sc.base = toolCaches
		for _, file := range files {
			sc.base = slices.Concat(sc.base, glob.Parse(readLines(file)))
		}
	}
	return r.newCopy(ctx, s, sc)
}

// plan takes up the ignore rules of s and returns the links to make, with their targets.
func (sc *scratch) plan(c *Copy, s *Snapshot) map[string]string {
	if sc == nil {
		return nil
	}
	sc.rules = glob.NewIgnorer(sc.base, s.linesOrNone)
	if sc.draft {
		return nil
	}
	names := slices.Clone(sc.asked)
	for name, reason := range s.omitted {
		if reason == Ignored && slices.Contains(dependencyFolders, path.Base(name)) && !s.holds(name) && paths.Exists(c.repo.abs(name)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	links := map[string]string{}
	sc.linked = nil
	for _, name := range names {
		if !paths.Under(name, sc.linked...) {
			sc.linked = append(sc.linked, name)
			if path.Base(name) != "node_modules" || !c.linkPackages(s, name, links) {
				links[name] = c.repo.abs(name)
			}
		}
	}
	sc.lacks = nil
	for name, reason := range s.omitted {
		if reason == Ignored && !paths.Under(name, sc.linked...) {
			sc.lacks = append(sc.lacks, name)
		}
	}
	for _, f := range s.Files {
		if f.secret && !f.inGit && !paths.Under(f.Path, sc.linked...) {
			sc.lacks = append(sc.lacks, f.Path)
		}
	}
	return links
}

// Lacks returns the user's files and folders that a scratch copy does not have.
func (c *Copy) Lacks() []string { return c.scratch.lacks }

// linkPackages links the entries of a node_modules folder one by one. That leads a workspace's own
// packages to the copy, not the original, and keeps the caches of test runners out of the user's tree.
func (c *Copy) linkPackages(s *Snapshot, dir string, links map[string]string) bool {
	entries, _ := os.ReadDir(c.repo.abs(dir))
	for _, entry := range entries {
		name := dir + "/" + entry.Name()
		switch {
		case entry.Name() == ".cache" || strings.HasPrefix(entry.Name(), ".vite"):
		case entry.IsDir() && (entry.Name()[0] == '@' || entry.Name() == ".bin") && c.linkPackages(s, name, links):
		default:
			links[name] = c.repo.abs(name)
			if entry.Type().IsDir() || entry.Type().IsRegular() {
				continue
			}
			if target, ok := c.repo.relative(links[name]); ok && (target == "." || s.holds(target)) {
				links[name] = c.abs(target)
			}
		}
	}
	return len(entries) > 0
}

// hides reports whether an edit is to a linked dependency or adds an ignored file.
func (sc *scratch) hides(e Edit) bool {
	return sc != nil && (paths.Under(e.Path, sc.linked...) || e.Added && sc.rules.Ignored(e.Path, e.Mode.IsDir()))
}

func (sc *scratch) keeps(name string) bool { return sc != nil && sc.built[name] }

// KeepBuilt makes the ignored files that a scratch copy has now, such as what set-up commands
// have generated, outlast Reset. Python's caches do not, as they can hide a quick edit.
func (c *Copy) KeepBuilt() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.look(); err != nil {
		return err
	}
	for name, e := range c.edits {
		if e.Added && c.scratch.hides(e) && !toolCaches.Match(name+"/") {
			for ; name != "." && c.folders[name] == 0; name = path.Dir(name) {
				c.scratch.built[name] = true
			}
		}
	}
	return nil
}
