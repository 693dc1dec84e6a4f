package scale

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
	"github.com/bugbot/bugbot/state"
)

// BenchmarkTree plans, reviews and then checks a whole repository, once.
func BenchmarkTree(b *testing.B) {
	bin, instant := build(b, "../../../cmd/bugbot"), build(b, "./testdata/instant")
	for _, size := range []struct {
		name  string
		share int
	}{{"tenth", 10}, {"whole", 1}} {
		b.Run(size.name, func(b *testing.B) {
			r := rig{bin: bin, dir: testenv.GoTree(b, size.share)}
			seen := filepath.Join(b.TempDir(), "seen")
			run := []string{"run", "--all", "--no-prepass", "--test", "none", "--max-sessions", "100000", "--agent", "cmd:" + instant + " " + seen}

			hashing := median(func() time.Duration {
				start := time.Now()
				if err := exec.Command("sh", "-c", `cd "$0" && git ls-files | git hash-object --stdin-paths >/dev/null`, r.dir).Run(); err != nil {
					b.Fatal(err)
				}
				return time.Since(start)
			})
			var dry cost
			planning := median(func() time.Duration {
				r.home = b.TempDir() // so that each is a first time
				dry = r.run(b, 0, append(run, "--dry-run", "--json")...)
				return dry.wall
			})
			b.ReportMetric(planning/hashing, "dry-run/git")
			b.ReportMetric(dry.megabytes, "dry-run-MB")

			whole := r.run(b, 0, run...)
			sessions := gjson.GetBytes(dry.stdout, "plan.find_sessions").Float()
			b.ReportMetric(sessions, "sessions")
			b.ReportMetric(whole.cpu.Seconds()*1000/sessions, "cpu-ms/session")
			b.ReportMetric(whole.megabytes, "run-MB")
			b.ReportMetric(shown(b, r.dir, seen, gjson.GetBytes(dry.stdout, "plan")), "%-of-lines-shown")

			if err := os.Remove(seen); err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(median(func() time.Duration { return r.run(b, 0, "check").wall }), "check-ms")
			b.ReportMetric(median(func() time.Duration { return r.run(b, 0, run...).wall }), "second-run-ms")
			if _, err := os.Stat(seen); err == nil {
				b.Error("a second run started a session")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// shown returns the percentage of the lines in scope that were in the prompts of all the required angles.
func shown(b *testing.B, dir, log string, plan gjson.Result) float64 {
	data, err := os.ReadFile(log)
	if err != nil {
		b.Fatal(err)
	}
	ranges := map[string]map[string][]source.Range{} // by path and angle
	for line := range strings.Lines(string(data)) {
		f := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 4)
		first, _ := strconv.Atoi(f[1])
		last, _ := strconv.Atoi(f[2])
		if ranges[f[3]] == nil {
			ranges[f[3]] = map[string][]source.Range{}
		}
		ranges[f[3]][f[0]] = append(ranges[f[3]][f[0]], source.Range{Start: first, End: last})
	}
	lines, inScope := 0, 0
	for _, file := range plan.Get("batches.#.files|@flatten").Array() {
		text, err := os.ReadFile(filepath.Join(dir, file.Str))
		if err != nil {
			b.Fatal(err)
		}
		least := len(source.Lines(text))
		if inScope += least; len(ranges[file.Str]) <= angles.Required {
			least = 0
		}
		for _, parts := range ranges[file.Str] {
			n := 0
			for _, r := range source.Merge(parts) {
				n += r.Len()
			}
			least = min(least, n)
		}
		lines += least
	}
	if lines != inScope || int64(inScope) != plan.Get("lines").Int() {
		b.Errorf("%d lines reached every angle, of %d in the batches and %d in scope", lines, inScope, plan.Get("lines").Int())
	}
	return 100 * float64(lines) / float64(inScope)
}

// BenchmarkState shows a state of 10,000 judged findings, each with the reports of two angles.
func BenchmarkState(b *testing.B) {
	r := rig{bin: build(b, "../../../cmd/bugbot"), dir: b.TempDir(), home: b.TempDir()}
	const files, each = 500, 20
	for n := range files {
		var text strings.Builder
		for i := range each {
			fmt.Fprintf(&text, "def f%d(x):\n    return x / %d - %d\n\n", i, n, i)
		}
		if err := os.WriteFile(filepath.Join(r.dir, fmt.Sprintf("m%d.py", n)), []byte(text.String()), 0o644); err != nil {
			b.Fatal(err)
		}
	}
	s, _ := crowded(b, r.dir, b.TempDir())
	if err := s.Save(filepath.Join(r.dir, state.FileName)); err != nil {
		b.Fatal(err)
	}
	var last cost
	b.ReportMetric(median(func() time.Duration { last = r.run(b, 0, "state"); return last.wall }), "state-ms")
	if !strings.Contains(string(last.stdout), "10,000 open findings") {
		b.Fatalf("bugbot state printed:\n%s", last.stdout)
	}
	info, _ := os.Stat(filepath.Join(r.dir, state.FileName))
	b.ReportMetric(float64(info.Size())/(1<<20), "file-MB")
	b.ReportMetric(0, "ns/op")
}
