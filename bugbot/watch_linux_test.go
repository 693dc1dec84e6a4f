package bugbot_test

import (
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
	"github.com/bugbot/bugbot/state"
)

// The test starts itself again in a user namespace, which has a limit of its own.
func TestWatchPollsPastTheLimitOnWatches(t *testing.T) {
	if os.Getenv("BUGBOT_TEST_IN_NAMESPACE") == "" {
		var out strings.Builder
		again := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		again.Env, again.Stdout, again.Stderr = append(os.Environ(), "BUGBOT_TEST_IN_NAMESPACE=1"), &out, &out
		again.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		if err := again.Start(); err != nil {
			t.Skipf("no user namespace: %v", err)
		}
		if err := again.Wait(); err != nil {
			t.Fatal(out.String())
		} else if strings.Contains(out.String(), "--- SKIP") {
			t.Skip(out.String())
		}
		return
	}
	if err := os.WriteFile("/proc/sys/user/max_inotify_watches", []byte("5"), 0o644); err != nil {
		t.Skipf("the limit cannot be set: %v", err)
	}
	d := newDesk(t)
	d.watch(bugbot.WatchOptions{})
	d.save("a/b/c/d/e.rb", "puts 1\n")
	d.cost(2)
	d.until("the note", func() bool { return len(d.notes) == 1 && strings.Contains(d.notes[0], "limit on watches") })
	d.save("a/b/c/d/e.rb", "puts 2\n")
	d.cost(2)
}

func processTime(t testing.TB) time.Duration {
	var total time.Duration
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var u syscall.Rusage
		if err := syscall.Getrusage(who, &u); err != nil {
			t.Fatal(err)
		}
		total += time.Duration(u.Utime.Nano() + u.Stime.Nano())
	}
	return total
}

func TestWatchIdleStartsNothingAndUsesNoCPU(t *testing.T) {
	d := newDesk(t)
	d.watch(bugbot.WatchOptions{})
	d.save("a.rb", watchCode+"puts 1\n")
	d.cost(2)
	before := processTime(t)
	time.Sleep(500 * time.Millisecond)
	if used := processTime(t) - before; used > 10*time.Millisecond {
		t.Errorf("it used %v", used)
	}
	d.cost(0)
}

// A footprint is what the process holds.
type footprint struct {
	heapMB, residentMB float64
	goroutines, files  int
}

func (d *desk) footprint() footprint {
	time.Sleep(2 * time.Second) // the last save is written out
	statm, err := os.ReadFile("/proc/self/statm")
	d.ok(err)
	pages, err := strconv.Atoi(strings.Fields(string(statm))[1])
	d.ok(err)
	files, err := os.ReadDir("/proc/self/fd")
	d.ok(err)
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return footprint{float64(m.HeapAlloc) / 1e6, float64(pages*os.Getpagesize()) / 1e6, runtime.NumGoroutine(), len(files)}
}

// BenchmarkWatchGoTree times a save until its finding is shown on the new line, in a repository
// made from Go's own source. Run it with -benchtime 1000x. Every tenth save is left time to be stored.
func BenchmarkWatchGoTree(b *testing.B) {
	const goal, most = 300 * time.Millisecond, 100
	d := newDesk(b, watchBug)
	d.review(state.NotClean)
	d.ok(os.CopyFS(d.dir, testenv.GoSource(b)))
	d.git("add -A", "commit -qm go")
	d.watch(bugbot.WatchOptions{QuietPeriod: time.Hour})
	saves := 0
	save := func() time.Duration {
		saves++
		began := time.Now()
		d.save("a.rb~", strings.Repeat("\n", saves%40)+watchCode+"puts "+strconv.Itoa(saves)+"\n")
		d.ok(os.Rename(d.path("a.rb~"), d.path("a.rb")))
		d.showsBugAt(saves%40 + 2)
		took := time.Since(began)
		if saves%10 == 0 {
			time.Sleep(250 * time.Millisecond)
		}
		return took
	}
	for range 50 {
		save()
	}
	first := d.footprint()
	var times []time.Duration
	for b.Loop() {
		times = append(times, save())
	}
	last := d.footprint()
	slices.Sort(times)
	b.Logf("%d files in scope; median %v, 99th percentile %v, worst %v\nbefore %+v\nafter  %+v",
		d.result.Gates.Files, times[len(times)/2], times[len(times)*99/100], times[len(times)-1], first, last)
	b.ReportMetric(float64(times[len(times)/2]), "ns/op")
	if times[len(times)*99/100] > goal {
		b.Errorf("the goal is %v", goal)
	}
	if last.residentMB > most || last.heapMB > first.heapMB+2 || last.goroutines > first.goroutines || last.files > first.files {
		b.Errorf("the process grew, or passed %d MB", most)
	}
}
