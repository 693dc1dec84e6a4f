package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/bugbot/bugbot/internal/service/demo/stockroom"
)

func TestMain(m *testing.M) {
	testscript.Main(withFakeAgent{m}, map[string]func(){"bugbot": main})
}

// withFakeAgent builds fakeagent into the folder where testscript has put bugbot.
type withFakeAgent struct{ *testing.M }

func (m withFakeAgent) Run() int {
	build := exec.Command("go", "build", "-buildvcs=false", "-o", filepath.SplitList(os.Getenv("PATH"))[0], "../../internal/testutil/fakeagent/fakeagent")
	if out, err := build.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "build fakeagent: %v\n%s", err, out)
		return 1
	}
	return m.M.Run()
}

// scriptCommands are the commands of the scripts, beyond testscript's own. Other files add to them.
var scriptCommands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	"exits":     cmdExits,
	"sessions":  cmdSessions,
	"commit":    cmdCommit,
	"replace":   cmdReplace,
	"stockroom": func(ts *testscript.TestScript, _ bool, _ []string) { ts.Check(stockroom.Unpack(ts.MkAbs("."))) },
}

// TestScripts runs each script with the real bugbot, git and Go. A script starts in $WORK/repo,
// with fakeagent as the user's agent, following $WORK/agent.yaml and logging to $LOG.
// Its PATH has no linter or agent of this machine; $FULL_PATH has. CI is true, so a run fixes nothing without --fix.
func TestScripts(t *testing.T) {
	testscript.Run(t, scriptParams(t, "testdata/script",
		"go", "git", "sh", "cat", "sleep", "kill", "true", "false", "chmod", "ln", "ls", "grep", "sed", "seq", "head", "env", "rm", "bwrap"))
}

// linkPrograms returns a folder with links to those of the programs that are installed.
func linkPrograms(t *testing.T, programs ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range programs {
		if path, err := exec.LookPath(name); err == nil {
			if err := os.Symlink(path, filepath.Join(dir, filepath.Base(name))); err != nil {
				t.Fatal(err)
			}
		}
	}
	return dir
}

// scriptParams sets up the scripts of a folder, with only these programs on their PATH.
func scriptParams(t *testing.T, dir string, programs ...string) testscript.Params {
	t.Helper()
	out, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	caches := strings.Split(strings.TrimSpace(string(out)), "\n")
	testdata, err := filepath.Abs("../../internal/service/demo/stockroom/testdata")
	if err != nil {
		t.Fatal(err)
	}
	basics := linkPrograms(t, programs...)
	return testscript.Params{
		Dir: dir, Cmds: scriptCommands, RequireExplicitExec: true, RequireUniqueNames: true,
		Condition: func(name string) (bool, error) {
			if name != "tmpfs" {
				return false, errors.New("unknown condition " + name)
			}
			return exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "none", basics).Run() == nil, nil
		},
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			own := filepath.SplitList(env.Getenv("PATH"))[0] // where testscript puts bugbot and fakeagent
			env.Vars = append(env.Vars,
				"FULL_PATH="+env.Getenv("PATH"), "PATH="+own+string(filepath.ListSeparator)+basics, "CGO_ENABLED=0", "CI=true",
				"HOME="+home, "GOCACHE="+caches[0], "GOMODCACHE="+caches[1], "GOFLAGS=-buildvcs=false", "GOPROXY=off", "GOTOOLCHAIN=local",
				"GOGC=400", // spares each short-lived program a collection
				"GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES="+env.WorkDir, "STOCKROOM="+testdata,
				"FAKE_SCRIPT="+filepath.Join(env.WorkDir, "agent.yaml"),
				"FAKE_LOG="+filepath.Join(env.WorkDir, "log"), "LOG="+filepath.Join(env.WorkDir, "log"),
			)
			env.Cd = filepath.Join(env.WorkDir, "repo")
			return errors.Join(
				os.MkdirAll(env.Cd, 0o755),
				os.MkdirAll(filepath.Join(home, ".config", "bugbot"), 0o755),
				os.WriteFile(filepath.Join(home, ".config", "bugbot", "config.yaml"), []byte("agent: cmd:fakeagent\n"), 0o644),
				os.WriteFile(filepath.Join(home, ".gitconfig"), []byte("[user]\nname = test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"), 0o644),
			)
		},
	}
}

// exits STATUS PROGRAM ARG... runs a program that must end with that status.
func cmdExits(ts *testscript.TestScript, _ bool, args []string) {
	err, got := ts.Exec(args[1], args[2:]...), 0
	if e, ok := errors.AsType[*exec.ExitError](err); ok {
		got = e.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// sessions N [REGEXP N]... checks how many sessions there were, in all and of each kind,
// since it was last called. The log is then moved to $LOG.last.
func cmdSessions(ts *testscript.TestScript, _ bool, args []string) {
	dir := ts.Getenv("FAKE_LOG")
	log, _ := os.ReadFile(filepath.Join(dir, "sessions"))
	for args = append([]string{"."}, args...); len(args) > 1; args = args[2:] {
		if got := len(regexp.MustCompile("(?m)^.*?"+args[0]+".*$").FindAll(log, -1)); args[1] != "*" && strconv.Itoa(got) != args[1] {
			ts.Fatalf("%d sessions match %q, want %s:\n%s", got, args[0], args[1], log)
		}
	}
	ts.Check(errors.Join(os.RemoveAll(dir+".last"), os.MkdirAll(dir, 0o755), os.Rename(dir, dir+".last")))
}

// commit commits everything but the state, making the repository if need be.
func cmdCommit(ts *testscript.TestScript, _ bool, _ []string) {
	if _, err := os.Stat(ts.MkAbs(".git")); err != nil {
		ts.Check(ts.Exec("git", "init", "-q"))
	}
	ts.Check(ts.Exec("git", "add", "-A", "--", ".", ":!bugbot-state.json"))
	ts.Check(ts.Exec("git", "commit", "-q", "--allow-empty", "-m", "step"))
}

// replace FILE OLD NEW replaces the first OLD. In both, \n is a line break and \t a tab.
func cmdReplace(ts *testscript.TestScript, _ bool, args []string) {
	unescape := strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\r`, "\r").Replace
	before, after, found := strings.Cut(ts.ReadFile(args[0]), unescape(args[1]))
	if !found {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(before+unescape(args[2])+after), 0o644))
}
