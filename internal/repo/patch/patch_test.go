package patch

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func text(s string) Content { return Content{true, []byte(s)} }

func holding(s string) func(string) (Content, error) {
	return func(string) (Content, error) { return text(s), nil }
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newStore returns the store of a new tree that holds what p expects.
func newStore(t *testing.T, p Patch) *Store {
	t.Helper()
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	s, err := Open(t.TempDir())
	check(t, errors.Join(err, p.Reverse().Write(s.root)))
	return s
}

func randomFile(r *rand.Rand, name string) File {
	pieces := []string{"a\n", "b\n", "c\n", "a\r\n", "\n", "\r\n", "x\ry\n", "-- a\n", "++ b\n", "\\ c\n", "é\n", "\xff\n", "end", bom}
	if r.IntN(10) == 0 {
		pieces = append(pieces, "\x00")
	}
	some := func(n int) (lines []string) {
		for range r.IntN(n) {
			lines = append(lines, pieces[r.IntN(len(pieces))])
		}
		return lines
	}
	old := some(1 + r.IntN(80))
	edited := slices.Clone(old)
	for range 1 + r.IntN(5) {
		at := r.IntN(len(edited) + 1)
		edited = slices.Replace(edited, at, min(len(edited), at+r.IntN(3)), some(4)...)
	}
	f := File{Path: name, Old: text(strings.Join(old, "")), New: text(strings.Join(edited, ""))}
	switch r.IntN(6) {
	case 0:
		f.Old, f.New = Content{}, f.Old
	case 1:
		f.New = Content{}
	}
	return f
}

func TestGitAppliesASavedDiffToTheSameBytes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	names := []string{"plain", "with space", "-dash", "naïve", "tab\there", "new\nline", `quo"te d`, `back\slash`, "dir b/file", "trailing "}
	var files Patch
	for i := range 600 {
		files = append(files, randomFile(r, fmt.Sprintf("%d/%s", i/len(names), names[i%len(names)])))
	}
	p := Patch{}.Then(files)
	s := newStore(t, p)
	name, err := s.Save(Fix{Code: p})
	check(t, err)
	git := exec.CommandContext(t.Context(), "git", "apply", "--whitespace=nowarn", s.DiffPath(name))
	git.Dir, git.Env = s.root, []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(s.root)}
	if out, err := git.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, f := range p {
		if got, err := s.Read(f.Path); err != nil || !got.Equal(f.New) {
			t.Fatalf("%q is %q (%v), want %q", f.Path, got.Data, err, f.New.Data)
		}
	}
}

func TestReverseRestoresTheTree(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	var p Patch
	for i := range 20 {
		p = p.Then(Patch{randomFile(r, fmt.Sprintf("%d/f", i))})
	}
	s := newStore(t, p)
	before := listing(t, s.root)
	check(t, errors.Join(s.Apply(p), s.Fits(p.Reverse()), s.Apply(p.Reverse())))
	if after := listing(t, s.root); after != before || len(p.Then(p.Reverse())) > 0 {
		t.Errorf("got\n%s\nwant\n%s", after, before)
	}
}

func TestRebaseUndoesAFixAndKeepsOtherEdits(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 1000 {
		end, start, finalEnd := []string{"\n", "\r\n"}[r.IntN(2)], []string{"", bom}[r.IntN(2)], r.IntN(2) == 0
		// Each block of lines is left alone, edited by the fix (1) or edited by the user (2).
		var base, fixed, both, user, clash []string
		for i := range 2 + r.IntN(8) {
			old := []string{fmt.Sprint("kept ", i), fmt.Sprint("old ", i)}
			edited := [][]string{old[:1], {old[0], fmt.Sprint("new ", i)}, {old[0], old[1], fmt.Sprint("more ", i)}}[r.IntN(3)]
			versions := [][4][]string{{old, old, old, old}, {edited, edited, old, {old[0], "clash", fmt.Sprint("on ", i)}}, {old, edited, edited, old}}[r.IntN(3)]
			if len(edited) != 2 || len(versions[3]) == 2 {
				versions[3] = versions[0]
			}
			gap := []string{fmt.Sprint("gap ", i)}
			base, fixed, both = slices.Concat(base, gap, old), slices.Concat(fixed, gap, versions[0]), slices.Concat(both, gap, versions[1])
			user, clash = slices.Concat(user, gap, versions[2]), slices.Concat(clash, gap, versions[3])
		}
		join := func(lines []string) string {
			if finalEnd {
				return start + strings.Join(lines, end) + end
			}
			return start + strings.Join(lines, end)
		}
		undo := Patch{{Path: "f", Old: text(join(base)), New: text(join(fixed))}}.Reverse()
		if got, err := undo.Rebase(holding(join(both))); err != nil || string(got[0].New.Data) != join(user) {
			t.Fatalf("undoing %q -> %q in %q gave %v, %v", join(base), join(fixed), join(both), got.Diff(), err)
		}
		_, err := undo.Rebase(holding(join(clash)))
		if _, refused := errors.AsType[*ConflictError](err); refused == slices.Equal(clash, fixed) {
			t.Fatalf("undoing %q -> %q in %q: %v", join(base), join(fixed), join(clash), err)
		}
	}
}

