package main

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	scriptCommands["await-pid"] = cmdAwaitPid
	scriptCommands["await-death"] = cmdAwaitDeath
}

func pollUntil(ts *testscript.TestScript, what string, done func() bool) {
	for limit := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(limit) {
			ts.Fatalf("gave up waiting for %s", what)
		}
	}
}

// await-pid FILE waits until a process has written its id to a file, and sets $PID to it.
func cmdAwaitPid(ts *testscript.TestScript, _ bool, args []string) {
	pollUntil(ts, args[0], func() bool {
		data, _ := os.ReadFile(ts.MkAbs(args[0]))
		pid, whole := strings.CutSuffix(string(data), "\n")
		ts.Setenv("PID", pid)
		return whole
	})
}

// await-death PID waits until a process has ended.
func cmdAwaitDeath(ts *testscript.TestScript, _ bool, args []string) {
	pid, err := strconv.Atoi(args[0])
	ts.Check(err)
	pollUntil(ts, "the end of process "+args[0], func() bool {
		stat, _ := os.ReadFile("/proc/" + args[0] + "/stat")
		p, err := os.FindProcess(pid)
		return err != nil || p.Signal(syscall.Signal(0)) != nil || strings.Contains(string(stat), ") Z ")
	})
}
