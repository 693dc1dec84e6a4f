package discuss

import (
	"cmp"

	"github.com/bugbot/bugbot/internal/forge"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/state"
)

// places returns where a thread on f might go: on its first line, or else on the first of its lines that the change wrote.
func places(v *scope.View, f *state.Finding, head string) []forge.Place {
	target, changed := v.Change()[f.File]
	if !changed || target.Deleted || f.Line < 1 {
		return nil
	}
	at := forge.Place{Commit: head, Path: f.File, Line: f.Line, OldPath: cmp.Or(target.BasePath, f.File)}
	if v.HasLine(f.File, f.Line) {
		return []forge.Place{at}
	}
	first := at
	first.OldLine = f.Line
	hunks, _ := v.Tree.Diff(target.BaseVersion, f.File)
	for _, h := range hunks {
		if h.NewStart <= f.Line {
			first.OldLine += h.OldLines - h.NewLines
		} else if h.NewStart <= f.EndLine && h.NewLines > 0 {
			at.Line = h.NewStart
			return []forge.Place{first, at}
		}
	}
	return []forge.Place{first}
}