func TestRebaseRefuses(t *testing.T) {
	for name, c := range map[string][3]Content{
		"both insert at one place": {text("a\nb\n"), text("a\n1\nb\n"), text("a\n2\nb\n")},
		"both create the file":     {{}, text("a\n"), text("b\n")},
		"deleting an edited file":  {text("a\n"), {}, text("a\nb\n")},
		"editing a deleted file":   {text("a\n"), text("b\n"), {}},
		"a binary file":            {text("\x00\na\nb\n"), text("\x00\na\nc\n"), text("\x00\x00\na\nb\n")},
	} {
		_, err := Patch{{Path: "f", Old: c[0], New: c[1]}}.Rebase(func(string) (Content, error) { return c[2], nil })
		if _, ok := errors.AsType[*ConflictError](err); !ok {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestKeepEndings(t *testing.T) {
	for _, c := range [][3]string{
		{"a\r\nb\r\n", "a\nc\nb\n", "a\r\nc\r\nb\r\n"},
		{"a\nb\n", bom + "a\r\nc\r\n", "a\nc\n"},
		{"a\r\nb\nc\r\n", "a\nb\nx\nc\n", "a\r\nb\nx\r\nc\r\n"},
		{"a\r\nb", "a\nb\nc", "a\r\nb\r\nc"},
		{bom + "a", "b\r\nc\r\n", bom + "b\r\nc\r\n"},
		{"\x00\r\n", "\x00\n", "\x00\n"},
		{"", "a\r\nb\n", "a\r\nb\n"},
	} {
		if got := KeepEndings([]byte(c[0]), []byte(c[1])); string(got) != c[2] {
			t.Errorf("KeepEndings(%q, %q) = %q, want %q", c[0], c[1], got, c[2])
		}
	}
	r := rand.New(rand.NewPCG(7, 8))
	for range 2000 {
		f := randomFile(r, "f")
		old, edited := f.Old.Data, f.New.Data
		if binary(old) || binary(edited) || strings.Contains(string(old)+string(edited), bom+bom) {
			continue
		}
		if got := KeepEndings(old, edited); !slices.Equal(withLF(got), withLF(edited)) {
			t.Fatalf("KeepEndings(%q, %q) changed the text to %q", old, edited, got)
		}
		if got := KeepEndings(old, []byte(strings.Join(withLF(old), ""))); string(got) != string(old) {
			t.Fatalf("%q, saved with LF, came back as %q", old, got)
		}
	}
}

func TestLoadRefusesADamagedFix(t *testing.T) {
	s := newStore(t, nil)
	name, err := s.Save(Fix{Code: Patch{{Path: "f", New: text("\xff\r\n")}}})
	check(t, err)
	if fix, err := s.Load(name); err != nil || !fix.Code[0].New.Equal(text("\xff\r\n")) {
		t.Errorf("got %v, %v", fix, err)
	}
	check(t, os.Truncate(s.path(name, ".json"), 20))
	if _, err := s.Load(name); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}
}

// BenchmarkLargePatch changes every tenth of 50,000 lines. The goal is well under a second.
func BenchmarkLargePatch(b *testing.B) {
	var old, edited strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&old, "line %d\r\n", i)
		fmt.Fprintf(&edited, "line %d%s\n", i, strings.Repeat("!", i%10/9))
	}
	for b.Loop() {
		p := Patch{{Path: "f", Old: text(old.String()), New: Content{true, KeepEndings([]byte(old.String()), []byte(edited.String()))}}}
		_, err := p.Rebase(holding("first\r\n" + old.String()))
		check(b, err)
		if changed := strings.Count(p.Diff(), "\n-line"); changed != 5000 {
			b.Fatalf("the diff removes %d lines, want 5000", changed)
		}
	}
}
