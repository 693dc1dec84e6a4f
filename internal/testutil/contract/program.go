package contract

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/program"
	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

var programCases = []testCase{
	{"not installed", notInstalled},
	{"old version", func(t *testing.T, b Backend) {
		b.failsAs(t, agent.Unusable, proc.Join([]string{"echo", b.OldVersion})+" >&2; exit 2")
	}},
	{"silent exit 0", func(t *testing.T, b Backend) { b.failsAs(t, agent.Failed, "exit 0") }},
	{"crash", func(t *testing.T, b Backend) {
		b.failsAs(t, agent.Failed, "echo '"+NoFindings+"'; echo "+mock.Key+" >&2; kill -9 $$")
	}},
	{"huge line", func(t *testing.T, b Backend) { b.failsAs(t, agent.Failed, "exec cat /dev/zero") }},
	{"no survivors", noSurvivors},
}

// Fake puts a shell script on PATH under a program's name, ahead of the real one.
func Fake(t *testing.T, name, script string) {
	t.Helper()
	needProgram(t, name)
	dir := t.TempDir()
	WriteFile(t, filepath.Join(dir, name), "#!/bin/sh\n"+script+"\n")
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}

func needProgram(t *testing.T, name string) {
	t.Helper()
	if name == "" {
		t.Skip("the agent starts no program")
	}
	if runtime.GOOS == "windows" {
		t.Skip("the fake program is a shell script")
	}
}

func (b Backend) failsAs(t *testing.T, kind agent.Kind, script string) {
	t.Helper()
	Fake(t, b.Program, script)
	a, _ := b.open(t, mock.Key, answered)
	_, err := run(t, a, Session(t, agent.Find))
	WantFailure(t, err, kind, "")
}

func notInstalled(t *testing.T, b Backend) {
	needProgram(t, b.Program)
	t.Setenv("PATH", t.TempDir())
	_, err := b.Open(t, mock.Start(t, mock.Script(answered)), mock.Key)
	WantFailure(t, err, agent.Unusable, "not installed")
}

// noSurvivors has a program, its child and its grandchild all ignore SIGTERM.
func noSurvivors(t *testing.T, b Backend) {
	dir := t.TempDir()
	Fake(t, b.Program, fmt.Sprintf(`trap '' TERM; sh -c 'sleep 300 & echo $PPID $$ $! >"$0"; wait' '%s/pids' & wait`, dir))
	a, _ := b.open(t, mock.Key, answered)
	interrupt(t, a, func() bool { return strings.HasSuffix(text(dir, "pids"), "\n") })
	for pid := range strings.FieldsSeq(text(dir, "pids")) {
		if !soon(5*time.Second, func() bool { return !alive(pid) }) {
			t.Errorf("process %s outlived the session", pid)
		}
	}
}

// alive counts a zombie as dead, as nothing may be there to reap it.
func alive(pid string) bool {
	if runtime.GOOS == "linux" {
		stat := text("/proc", pid+"/stat")
		return stat != "" && !strings.Contains(stat, ") Z ")
	}
	state, err := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
	return err == nil && !strings.Contains(string(state), "Z")
}

// AnyOutput checks what a new stream must do whatever its program prints before it
// exits with 0. It is the body of a fuzz target.
func AnyOutput(t *testing.T, events program.Stream, output string) {
	t.Helper()
	lines := &program.Lines{Max: program.MaxLine, Handle: events.Read}
	if _, err := lines.Write([]byte(output)); err != nil {
		return
	}
	lines.Flush()
	reply, err := events.Outcome(0, "")
	if reply.Usage.InputTokens < 0 || reply.Usage.OutputTokens < 0 {
		t.Errorf("usage = %+v", reply.Usage)
	}
	if e, ok := errors.AsType[*agent.Error](err); err != nil && (!ok || e.Message == "" || e.Remedy == "") {
		t.Errorf("a failure lacks its cause or remedy: %#v", err)
	}
	if err == nil && strings.TrimSpace(reply.Text) == "" {
		t.Errorf("accepted %q", output)
	}
}
