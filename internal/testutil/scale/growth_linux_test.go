package scale

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bugbot/bugbot/state"
)

// A code is some files of Python functions, each with one line that returns.
type code struct {
	files, each int
	alike       bool // all functions have the same body
	inClass     bool
}

func (c code) write(b *testing.B, dir string, edit func([]string) string) {
	for n := range c.files {
		functions := make([]string, c.each)
		for i := range functions {
			value := n*c.each + i
			if c.alike {
				value = 0
			}
			functions[i] = fmt.Sprintf("def f%d(x):\n    if x > %d:\n        return total / load(x, %[2]d)\n\n", i, value)
		}
		text := edit(functions)
		if c.inClass {
			text = "class C:\n  " + strings.ReplaceAll(text, "\n", "\n  ")
		}
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("m%d.py", n)), []byte(text), 0o644); err != nil {
			b.Fatal(err)
		}
	}
}

func (c code) commit(b *testing.B, bin string) rig {
	r := rig{bin: bin, dir: b.TempDir(), home: b.TempDir()}
	c.write(b, r.dir, replacing())
	const script = `cd "$0" && git init -qb main && git add -A && git -c user.name=t -c user.email=t@example.com commit -qm first`
	if out, err := exec.Command("sh", "-c", script, r.dir).CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return r
}

func replacing(pairs ...string) func([]string) string {
	return func(functions []string) string {
		return strings.NewReplacer(pairs...).Replace(strings.Join(functions, ""))
	}
}

func reversed(functions []string) string {
	slices.Reverse(functions)
	return strings.Join(functions, "")
}

var (
	reindented = replacing("    ", "\t")
	edited     = replacing("total", "sum")
	rewritten  = replacing("total", "sum", "def f", "def g")
)

// growth reports the CPU time of some work at ten times its size, and how many times longer that took.
func growth(b *testing.B, prepare func(scale int) func() cost) {
	ms := func(scale int) float64 {
		work := prepare(scale)
		return median(func() time.Duration { return work().cpu })
	}
	small, large := ms(1), ms(10)
	b.ReportMetric(large, "cpu-ms")
	b.ReportMetric(large/small, "times")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkReformat plans the review of one file of 12,000 lines, and of 120,000, that has changed throughout.
func BenchmarkReformat(b *testing.B) {
	bin := build(b, "../../../cmd/bugbot")
	for _, c := range []struct {
		name string
		code code
		edit func([]string) string
	}{
		{"reindented", code{}, reindented},
		{"class", code{inClass: true}, reindented},
		{"reversed", code{}, reversed},
		{"alike", code{alike: true}, reversed},
	} {
		b.Run(c.name, func(b *testing.B) {
			growth(b, func(scale int) func() cost {
				c.code.files, c.code.each = 1, 3000*scale
				r := c.code.commit(b, bin)
				c.code.write(b, r.dir, c.edit)
				return func() cost { return r.run(b, 0, "run", "--dry-run", "--agent", "cmd:true") }
			})
		})
	}
}

// BenchmarkFindings checks 500 findings, and 5,000, after an edit to the code of them all.
func BenchmarkFindings(b *testing.B) {
	bin := build(b, "../../../cmd/bugbot")
	for _, c := range []struct {
		name   string
		spread bool // over files of 25, and not in one
		alike  bool
		call   state.Call // if not "", the last decision on each
		edit   func([]string) string
	}{
		{"edited", false, false, "", edited},
		{"edited-files", true, false, "", edited},
		{"rewritten", false, false, "", rewritten},
		{"rewritten-files", true, false, "", rewritten},
		{"reindented", false, false, "", reindented},
		{"reversed", false, false, "", reversed},
		{"alike", false, true, "", rewritten},
		{"alike-files", true, true, "", rewritten},
		{"dismissed", false, false, state.CallDismissed, rewritten},
		{"resolved", false, false, state.CallGone, rewritten},
	} {
		b.Run(c.name, func(b *testing.B) {
			growth(b, func(scale int) func() cost {
				text := code{files: 1, each: 500 * scale, alike: c.alike}
				if c.spread {
					text.files, text.each = 20*scale, 25
				}
				r := text.commit(b, bin)
				s, k := crowded(b, r.dir, r.home)
				for _, f := range s.Findings {
					if c.call != "" {
						k.Decide(f, state.Decision{By: state.ByPerson, Call: c.call})
					}
				}
				if err := s.Save(filepath.Join(r.dir, state.FileName)); err != nil {
					b.Fatal(err)
				}
				text.write(b, r.dir, c.edit)
				exit := 1
				if c.call == state.CallGone {
					exit = 3 // they wait for a judge
				}
				return func() cost { return r.run(b, exit, "check") }
			})
		})
	}
}
