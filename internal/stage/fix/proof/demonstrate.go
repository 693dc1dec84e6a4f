package proof

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/stage/scope/scratch"
	"github.com/bugbot/bugbot/internal/tools/testrun"
	"github.com/bugbot/bugbot/state"
)

// A Comparison is how a test did on the base of a change.
type Comparison struct {
	Result state.ProofResult
	Reason string // why it is ProofNone
}

// OpenAlone makes the place for tests that no fix will follow. The project's own suite is not run.
func (e *Env) OpenAlone(ctx context.Context) (err error) {
	e.alone = true
	e.place, err = scratch.Open(ctx, scratch.Config{Repo: e.Repo, Settings: e.Settings, Sandbox: e.Sandbox, PassEnv: e.PassEnv}, e.Snapshot)
	return err
}

// standIn runs a test's command without the test, in place of the suite: what fails there is not the test's doing.
func (e *Env) standIn(ctx context.Context, p Proof) (err error) {
	if err := e.place.Reset(ctx, nil); err != nil {
		return err
	}
	r, err := e.place.Run(ctx, command(p.Regression), true)
	if err != nil {
		return err
	}
	if r.Status == testrun.Failed && r.Runner == "" {
		return blocked("its command fails without the new test too")
	}
	e.baseline = []testrun.Result{r}
	e.rewritten, err = e.place.Changes()
	return err
}

// Compare runs a proof's test on this Env's snapshot, which is the base of the code that it fails on.
func (e *Env) Compare(ctx context.Context, p Proof) (Comparison, error) {
	e.running.Lock()
	defer e.running.Unlock()
	test, err := p.Patch.Rebase(e.Reader(nil))
	if err != nil {
		return Comparison{state.ProofNone, "it builds on tests that the base lacks"}, nil
	}
	run, _, err := e.mustFail(ctx, "base", test, p.Regression)
	if refusal, refused := errors.AsType[*Refusal](err); refused {
		return Comparison{state.ProofNone, "on the base, " + refusal.Reason}, nil
	}
	if run.Result != pass && run.Result != fail {
		return Comparison{state.ProofNone, "on the base, " + run.Result}, err
	}
	return Comparison{Result: state.ProofResult(run.Result)}, err
}

var (
	readsText  = regexp.MustCompile(`(?i)\b(open|read_?(file|text|lines|to_string|string|all\w+)\w*|include_str|file_get_contents|parse_?file|grep|cat|sed|awk|go:embed)\b`)
	readsCode  = regexp.MustCompile(`\binspect\.getsource`)
	dataFormat = []string{".json", ".yaml", ".yml", ".toml", ".ini", ".xml", ".csv", ".html", ".sql", ".txt", ".md"}
)

// readsSource reports whether a new test reads the buggy file as text. Data is read to be used, so that counts only for code.
func readsSource(test patch.Patch, argv []string, buggy string) bool {
	if slices.Contains(dataFormat, path.Ext(buggy)) {
		return false
	}
	added := []string{strings.Join(argv, " ")}
	for _, f := range test {
		lines := source.Lines(f.New.Data)
		for _, h := range source.Diff(source.Lines(f.Old.Data), lines) {
			added = append(added, lines[h.NewStart-1:][:h.NewLines]...)
		}
	}
	named := regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(path.Base(buggy)) + `($|[^\w.:-])`)
	return slices.ContainsFunc(added, func(line string) bool {
		return readsCode.MatchString(line) || readsText.MatchString(line) && named.MatchString(line)
	})
}
