//go:build unix

package proc

import (
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// watchdogScript reads lines that each list the live groups. Its input ends only
// when this program does; it then kills the groups of the last whole line.
const watchdogScript = `
trap '' HUP INT TERM
below() {
	for list in /proc/"$1"/task/*/children; do
		children=
		read -r children <"$list"
		for child in $children; do echo "$child"; below "$child"; done
	done
}
groups=
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group" $(below "$group"); done
`

// guard is the one watchdog of this process.
var guard watchdog

// A watchdog kills the groups that are still running when this program dies.
// Where there is no /bin/sh, children run without that protection.
type watchdog struct {
	mu     sync.Mutex
	pipe   io.WriteCloser // nil until the script runs
	groups []int
}

// prepare starts the script ahead of a child, so that the child is guarded without delay.
func (w *watchdog) prepare() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.pipe == nil {
		w.spawn()
	}
}

func (w *watchdog) add(group int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.groups = append(w.groups, group)
	if !w.tell() {
		w.spawn() // someone killed it
		w.tell()
	}
}

func (w *watchdog) remove(group int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if i := slices.Index(w.groups, group); i >= 0 {
		w.groups = slices.Delete(w.groups, i, i+1)
	}
	w.tell()
}

func (w *watchdog) tell() bool {
	if w.pipe == nil {
		return false
	}
	_, err := io.WriteString(w.pipe, strings.Trim(fmt.Sprint(w.groups), "[]")+"\n")
	return err == nil
}

func (w *watchdog) spawn() {
	cmd := exec.Command("/bin/sh", "-c", watchdogScript)
	cmd.Dir, cmd.Env = "/", []string{}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of a signal to this program's group
	pipe, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return
	}
	w.pipe = pipe
	go func() { _ = cmd.Wait() }()
}
