//go:build unix

package proc

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A group is a child and all that it started.
type group struct {
	leader int
	strays []*os.Process // descendants, noted while they could still be traced
}

// prepare does what must not be done on a confined thread.
func prepare() { guard.prepare() }

// start gives the child a session as well as a group. Having no terminal, a program
// that asks for a password fails at once, where a background group would be suspended.
func start(cmd *exec.Cmd) (*group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	guard.add(cmd.Process.Pid)
	return &group{leader: cmd.Process.Pid}, nil
}

// terminate asks the group to stop.
func (g *group) terminate() {
	g.trace(g.leader)
	_ = syscall.Kill(-g.leader, syscall.SIGTERM)
}

// kill ends the group and waits for it to go. The wait is short because without /proc
// a zombie counts as a member, and in some containers nothing collects orphans.
func (g *group) kill() {
	if len(g.strays) > 0 {
		g.trace(g.leader) // those started since terminate
	}
	for _, p := range g.strays {
		_ = p.Kill()
		_ = p.Release()
	}
	deadline := time.Now().Add(100 * time.Millisecond)
	for syscall.Kill(-g.leader, syscall.SIGKILL) == nil && time.Now().Before(deadline) && !g.onlyZombies() {
		time.Sleep(time.Millisecond)
	}
	guard.remove(g.leader)
}

// onlyZombies reports whether /proc lists members of the group, and all of them have ended.
func (g *group) onlyZombies() (found bool) {
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range stats {
		data, _ := os.ReadFile(file)
		// After the name come the state, the parent and the group.
		if fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:])); len(fields) > 2 && fields[2] == strconv.Itoa(g.leader) {
			if found = fields[0] == "Z"; !found {
				break
			}
		}
	}
	return found
}

// trace notes the descendants of pid, on systems whose /proc lists them.
func (g *group) trace(pid int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		data, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(data)) {
			child, err := strconv.Atoi(field)
			if err != nil || child <= 1 {
				continue
			}
			if p, err := os.FindProcess(child); err == nil {
				g.strays = append(g.strays, p)
				g.trace(child)
			}
		}
	}
}

func status(state *os.ProcessState) int {
	if s, ok := state.Sys().(syscall.WaitStatus); ok && s.Signaled() {
		return 128 + int(s.Signal())
	}
	return state.ExitCode()
}
