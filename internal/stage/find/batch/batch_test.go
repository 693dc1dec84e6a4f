package batch_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/internal/agent/prompt"
	"github.com/bugbot/bugbot/internal/repo/tree"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage/find/batch"
	"github.com/bugbot/bugbot/internal/stage/find/coverage"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
	"github.com/bugbot/bugbot/state"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// rewrite replaces random stretches of a text. Each line that it makes has a text of its own.
func rewrite(r *rand.Rand, lines []string, tag string) []string {
	lines = slices.Clone(lines)
	for edit := range 1 + r.IntN(5) {
		at, most := r.IntN(len(lines)+1), []int{3, 30, 450}[r.IntN(3)]
		var fresh []string
		for i := range r.IntN(most) {
			shape := []string{"int %s() {", "\tcall(%s);", "\tcall(%s);", "} // %s", "\t%s" + strings.Repeat("x", r.IntN(400))}[r.IntN(5)]
			fresh = append(fresh, fmt.Sprintf(shape, fmt.Sprintf("%s_%d_%d_", tag, edit, i)))
		}
		lines = slices.Replace(lines, at, min(len(lines), at+r.IntN(most)), fresh...)
	}
	return append(lines, "// end of "+tag)
}

// Sessions are cut off at random and resumed with another part size, as when batch_lines is changed.
// An angle must count for a file only once its prompts have shown every line that needs a review.
func TestEveryLineReachesAPromptBeforeItsAngleCounts(t *testing.T) {
	testenv.OwnFolders(t.TempDir(), t.Setenv)
	dir := t.TempDir()
	repo := must(workspace.Open(t.Context(), dir, filepath.Join(dir, state.FileName)))
	defer repo.Close()
	look := func(lines []string) *tree.Tree {
		if err := os.WriteFile(filepath.Join(dir, "a.c"), []byte(strings.Join(lines, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		now := tree.New(repo, must(repo.Resolve(t.Context(), workspace.Request{})), nil)
		if err := repo.Keep(now.Version("a.c")); err != nil {
			t.Fatal(err)
		}
		return now
	}
	cover := &coverage.Coverage{Catalogue: must(angles.NewCatalogue())}
	angle := cover.Catalogue.All()[0]

	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		var old []string
		pending := coverage.Pending{Path: "a.c"}
		if seed%2 == 1 {
			old = rewrite(r, rewrite(r, nil, "first"), "old")
			pending.Base, pending.BasePath = look(old).Version("a.c"), "a.c"
		}
		lines := rewrite(r, old, "new")
		now := look(lines)
		pending.Version = now.Version("a.c")

		s, shown := state.New(), map[string]bool{}
		for attempt := 0; len(cover.Used(s, pending)) == 0; attempt++ {
			if attempt == 4 {
				t.Fatalf("seed %d: every part was seen, and the angle does not count", seed)
			}
			for _, part := range batch.Pack(now, []coverage.Pending{pending}, []int{1, 25, 100, 2000}[r.IntN(4)])[0].Parts {
				piece := part[0]
				if cover.Seen(s, pending, angle.Name, piece.Range) || attempt < 3 && r.IntN(3) == 0 {
					continue
				}
				text := must(prompt.Find{Angle: angle, Files: []prompt.File{must(piece.Show(now))}}.Text())
				for line := range strings.SplitSeq(text, "\n") {
					_, code, _ := strings.Cut(line, " | ")
					shown[line], shown[code] = true, true
				}
				cover.Credit(s, pending, angle.Name, piece.Range, piece.Total)
			}
		}
		for _, line := range lines {
			if !slices.Contains(old, line) && (!shown[line] || old != nil && !shown["+"+line]) {
				t.Fatalf("seed %d: no prompt had the new line %q", seed, line)
			}
		}
		for _, line := range old {
			if !slices.Contains(lines, line) && !shown["-"+line] {
				t.Fatalf("seed %d: no prompt had the removed line %q", seed, line)
			}
		}
	}
}
