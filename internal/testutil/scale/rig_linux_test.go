package scale

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// A rig runs the built program in one repository.
type rig struct {
	bin, dir, home string
}

func build(b *testing.B, pkg string) string {
	bin := filepath.Join(b.TempDir(), filepath.Base(pkg))
	if out, err := exec.Command("go", "build", "-o", bin, pkg).CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return bin
}

// A cost is what one command took.
type cost struct {
	wall, cpu time.Duration // cpu is the program's own, without that of its children
	megabytes float64       // peak resident size
	stdout    []byte
}

func (r rig) run(b *testing.B, wantExit int, args ...string) cost {
	b.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(r.bin, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.dir, &stdout, &stderr
	cmd.Env = append(os.Environ(), "XDG_CACHE_HOME="+r.home, "XDG_STATE_HOME="+r.home, "XDG_CONFIG_HOME="+r.home)
	start := time.Now()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	// Until it is reaped, /proc tells the time of a process apart from that of its children.
	for unix.Waitid(unix.P_PID, cmd.Process.Pid, nil, unix.WEXITED|unix.WNOWAIT, nil) == unix.EINTR {
		continue
	}
	c := cost{wall: time.Since(start)}
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", cmd.Process.Pid))
	if err != nil {
		b.Fatal(err)
	}
	const tick = 10 * time.Millisecond
	for _, field := range strings.Fields(string(stat[bytes.LastIndexByte(stat, ')'):]))[12:14] {
		ticks, _ := strconv.Atoi(field)
		c.cpu += time.Duration(ticks) * tick
	}
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != wantExit {
		b.Fatalf("bugbot %v: %v\n%s", args, cmd.ProcessState, stderr.Bytes()[max(0, stderr.Len()-2000):])
	}
	c.megabytes, c.stdout = float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, stdout.Bytes()
	return c
}

// median returns the middle one of five timings, in milliseconds.
func median(measure func() time.Duration) float64 {
	times := make([]time.Duration, 5)
	for i := range times {
		times[i] = measure()
	}
	slices.Sort(times)
	return float64(times[len(times)/2].Microseconds()) / 1000
}
