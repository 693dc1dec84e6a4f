package prepass

import (
	"cmp"
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/tools/goenv"
)

var golang = language{
	owns:      extensions(".go"),
	manifests: []string{"go.mod"},
	ignored:   ignoredByGo,
	settings:  []string{"GOFLAGS", "GOOS", "GOARCH", "GOWORK", "GOTOOLCHAIN", "CGO_ENABLED"},
	prepare:   prepareGo,
}

// ignoredByGo passes over what "./..." would, and over whole modules that are samples or copies.
func ignoredByGo(project, file string) bool {
	folders := strings.Split(project, "/")
	return goenv.Ignored(file) || slices.Contains(folders, "testdata") || slices.Contains(folders, "vendor")
}

// prepareGo compiles the packages in scope, which the linters would do anyway, and leaves
// them those that build: a single one that does not would hide the findings of all the others.
func prepareGo(ctx context.Context, p *project) obstacle {
	p.golangci = p.readGolangciConfig()
	packages, err := p.listGo(ctx)
	if err != nil {
		unfit := obstacle{files: p.files, detail: p.explain(err).Error()}
		p.files = nil
		return unfit
	}

	var unfit obstacle
	faults := map[string]string{} // by folder; "" for one that builds
	built := map[string]bool{}
	for _, pkg := range packages {
		unfit.broken = append(unfit.broken, p.compileErrors(pkg)...)
		if dir := pkg.Get("Dir").Str; dir != "" && !pkg.Get("DepOnly").Bool() {
			dir = p.relative(dir)
			for _, name := range slices.Concat(pkg.Get("GoFiles").Array(), pkg.Get("CgoFiles").Array()) {
				built[path.Join(dir, name.Str)] = true
			}
			faults[dir] = cmp.Or(faults[dir], pkg.Get("Error.Err").Str, pkg.Get("DepsErrors.0.Err").Str)
		}
	}

	files, named := p.files, !slices.Contains(p.goPatterns(), "./...")
	p.files = nil
	for _, file := range files {
		switch fault, listed := faults[path.Dir(file)]; {
		case listed && fault == "" && built[file]:
			p.files = append(p.files, file)
		case listed && fault == "", strings.HasPrefix(fault, "build constraints exclude"), !listed && !named:
			unfit.leftOut = append(unfit.leftOut, file)
		default:
			unfit.files = append(unfit.files, file)
			unfit.detail = cmp.Or(unfit.detail, strings.TrimPrefix(fault, "# "), "go cannot load the folder "+path.Dir(file))
		}
	}
	if len(unfit.broken) > 0 {
		unfit.detail = doesNotCompile
	}
	p.targets = p.goPatterns()
	return unfit
}

// listGo sets the project's environment and returns its packages in scope, their tests and all they import, compiled.
func (p *project) listGo(ctx context.Context) ([]gjson.Result, error) {
	module, err := goenv.Open(ctx, p.path(), p.env).ReadOnly(p.temp)
	if err != nil {
		return nil, err
	}
	p.env, p.modMode = module.Env, module.Mode()
	const fields = "Dir,DepOnly,Error,DepsErrors,GoFiles,CgoFiles,IgnoredGoFiles,InvalidGoFiles,Module"
	return module.List(ctx, p.timeout, fields, slices.Concat([]string{"-e", "-export", "-test", "-deps"}, p.golangci.tagFlags(), p.goPatterns())...)
}

func (p *project) goPatterns() []string {
	var dirs []string
	for _, file := range p.files {
		dirs = append(dirs, path.Dir(strings.TrimPrefix(file, p.dir+"/")))
	}
	return goenv.Patterns(dirs)
}

var (
	goPosition = regexp.MustCompile(`^(.+?\.go):(\d+)(?::(\d+))?(?:: (.*))?$`)
	// sourceFault matches what the go command finds wrong with the code itself before it compiles anything.
	sourceFault = regexp.MustCompile(`^(?:import cycle not allowed|found packages |use of internal package )`)
	undefined   = regexp.MustCompile(`(?:^undefined:|has no field or method|missing method) (\w+)`)
)

// parsePosition reads "file.go:line:column: message", of which the last two may be absent.
func parsePosition(text string) (Finding, bool) {
	m := goPosition.FindStringSubmatch(text)
	if m == nil {
		return Finding{}, false
	}
	line, _ := strconv.Atoi(m[2])
	column, _ := strconv.Atoi(m[3])
	return Finding{File: m[1], Line: max(line, 1), Column: column, Message: m[4]}, true
}

// compileErrors returns the faults of a package's own code. Whatever may be this machine's fault is left out.
func (p *project) compileErrors(pkg gjson.Result) []Finding {
	problem, dir := pkg.Get("Error.Err").Str, pkg.Get("Dir").Str
	if problem == "" || dir == "" || p.relative(dir) == "" || pkg.Get("Module.Version").Exists() && !pkg.Get("Module.Replace").Exists() {
		return nil
	}
	var found []Finding
	for line := range strings.Lines(problem) {
		if f, ok := parsePosition(strings.TrimRight(line, "\r\n")); ok && !strings.HasPrefix(line, "\t") {
			found = append(found, f)
		}
	}
	switch {
	case strings.HasPrefix(problem, "# "):
		if pkg.Get("CgoFiles").Exists() && needsC(problem) || definedElsewhere(pkg, found) {
			return nil
		}
	case sourceFault.MatchString(problem), pkg.Get("InvalidGoFiles").Exists() && pkg.Get("Error.Pos").Str != "":
		f, ok := parsePosition(pkg.Get("Error.Pos").Str)
		if !ok {
			f = Finding{File: filepath.Join(dir, cmp.Or(pkg.Get("InvalidGoFiles.0").Str, pkg.Get("GoFiles.0").Str)), Line: 1}
		}
		f.Message = problem
		found = []Finding{f}
	case !pkg.Get("InvalidGoFiles").Exists():
		return nil
	}
	for i, f := range found {
		f.Linter, f.Rule, f.File, f.Message = "go", "compile", p.relative(f.File), p.scrub(f.Message)
		found[i] = f
	}
	return slices.DeleteFunc(found, func(f Finding) bool { return f.File == "" })
}

// needsC reports whether cgo failed for want of a header or library.
func needsC(problem string) bool {
	return strings.Contains(problem, "fatal error:") || strings.Contains(problem, "pkg-config") || strings.Contains(problem, "C.")
}

// definedElsewhere reports whether a name that the compiler misses is declared in a file that
// build constraints leave out here: such a package is meant for another system or set of tags.
func definedElsewhere(pkg gjson.Result, errs []Finding) bool {
	declared := map[string]bool{}
	for _, name := range pkg.Get("IgnoredGoFiles").Array() {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(pkg.Get("Dir").Str, name.Str), nil, parser.SkipObjectResolution)
		if err != nil {
			continue
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				declared[node.Name.Name] = true
				return false
			case *ast.TypeSpec:
				declared[node.Name.Name] = true
			case *ast.ValueSpec:
				for _, name := range node.Names {
					declared[name.Name] = true
				}
			}
			return true
		})
	}
	return slices.ContainsFunc(errs, func(e Finding) bool {
		m := undefined.FindStringSubmatch(e.Message)
		return m != nil && declared[m[1]]
	})
}
