package bugbot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/base/userdirs"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/stage/merge"
	"github.com/bugbot/bugbot/prepass"
	"github.com/bugbot/bugbot/state"
)

// lint runs the pre-pass on some files, unless it has run on this very code. It returns the compile errors.
func (r *run) lint(ctx context.Context, p *pass, files []string) (broken []prepass.Finding, err error) {
	o := p.lintOptions(files)
	key := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "tree %s\nbase %s\nlinters %s\nseverities %q\n",
		p.tree.ID, p.tracker.Base, prepass.Key(o), r.config.Severities)))
	var last state.Prepass
	if err := r.store.View(func(s *state.State) { last = s.Prepass }); err != nil {
		return nil, err
	}
	if r.NoPrepass || len(files) == 0 {
		skipped := state.Prepass{Extra: last.Extra}
		if r.NoPrepass {
			skipped.Notes = []string{"linters not run (--no-prepass)"}
		}
		return nil, r.store.Update(func(s *state.State) { s.Prepass = skipped })
	}
	if last.Key == key {
		return nil, nil
	}

	r.emit(Event{Kind: StageBegan, Stage: StagePrepass})
	place, err := r.onDisk(ctx, p)
	if err != nil || place.dir == "" {
		return nil, err
	}
	defer place.close()
	if o.Root = place.dir; p.view.Live { // a cache that two trees share mixes their paths up
		if o.Scratch, err = userdirs.Cache("linters", userdirs.Key(o.Root)); err != nil {
			return nil, err
		}
	}
	result, err := prepass.Run(ctx, o)
	if err != nil {
		return nil, err
	}

	record, ran := state.Prepass{Key: key, Extra: last.Extra}, []string{}
	for _, o := range result.Outcomes {
		note := o.Linter + " is not installed"
		switch o.Status {
		case prepass.Ran:
			ran = append(ran, o.Linter)
			continue
		case prepass.Failed:
			note, record.Key = o.Linter+" failed", ""
			r.notef("%s failed in %s: %s", o.Linter, cmp.Or(o.Dir, "."), o.Detail)
		}
		if i := slices.IndexFunc(result.Outcomes, func(s prepass.Outcome) bool {
			return s.StandsInFor == o.Linter && s.Status == prepass.Ran
		}); i >= 0 {
			note += ", so " + result.Outcomes[i].Linter + " stood in"
		}
		if !slices.Contains(record.Notes, note) {
			record.Notes = append(record.Notes, note)
		}
	}
	if len(result.Broken) > 0 {
		record.Key = ""
	}
	var changes []merge.Change
	err = r.store.Update(func(s *state.State) {
		s.Prepass = record
		changes = detach(p.intake().Lint(s, result, merge.LintRules{Severities: r.config.Severities, InScope: p.changedLine()}))
	})
	slices.Sort(ran)
	for _, name := range slices.Compact(ran) {
		r.notef("%s ran", name)
	}
	if len(result.Outcomes) == 0 {
		r.notef("no linter applies to these files")
	} else if len(ran) == 0 {
		r.notef("no linter ran: %s", strings.Join(record.Notes, "; "))
	}
	for _, c := range changes {
		r.finding(c)
	}
	return result.Broken, err
}

// files returns the paths under review that exist.
func (p *pass) files() []string {
	var files []string
	for _, t := range p.targets {
		if !t.Deleted {
			files = append(files, t.Path)
		}
	}
	return files
}

// changedLines returns the test of whether a line is part of the scope.
func (p *pass) changedLines() func(file string, line int) bool {
	change := p.change()
	return func(file string, line int) bool {
		base := change[file].BaseVersion
		if base == "" {
			return true
		}
		hunks, known := p.tree.Diff(base, file)
		return !known || slices.ContainsFunc(hunks, func(h source.Hunk) bool { return h.NewStart <= line && line < h.NewStart+h.NewLines })
	}
}

func doesNotCompile(broken []prepass.Finding) string {
	var b strings.Builder
	b.WriteString("the code does not compile")
	for _, e := range broken[:min(len(broken), 5)] {
		fmt.Fprintf(&b, "\n  %s:%d: %s", text.Line(e.File), e.Line, text.Line(e.Message))
	}
	return b.String() + "\nFix that first, or pass --no-prepass to review it as it is."
}
