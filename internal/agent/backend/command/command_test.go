//go:build unix

package command

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

func open(t *testing.T, argv ...string) agent.Agent {
	t.Helper()
	a, err := New(proc.Join(argv))
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestProtocol(t *testing.T) {
	t.Setenv("OWN_SETTING", "kept")
	s := agent.Session{Task: agent.Task{Role: agent.Find}, Prompt: "the prompt ", Dir: t.TempDir()}
	a := open(t, "sh", "-c", `cat - "$BUGBOT_TASK"; echo " $OWN_SETTING $PWD"; printf %s "$BUGBOT_TASK" >&2`)
	reply, err := a.Run(t.Context(), s)
	want := `the prompt {"role":"find","angle":"","triggers":[],"files":[],"findings":[],"schema":{}} kept ` + s.Dir + "\n"
	if err != nil || reply.Text != want {
		t.Errorf("got %q, %v; want %q", reply.Text, err, want)
	}
	if _, err := os.Stat(reply.Log); err == nil || !filepath.IsAbs(reply.Log) || strings.HasPrefix(reply.Log, s.Dir) {
		t.Errorf("the task file %q is in the copy or was left behind", reply.Log)
	}
}

func TestAnswerMayBeUTF16(t *testing.T) {
	reply, err := open(t, "printf", `\377\376{\000}\000`).Run(t.Context(), agent.Session{Dir: t.TempDir()})
	if err != nil || reply.Text != "{}" {
		t.Errorf("got %q, %v", reply.Text, err)
	}
}

func TestRelativePathsAreTheUsers(t *testing.T) {
	own, copyDir := t.TempDir(), t.TempDir()
	for dir, script := range map[string]string{own: `echo "$@"`, copyDir: "echo planted"} {
		if err := os.WriteFile(filepath.Join(dir, "my agent"), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(own)
	a := open(t, "./my agent", "./my agent", "my agent", "./absent", "./", "../"+filepath.Base(own))
	t.Chdir(copyDir)
	reply, err := a.Run(t.Context(), agent.Session{Dir: copyDir})
	if want := own + "/my agent my agent ./absent ./ " + own + "\n"; err != nil || reply.Text != want {
		t.Errorf("got %q, %v; want %q", reply.Text, err, want)
	}
}

func TestFailures(t *testing.T) {
	t.Setenv("SOME_API_KEY", "hidden-value-1")
	for _, tt := range []struct {
		script string
		kind   agent.Kind
		says   string
		keeps  string
	}{
		{`exit 75`, agent.Throttled, "rate limited", ""},
		{`exit 77`, agent.Login, "login or quota", ""},
		{`echo Quota spent >&2; exit 77`, agent.Quota, "Quota spent", ""},
		{`echo "{} $SOME_API_KEY"; echo "bad $SOME_API_KEY" >&2; exit 3`, agent.Failed, "status 3: bad [redacted]", "{}"},
		{`echo {}; kill -9 $$`, agent.Failed, "status 137", "{}"},
		{`echo`, agent.Failed, "empty", ""},
		{`yes`, agent.Failed, "limit of 4 MB", "y"},
	} {
		reply, err := open(t, "sh", "-c", tt.script).Run(t.Context(), agent.Session{Dir: t.TempDir(), Prompt: strings.Repeat("unread", 1<<16)})
		if e, ok := errors.AsType[*agent.Error](err); !ok || e.Kind != tt.kind || e.Remedy == "" || !strings.Contains(e.Message, tt.says) {
			t.Errorf("%s: %#v", tt.script, err)
		}
		if !strings.HasPrefix(reply.Text, tt.keeps) || len(reply.Text) > agent.MaxAnswer || strings.Contains(fmt.Sprint(reply), "hidden-value") {
			t.Errorf("%s: reply %.80q, log %q", tt.script, reply.Text, reply.Log)
		}
	}
}
