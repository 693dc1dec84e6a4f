//go:build unix

package proc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

// TestMain lets this binary play a program that uses the package, to be killed by a test.
func TestMain(m *testing.M) {
	if script := os.Getenv("PROC_TEST_SCRIPT"); script != "" {
		_, _ = Run(context.Background(), sh("true"))
		_, _ = Run(context.Background(), sh(script))
		return
	}
	m.Run()
}

func sh(script string) Cmd { return Cmd{Argv: []string{"sh", "-c", script}, Timeout: time.Minute} }

// A lifeline is a named pipe that a script and all its descendants hold open,
// so that it ends exactly when the last of them has died.
type lifeline struct {
	script string
	opened chan *os.File
}

// newLifeline wraps a script, which writes to descriptor 3 once its descendants run.
func newLifeline(t *testing.T, script string) lifeline {
	path := filepath.Join(t.TempDir(), "lifeline")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	l := lifeline{"exec 3>" + Join([]string{path}) + "; " + script, make(chan *os.File, 1)}
	go func() {
		f, _ := os.Open(path)
		_, _ = f.Read(make([]byte, 1))
		l.opened <- f
	}()
	return l
}

func wantAllDead(t *testing.T, pipe *os.File) {
	t.Helper()
	defer pipe.Close()
	start := time.Now()
	if _, err := io.ReadAll(pipe); err != nil || time.Since(start) > 10*time.Second {
		t.Errorf("a descendant lived on for %s (%v)", time.Since(start), err)
	}
}

func families() map[string]string {
	scripts := map[string]string{
		"grandchild":   `(sleep 20 & wait) & echo >&3; wait`,
		"deaf to TERM": `trap '' TERM; sleep 20 & echo >&3; wait`,
	}
	if _, err := exec.LookPath("setsid"); err == nil && runtime.GOOS == "linux" {
		scripts["own session"] = `setsid sh -c 'sleep 20 & echo >&3; wait' & wait`
	}
	return scripts
}

func TestNothingOutlivesACancel(t *testing.T) {
	for name, script := range families() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLifeline(t, script)
			ctx, cancel := context.WithCancel(t.Context())
			var run errgroup.Group
			run.Go(func() error { _, err := Capture(ctx, sh(l.script), 100); return err })
			pipe := <-l.opened
			cancel()
			wantAllDead(t, pipe)
			if err := run.Wait(); !errors.Is(err, context.Canceled) {
				t.Errorf("err = %v", err)
			}
		})
	}
}

func TestNothingOutlivesThisProgram(t *testing.T) {
	for name, script := range families() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLifeline(t, "sleep 0.2; "+script)
			host := exec.CommandContext(t.Context(), os.Args[0])
			host.Env = append(os.Environ(), "PROC_TEST_SCRIPT="+l.script)
			host.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			if err := host.Start(); err != nil {
				t.Fatal(err)
			}
			pipe := <-l.opened
			if err := syscall.Kill(-host.Process.Pid, syscall.SIGKILL); err != nil {
				t.Error(err)
			}
			_ = host.Wait()
			wantAllDead(t, pipe)
		})
	}
}

func TestNothingOutlivesTheChild(t *testing.T) {
	l := newLifeline(t, `sleep 20 & echo >&3; echo done; exit 3`)
	start := time.Now()
	out, err := Capture(t.Context(), sh(l.script), 100)
	if err != nil || out.Exit != 3 || string(out.Stdout) != "done\n" || time.Since(start) > 10*time.Second {
		t.Errorf("got %+v, %v after %s", out, err, time.Since(start))
	}
	wantAllDead(t, <-l.opened)
}

func TestTimeoutLetsTheChildCleanUp(t *testing.T) {
	c := sh(`trap 'echo bye; exit 0' TERM; sleep 20 & wait`)
	c.Timeout = 500 * time.Millisecond
	out, err := Capture(t.Context(), c, 100)
	if !errors.Is(err, ErrTimeout) || out.Exit != -1 || string(out.Stdout) != "bye\n" {
		t.Errorf("got %+v, %v", out, err)
	}
}

func TestDaemonHoldingThePipesDoesNotHang(t *testing.T) {
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip("setsid is not installed")
	}
	// The daemon ends by SIGPIPE when Run lets go of the pipe.
	c := sh(`setsid sh -c 'touch up; for i in $(seq 400); do echo; sleep 0.05; done' & until [ -e up ]; do sleep 0.01; done`)
	c.Dir = t.TempDir()
	start := time.Now()
	if _, err := Capture(t.Context(), c, 1000); err != nil || time.Since(start) > 10*time.Second {
		t.Errorf("got %v after %s", err, time.Since(start))
	}
}

type slowWriter struct{ n int }

func (w *slowWriter) Write(p []byte) (int, error) {
	time.Sleep(linger + 100*time.Millisecond)
	w.n += len(p)
	return len(p), nil
}

func TestSlowWriterLosesNothing(t *testing.T) {
	t.Parallel()
	c, w := sh(`head -c 60000 /dev/zero`), &slowWriter{}
	c.Stdout = w
	if _, err := Run(t.Context(), c); err != nil || w.n != 60000 {
		t.Errorf("got %d bytes, %v", w.n, err)
	}
}

func TestStreamsAndStatus(t *testing.T) {
	input := strings.Repeat("x", 1<<20)
	for script, want := range map[string]struct {
		exit   int
		output string
	}{
		`cat`:                          {0, input},
		`exit 0`:                       {0, ""},
		`echo a; echo b >&2; echo c`:   {0, "a\nb\nc\n"},
		`kill -9 $$`:                   {137, ""},
		`echo "$GIT_DIR,$GIT_ASKPASS"`: {0, ",kept\n"},
	} {
		t.Setenv("GIT_DIR", "dropped")
		t.Setenv("GIT_ASKPASS", "kept")
		var output bytes.Buffer
		c := sh(script)
		c.Stdin, c.Stdout, c.Stderr = strings.NewReader(input), &output, &output
		if exit, err := Run(t.Context(), c); err != nil || exit != want.exit || output.String() != want.output {
			t.Errorf("%s: exit %d, error %v, output %.50q", script, exit, err, &output)
		}
	}
}

func TestCaptureLimits(t *testing.T) {
	if out, err := Capture(t.Context(), sh(`yes; sleep 20`), 10); !errors.Is(err, ErrTooLong) || len(out.Stdout) != 10 {
		t.Errorf("endless output: %q, %v", out.Stdout, err)
	}
	out, err := Capture(t.Context(), sh(`printf 12345; head -c 500000 /dev/zero >&2; printf end >&2`), 5)
	if err != nil || len(out.Stderr) != tailBytes || !bytes.HasSuffix(out.Stderr, []byte("end")) {
		t.Errorf("kept %d bytes of stderr, %v", len(out.Stderr), err)
	}
}

func TestCannotStart(t *testing.T) {
	if _, err := Capture(t.Context(), Cmd{Argv: []string{"no-such-program"}}, 1); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("err = %v", err)
	}
	if _, err := Run(t.Context(), Cmd{}); err == nil {
		t.Error("ran an empty command")
	}
}

// BenchmarkRun shows what the group and the watchdog add to os/exec.
func BenchmarkRun(b *testing.B) {
	for name, run := range map[string]func() error{
		"proc": func() error { _, err := Capture(b.Context(), Cmd{Argv: []string{"true"}}, 1); return err },
		"exec": func() error { _, err := exec.Command("true").Output(); return err },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
