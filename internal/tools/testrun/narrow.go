package testrun

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/base/redact"
	"github.com/bugbot/bugbot/internal/tools/goenv"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

// Narrow returns the commands that a change can affect; files are all those of the tree.
// A change to existing Go source alone is followed through Go's imports, and any other
// through the packages of a monorepo. In any doubt, and if nothing is left, all of cs is returned.
func Narrow(ctx context.Context, root string, cs []Command, changed, files []string, o Options) []Command {
	root = realPath(root)
	dirs := map[string]bool{}
	for _, file := range changed {
		path := filepath.Join(root, file)
		if _, err := os.Stat(paths.Through(root, o.Layers, path)); err != nil || !strings.HasSuffix(file, ".go") || goenv.Ignored(file) {
			return narrowPackages(ctx, root, cs, changed, files, o.Layers)
		}
		dirs[filepath.Dir(path)] = true
	}
	return narrowGo(ctx, root, cs, dirs)
}

// narrowGo limits each "go test ./..." to the packages whose tests import a changed folder,
// directly or not, and drops it when there are none. Other commands stay as they are.
func narrowGo(ctx context.Context, root string, cs []Command, dirs map[string]bool) []Command {
	var narrowed []Command
	affected := false
	for _, c := range cs {
		patterns, ok := affectedPackages(ctx, filepath.Join(root, c.Dir), c.Argv, dirs)
		if !ok {
			narrowed = append(narrowed, c)
		} else if len(patterns) > 0 {
			affected = true
			narrowed = append(narrowed, Command{Argv: slices.Concat(c.Argv[:len(c.Argv)-1], patterns), Dir: c.Dir})
		}
	}
	if !affected {
		return cs
	}
	return narrowed
}

// affectedPackages returns the patterns of the packages under dir whose tests depend on a changed folder.
func affectedPackages(ctx context.Context, dir string, argv []string, changed map[string]bool) ([]string, bool) {
	if !startsWith(argv, "go", "test") || argv[len(argv)-1] != "./..." {
		return nil, false
	}
	args := []string{"-deps", "-test"}
	for _, flag := range argv[2 : len(argv)-1] {
		name, _, _ := strings.Cut(strings.TrimLeft(flag, "-"), "=")
		switch {
		case !strings.HasPrefix(flag, "-") || name == "C":
			return nil, false
		case slices.Contains([]string{"tags", "race", "mod", "modfile", "overlay"}, name):
			args = append(args, flag)
		}
	}
	module := goenv.Open(ctx, dir, redact.Env(proc.Environ()))
	packages, err := module.List(ctx, listTimeout, "ImportPath,Name,Dir,Deps,DepOnly", append(args, "./...")...)
	if err != nil {
		return nil, false
	}
	touched := map[string]bool{}
	for _, pkg := range packages {
		touched[pkg.Get("ImportPath").Str] = changed[pkg.Get("Dir").Str]
	}
	var dirs []string
	for _, pkg := range packages {
		// The main package made for a package's tests depends on all that they import.
		if pkg.Get("DepOnly").Bool() || pkg.Get("Name").Str != "main" || !strings.HasSuffix(pkg.Get("ImportPath").Str, ".test") {
			continue
		}
		if changed[pkg.Get("Dir").Str] || slices.ContainsFunc(pkg.Get("Deps").Array(), func(dep gjson.Result) bool { return touched[dep.Str] }) {
			rel, err := filepath.Rel(dir, pkg.Get("Dir").Str)
			if err != nil {
				return nil, false
			}
			dirs = append(dirs, rel)
		}
	}
	return goenv.Patterns(dirs), true
}
