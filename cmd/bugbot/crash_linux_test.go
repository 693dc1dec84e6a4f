package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/testutil/fakeagent"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
	"github.com/bugbot/bugbot/state"
)

// crashBugs are planted by name, in the file of that letter. Two share a file, so their fixes take turns.
var crashBugs = []string{"alpha", "apex", "beta"}

// A crashSite is a folder with planted bugs, and bugbot's own folders beside it.
type crashSite struct {
	t          *testing.T
	home, repo string
}

func newCrashSite(t *testing.T) crashSite {
	s := crashSite{t: t, home: t.TempDir()}
	s.repo = filepath.Join(s.home, "repo")
	script := fakeagent.Script{Rules: []fakeagent.Rule{{Role: "find", Sleep: 5 * time.Millisecond}}}
	files := map[string]string{}
	for _, name := range crashBugs {
		file, test := name[:1]+".sh", "tests/"+name+".sh"
		files["repo/"+file] += name + "=bad\n" + strings.Repeat(": after "+name+"\n", 8)
		script.Bugs = append(script.Bugs, fakeagent.Bug{
			File: file, Snippet: name + "=bad", Title: "Bad " + name, Fixed: name + "=good", Argv: []string{"sh", test},
			Test: map[string]string{test: fmt.Sprintf(". ./%s\ncase $%s in good) echo PASS;; *) echo FAIL; exit 1;; esac\n", file, name)},
		})
	}
	files["agent.yaml"] = script.YAML()
	for name, text := range files {
		s.ok(os.MkdirAll(filepath.Dir(filepath.Join(s.home, name)), 0o755))
		s.ok(os.WriteFile(filepath.Join(s.home, name), []byte(text), 0o644))
	}
	return s
}

func (s crashSite) ok(err error) {
	if s.t.Helper(); err != nil {
		s.t.Fatal(err)
	}
}

// run runs bugbot, killing it after a time if that is not 0. It returns the ids of the sessions that it reported as finished.
func (s crashSite) run(killAfter time.Duration) (finished []string, exit int) {
	var events bytes.Buffer
	cmd := exec.Command("bugbot", "run", "--json", "--fix", "--seed", "1", "--test", "true", "--agent", "cmd:fakeagent "+s.home)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.repo, &events, s.t.Output()
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.home, "TMPDIR=" + s.home, "FAKE_SCRIPT=" + filepath.Join(s.home, "agent.yaml")}
	s.ok(cmd.Start())
	if killAfter > 0 {
		defer time.AfterFunc(killAfter, func() { _ = cmd.Process.Kill() }).Stop()
	}
	_ = cmd.Wait() // the exit status tells
	for line := range bytes.Lines(events.Bytes()) {
		if json.Valid(line) && gjson.GetBytes(line, "kind").Str == "session_finished" {
			finished = append(finished, gjson.GetBytes(line, "session.id").Str)
		}
	}
	return finished, cmd.ProcessState.ExitCode()
}

// agents returns how many agents of this site are running.
func (s crashSite) agents() (n int) {
	lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, name := range lines {
		if line, _ := os.ReadFile(name); bytes.HasSuffix(line, []byte("fakeagent\x00"+s.home+"\x00")) {
			n++
		}
	}
	return n
}

// tree returns the files of the repository, but for the state and a save of it that was cut short.
func (s crashSite) tree() map[string]string {
	files := map[string]string{}
	s.ok(fs.WalkDir(os.DirFS(s.repo), ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() && !strings.Contains(name, state.FileName) {
			data, _ := os.ReadFile(filepath.Join(s.repo, name))
			files[name] = string(data)
		}
		return err
	}))
	return files
}

func (s crashSite) state() *state.State {
	st, err := state.Load(filepath.Join(s.repo, state.FileName))
	s.ok(err)
	return st
}

// outcome is what must not depend on whether a run was broken off.
func (s crashSite) outcome() string {
	st := s.state()
	var findings []string
	for key, f := range st.Findings {
		findings = append(findings, fmt.Sprint(key, " ", f.Title, " ", f.Status, " ", f.Priority, " ", f.Hits))
	}
	slices.Sort(findings)
	entries, _ := os.ReadDir(s.repo)
	return fmt.Sprintf("%s %q, %d entries in the root, files %q", st.Verdict, findings, len(entries), s.tree())
}

// halfPatched reports whether a fix stands without its test, or a test without its fix.
func (s crashSite) halfPatched() bool {
	files := s.tree()
	return slices.ContainsFunc(crashBugs, func(name string) bool {
		return strings.Contains(files[name[:1]+".sh"], name+"=good") != (files["tests/"+name+".sh"] != "")
	})
}

// TestKilledAtAnyMoment kills a run at seeded moments. BUGBOT_SOAK sets how many.
func TestKilledAtAnyMoment(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	kills, err := strconv.Atoi(os.Getenv("BUGBOT_SOAK"))
	if err != nil {
		kills = 4
	}
	unbroken, began := newCrashSite(t), time.Now()
	if _, exit := unbroken.run(0); exit != 0 {
		t.Fatalf("an unbroken run exits %d", exit)
	}
	length, want := time.Since(began), unbroken.outcome()

	stages := map[string]int{}
	for seed := range kills {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := newCrashSite(t)
			finished, exit := s.run(1 + time.Duration(rand.New(rand.NewPCG(uint64(seed), 0)).Float64()*float64(length)))
			stored, stage := s.state().Sessions, "no session"
			for _, id := range finished {
				if !slices.ContainsFunc(stored, func(r state.Session) bool { return r.ID == id }) {
					t.Errorf("session %s had finished, and is lost", id)
				}
			}
			for end := time.Now().Add(10 * time.Second); s.agents() > 0; time.Sleep(10 * time.Millisecond) {
				if time.Now().After(end) {
					t.Fatal("an agent lives on")
				}
			}
			switch {
			case exit == 0:
				stage = "the end"
			case s.halfPatched():
				stage = "one file of a patch" // the next run takes it back before anything else
			case len(stored) > 0:
				stage = stored[len(stored)-1].Role
			}
			stages[stage]++

			if _, exit := s.run(0); exit != 0 || s.outcome() != want {
				t.Errorf("killed after %s, the resumed run exits %d with\n%s\nand an unbroken one ends with\n%s", stage, exit, s.outcome(), want)
			}
			if got, want := s.state().Spend["find"].Sessions, unbroken.state().Spend["find"].Sessions; got > want+2*len(crashBugs) {
				t.Errorf("killed after %s, it stored %d find sessions in all, and an unbroken run %d", stage, got, want)
			}
		})
	}
	for _, stage := range slices.Sorted(maps.Keys(stages)) {
		t.Logf("%d killed after %s", stages[stage], stage)
	}
}
