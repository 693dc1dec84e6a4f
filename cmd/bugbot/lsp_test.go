package main

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/testutil/testenv"
	"github.com/bugbot/bugbot/state"
)

const (
	deskFile  = "é b.sh"
	deskCode  = "one=1\r\n  size=bad # é😀\r\n: 3\r\n: 4\r\n: 5\r\n: 6\r\n: 7\r\n: 8\r\nname=odd\r\n"
	deskAgent = `bugs:
- {file: é b.sh, snippet: size=bad, title: "Bad size: 1:2: error: x", scenario: A caller gets a bad size.}
- file: é b.sh
  snippet: name=odd
  title: Odd name
  fixed: name=even
  argv: [sh, tests/name.sh]
  test: {tests/name.sh: "if grep -q name=even *.sh; then echo PASS; else echo FAIL; exit 1; fi\n"}
`
)

// A desk is a reviewed folder with two findings, and a home of its own.
type desk struct {
	*testing.T
	home, repo string
}

func newDesk(t *testing.T) desk {
	d := desk{t, t.TempDir(), t.TempDir()}
	d.write(filepath.Join(d.repo, deskFile), deskCode)
	d.write(filepath.Join(d.repo, ".bugbot.yaml"), "test: \"true\"\n")
	d.write(filepath.Join(d.home, "agent.yaml"), deskAgent)
	d.write(filepath.Join(d.home, "config", "bugbot", "config.yaml"), "agent: cmd:fakeagent\n")
	if out, _ := d.command("bugbot", "run", "--no-fix", "--angle", "open-sweep").CombinedOutput(); !strings.Contains(string(out), "NOT_CLEAN") {
		t.Fatalf("the review found nothing:\n%s", out)
	}
	return d
}

func (d desk) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d desk) write(path, text string) {
	d.must(os.MkdirAll(filepath.Dir(path), 0o755))
	d.must(os.WriteFile(path, []byte(text), 0o644))
}

func (d desk) command(name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(d.Context(), 2*time.Minute)
	d.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.WaitDelay = d.repo, time.Second
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + d.home, "XDG_CONFIG_HOME=" + filepath.Join(d.home, "config"),
		"LANG=C.UTF-8", "FAKE_SCRIPT=" + filepath.Join(d.home, "agent.yaml"),
	}
	return cmd
}

// snippet returns the code block in a language from the page on editors.
func (d desk) snippet(language string) string {
	page, err := os.ReadFile("../../docs/editors.md")
	d.must(err)
	m := regexp.MustCompile("(?s)```" + language + "\r?\n(.*?)```").FindSubmatch(page)
	if m == nil {
		d.Fatalf("the page has no %s block", language)
	}
	return string(m[1])
}

func TestNeovim(t *testing.T) {
	testenv.Need(t, "nvim")
	d := newDesk(t)
	setUp := filepath.Join(d.home, "init.lua")
	d.write(setUp, d.snippet("lua"))
	steps, err := filepath.Abs("testdata/neovim.lua")
	d.must(err)
	if out, err := d.command("nvim", "--headless", "-i", "NONE", "-n", "-u", setUp, "-l", steps, deskFile).CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}

	out, err := d.command("bugbot", "state", "--json").Output()
	d.must(err)
	s, err := state.Decode("the state", out)
	d.must(err)
	if f := s.Lookup(deskFile + ":5"); f == nil || f.Status != state.Dismissed || f.Ruling().Reason != "intended behaviour" {
		t.Errorf("the first finding is not dismissed on line 5:\n%s", out)
	}
	if !slices.ContainsFunc(s.Sorted(), func(f *state.Finding) bool { return f.Status == state.Fixed }) {
		t.Errorf("the second finding is not fixed:\n%s", out)
	}
	want := "# unsaved\r\n# a\r\n# b\r\n" + strings.Replace(deskCode, "odd", "even", 1)
	if got, _ := os.ReadFile(filepath.Join(d.repo, deskFile)); string(got) != want {
		t.Errorf("the file holds %q, want %q", got, want)
	}
}

func TestProblemMatcherReadsTheWatcher(t *testing.T) {
	d := newDesk(t)
	task := gjson.Get(d.snippet("json"), "tasks.0")
	matcher := task.Get("problemMatcher")
	pattern := func(path string) *regexp.Regexp { return regexp.MustCompile(matcher.Get(path).Str) }
	var args []string
	for _, arg := range task.Get("args").Array() {
		args = append(args, arg.Str)
	}
	cmd := d.command(task.Get("command").Str, args...)
	out, err := cmd.StdoutPipe()
	d.must(err)
	cmd.Stderr = cmd.Stdout // a task's terminal shows both
	d.must(cmd.Start())
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()

	var got []string
	for lines := bufio.NewScanner(out); !slices.Contains(got, "end") && lines.Scan(); {
		switch m := pattern("pattern.regexp").FindStringSubmatch(lines.Text()); {
		case m != nil:
			var parts []string
			for _, name := range []string{"file", "line", "column", "severity", "message"} {
				parts = append(parts, m[matcher.Get("pattern."+name).Int()])
			}
			got = append(got, strings.Join(parts, "|"))
		case pattern("background.beginsPattern").MatchString(lines.Text()):
			got = append(got, "begin")
		case pattern("background.endsPattern").MatchString(lines.Text()):
			got = append(got, "end")
		}
	}
	want := []string{"begin", deskFile + "|2|1|error|Bad size: 1:2: error: x", deskFile + "|9|1|error|Odd name", "end"}
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("the matcher reads %q, want %q", got, want)
	}
}

func TestLanguageServerWritesOnlyProtocol(t *testing.T) {
	d := desk{t, t.TempDir(), t.TempDir()}
	cmd := d.command("bugbot", "lsp", "--stdio", "--agent", "none")
	cmd.Stdin = strings.NewReader("Content-Length: 1\r\n\r\n{Content-Length: 17\r\n\r\n" + `{"method":"exit"}`)
	out, _ := cmd.Output()
	if !regexp.MustCompile(`^Content-Length: \d+\r\n\r\n\{.*-32700.*\}$`).Match(out) || cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("it wrote %q and ended with %v", out, cmd.ProcessState)
	}
}
