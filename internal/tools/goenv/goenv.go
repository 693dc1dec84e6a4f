// Package goenv sets up the environment in which the go command works on one module,
// whatever workspace happens to lie around it.
package goenv

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/mod/modfile"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

const (
	queryTimeout = 2 * time.Minute
	maxAnswer    = 256 << 20
)

// A Module is a folder, the environment for go commands in it, and the workspace that it is part of.
type Module struct {
	Dir string
	Env []string

	flags     string
	workFile  string // "" outside a workspace
	workspace []byte // workFile with its paths made absolute
}

// Open looks at the module that holds dir. A go.work that does not list the module is
// turned off, since the go command would otherwise refuse to load it. When the go
// command cannot answer, env stays as it is and the next command reports the cause.
func Open(ctx context.Context, dir string, env []string) Module {
	m := Module{Dir: dir, Env: slices.Clip(env)}
	settings, err := m.query(ctx, queryTimeout, "env", "-json", "GOFLAGS", "GOWORK", "GOMOD")
	if err != nil {
		return m
	}
	m.flags = gjson.Get(settings, "GOFLAGS").Str
	workFile := gjson.Get(settings, "GOWORK").Str
	if workFile == "" || workFile == "off" {
		return m
	}
	data, err := os.ReadFile(workFile)
	if err != nil {
		return m
	}
	workspace, err := modfile.ParseWork(workFile, data, nil)
	if err != nil {
		return m
	}
	m.workFile = workFile
	m.workspace = m.absoluteWorkspace(workspace)
	own, err := os.Stat(gjson.Get(settings, "GOMOD").Str)
	if err != nil || !own.Mode().IsRegular() {
		return m
	}
	for _, use := range workspace.Use {
		if listed, err := os.Stat(filepath.Join(m.fromWorkspace(use.Path), "go.mod")); err == nil && os.SameFile(own, listed) {
			return m
		}
	}
	m.workFile, m.Env = "", append(m.Env, "GOWORK=off")
	return m
}

// query runs a go command and returns what it printed. A failure's error is the command's own complaint.
func (m Module) query(ctx context.Context, timeout time.Duration, args ...string) (string, error) {
	out, err := proc.Capture(ctx, proc.Cmd{Argv: append([]string{"go"}, args...), Dir: m.Dir, Env: m.Env, Timeout: timeout}, maxAnswer)
	if err != nil {
		return "", err
	}
	if out.Exit != 0 {
		return "", fmt.Errorf("go %s: %s", args[0], strings.TrimSpace(string(out.Stderr)))
	}
	return string(out.Stdout), nil
}

// List runs go list with the given fields of its JSON form, and returns one object a package.
func (m Module) List(ctx context.Context, timeout time.Duration, fields string, args ...string) ([]gjson.Result, error) {
	out, err := m.query(ctx, timeout, append([]string{"list", "-json=" + fields}, args...)...)
	var packages []gjson.Result
	gjson.ForEachLine(out, func(pkg gjson.Result) bool {
		packages = append(packages, pkg)
		return true
	})
	return packages, err
}

// Mode returns the value for -mod under which the go command edits neither go.mod nor go.sum.
// Dir must be the module's top folder.
func (m Module) Mode() string {
	top := m.Dir
	if m.workFile != "" {
		top = filepath.Dir(m.workFile)
	}
	list, err := os.ReadFile(filepath.Join(top, "vendor", "modules.txt"))
	if err == nil && strings.HasPrefix(string(list), "## workspace") == (m.workFile != "") {
		return "vendor"
	}
	return "readonly"
}

// ReadOnly returns the module with an environment in which go commands write nothing into
// its tree. They add to go.work.sum whatever -mod says, so a workspace is mirrored in temp.
func (m Module) ReadOnly(temp string) (Module, error) {
	mode := m.Mode()
	m.Env = append(slices.Clip(m.Env), "GOFLAGS="+strings.TrimSpace(m.flags+" -mod="+mode))
	if m.workFile == "" || mode == "vendor" {
		return m, nil
	}
	sums, err := os.ReadFile(m.workFile + ".sum")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return m, err
	}
	mirror := filepath.Join(temp, "go.work")
	m.Env = append(m.Env, "GOWORK="+mirror)
	return m, errors.Join(os.WriteFile(mirror, m.workspace, 0o600), os.WriteFile(mirror+".sum", sums, 0o600))
}

// absoluteWorkspace returns a go.work that means the same wherever it is stored.
func (m Module) absoluteWorkspace(work *modfile.WorkFile) []byte {
	setPath := func(line *modfile.Line, path string) {
		line.Token[len(line.Token)-1] = modfile.AutoQuote(m.fromWorkspace(path))
	}
	for _, use := range work.Use {
		setPath(use.Syntax, use.Path)
	}
	for _, r := range work.Replace {
		if r.New.Version == "" {
			setPath(r.Syntax, r.New.Path)
		}
	}
	return modfile.Format(work.Syntax)
}

func (m Module) fromWorkspace(path string) string {
	return paths.From(filepath.Dir(m.workFile), path)
}

// Ignored reports whether the go command passes over a file, given by its slash-separated
// path inside a module, when it expands "./...".
func Ignored(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool {
		return name == "testdata" || name == "vendor" || strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".")
	})
}

// Patterns returns the arguments that name the given folders of a module, or the whole
// module when there are too many for a command line on every system.
func Patterns(dirs []string) []string {
	const maxLength = 24000
	var patterns []string
	for _, dir := range dirs {
		patterns = append(patterns, strings.TrimSuffix("./"+filepath.ToSlash(dir), "/."))
	}
	slices.Sort(patterns)
	patterns = slices.Compact(patterns)
	if len(strings.Join(patterns, " ")) > maxLength {
		return []string{"./..."}
	}
	return patterns
}
