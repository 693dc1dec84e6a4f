package bugbot

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
	"github.com/bugbot/bugbot/state"
)

// A pacedAgent takes this long to find nothing.
type pacedAgent time.Duration

func (pacedAgent) Info() agent.Info { return agent.Info{Name: "paced"} }

func (a pacedAgent) Run(ctx context.Context, _ agent.Session) (agent.Reply, error) {
	select {
	case <-time.After(time.Duration(a)):
		return agent.Reply{Text: `{"findings": []}`}, nil
	case <-ctx.Done():
		return agent.Reply{}, ctx.Err()
	}
}

// BenchmarkJobs times a whole run, from no state to ALL_CLEAN, against the ideal:
// the sweeps and then the other angles, each with every job busy.
func BenchmarkJobs(b *testing.B) {
	const session, sweeps, goal = time.Second, 3, 1.10
	for _, jobs := range []int{1, 4, 16} {
		b.Run(fmt.Sprint(jobs), func(b *testing.B) {
			var ideal time.Duration
			sessions := 0
			for b.Loop() {
				b.StopTimer()
				dir := threeBatchTree(b)
				b.StartTimer()
				r, err := Run(b.Context(), Options{Dir: dir, Agents: []agent.Agent{pacedAgent(session)}, Jobs: jobs, Test: []string{NoTests}})
				if err != nil || r.Verdict != state.AllClean {
					b.Fatalf("got %+v, %v", r, err)
				}
				sessions = r.Spend.Sessions
				ideal += session * time.Duration((sweeps+jobs-1)/jobs+(sessions-sweeps+jobs-1)/jobs)
			}
			ratio := float64(b.Elapsed()) / float64(ideal)
			b.ReportMetric(ratio, "wall/ideal")
			b.ReportMetric(float64(sessions), "sessions")
			if ratio > goal {
				b.Errorf("took %v, which is %.2f times the ideal %v; the goal is %.2f", b.Elapsed(), ratio, ideal, goal)
			}
		})
	}
}

// threeBatchTree writes 30 files of 180 lines, in a language that has no linter.
func threeBatchTree(b *testing.B) string {
	testenv.OwnFolders(b.TempDir(), b.Setenv)
	dir := b.TempDir()
	for file := range 30 {
		var text strings.Builder
		for function := range 60 {
			fmt.Fprintf(&text, "def f%d_%d(x):\n    y = x * %[2]d\n    return y + %[1]d\n", file, function)
		}
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("m%02d.py", file)), []byte(text.String()), 0o644); err != nil {
			b.Fatal(err)
		}
	}
	return dir
}
