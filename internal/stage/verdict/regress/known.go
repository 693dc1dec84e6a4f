package regress

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/stage/scope/scratch"
	"github.com/bugbot/bugbot/state"
)

// Listed returns those of some failed tests that known_failing covers. An entry is a test's whole name, or the
// end of it after a dot or a colon. It covers the subtests, and the parent if no other subtest of that has failed.
func (s Suite) Listed(failed []string) []string {
	if len(s.KnownFailing) == 0 {
		return nil
	}
	entries := make([]string, len(s.KnownFailing))
	for i, entry := range s.KnownFailing {
		entries[i] = strings.ReplaceAll(regexp.QuoteMeta(entry), `\*`, ".*")
	}
	listed := regexp.MustCompile(`(^|[.:])(` + strings.Join(entries, "|") + `)$`)
	named := slices.DeleteFunc(slices.Clone(failed), func(name string) bool { return !listed.MatchString(name) })
	var covered func(name string) bool
	covered = func(name string) bool {
		below := slices.DeleteFunc(slices.Clone(failed), func(other string) bool { return !strings.HasPrefix(other, name+"/") })
		return paths.Under(name, named...) || len(below) > 0 && !slices.ContainsFunc(below, func(other string) bool { return !covered(other) })
	}
	return slices.DeleteFunc(slices.Clone(failed), func(name string) bool { return !covered(name) })
}

// excuse sorts the failures of a run. For a change, the suite is run on its base too, and only what fails there can be known to fail.
func (s Suite) excuse(ctx context.Context, t *tally, required []state.Regression) error {
	excusable := t.Failed
	if s.Base != nil {
		onBase, err := s.failingOnBase(ctx, t)
		if err != nil {
			return err
		}
		excusable = slices.DeleteFunc(slices.Clone(t.Failed), func(name string) bool { return !slices.Contains(onBase, name) })
		t.Base, t.FailOnBase = s.Base.ID, excusable
	}
	t.Known = slices.DeleteFunc(s.Listed(t.Failed), func(name string) bool {
		return !slices.Contains(excusable, name) || slices.Contains(t.unnamed, name) ||
			slices.ContainsFunc(required, func(r state.Regression) bool { return slices.Contains(r.Names, name) })
	})
	known := func(name string) bool { return slices.Contains(t.Known, name) }
	t.Failed, t.FailOnBase = slices.DeleteFunc(slices.Clone(t.Failed), known), slices.DeleteFunc(slices.Clone(t.FailOnBase), known)
	return nil
}

// failingOnBase returns nothing if the base cannot be built, or if only a command failed and not a test, which tells too little.
func (s Suite) failingOnBase(ctx context.Context, head *tally) ([]string, error) {
	if len(head.Failed) == len(head.unnamed) || head.place.Sandbox.Refuses() {
		return nil, nil
	}
	place, err := scratch.Open(ctx, head.place.Config, s.Base)
	if err != nil {
		return nil, ctx.Err()
	}
	defer place.Close()
	base := &tally{place: place}
	var failed []string
	for _, c := range head.commands {
		r, err := place.Run(ctx, c, false)
		if err != nil {
			return nil, err
		}
		failed = append(failed, base.failures(c, r)...)
	}
	return slices.DeleteFunc(failed, func(name string) bool { return slices.Contains(base.unnamed, name) }), nil
}
