package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

// A pane is a shell in a tmux of its own.
type pane struct {
	*testing.T
	home string
}

func (p pane) tmux(args ...string) string {
	p.Helper()
	cmd := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", "socket"}, args...)...)
	cmd.Dir, cmd.Env = p.home, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + p.home, "LANG=C.UTF-8", "SHELL=/bin/sh", "GIT_CONFIG_NOSYSTEM=1", "NO_COLOR=1",
		"FAKE_SCRIPT=" + filepath.Join(p.home, "agent.yaml"), "EDITOR=sh " + filepath.Join(p.home, "editor"),
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("tmux %q: %v\n%s", args, err, out)
	}
	return string(out)
}

func (p pane) press(keys ...string) { p.tmux(append([]string{"send-keys"}, keys...)...) }

// await waits until the screen has all these texts.
func (p pane) await(texts ...string) {
	p.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		screen, all := p.tmux("capture-pane", "-p"), true
		for _, text := range texts {
			all = all && strings.Contains(screen, text)
		}
		if all {
			return
		}
		if time.Now().After(deadline) {
			p.Fatalf("want %q on the screen:\n%s", texts, screen)
		}
	}
}

func TestDashboardInTmux(t *testing.T) {
	testenv.Need(t, "tmux")
	p := pane{t, t.TempDir()}
	for name, text := range map[string]string{
		"repo/pay.rb": "def pay(n)\n  total = n - 1\nend\n",
		"editor":      `echo "editing $1 ${2##*/}"; read line`,
		"agent.yaml": `{bugs: [{file: pay.rb, snippet: total = n - 1, title: Pays one too few}],
  rules: [{role: skeptic, times: 1, sleep: 5m}]}`,
	} {
		path := filepath.Join(p.home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	p.tmux("new-session", "-d", "-x", "80", "-y", "24", "sh")
	t.Cleanup(func() { p.tmux("kill-server") })
	p.press("cd repo; git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm one; modes=$(stty -g)", "Enter")
	start := func(command string) {
		p.press("clear; "+command+`; s=$?; [ "$(stty -g)" = "$modes" ] && echo "exit $s, restored"`, "Enter")
	}
	const flags = " --all --agent cmd:fakeagent --test true"

	start("bugbot run --no-prepass --no-fix" + flags)
	p.await("[1 Overview]", "skeptic", "✓open-sweep", "1 open finding")
	if screen := p.tmux("capture-pane", "-p", "-e"); strings.Contains(screen, "\x1b[3") {
		t.Errorf("colour in spite of NO_COLOR: %q", screen)
	}
	p.tmux("resize-window", "-x", "120", "-y", "40")
	p.await(strings.Repeat("─", 120))
	p.press("2", "Enter", "e")
	p.await("editing +2 pay.rb")
	p.press("Enter")
	p.await("1 │ def pay(n)", "2 ▶   total = n - 1")
	p.press("d", "a fee", "Enter")
	p.await("Dismissed b")
	p.press("q")
	p.await("Sessions ", "1 dismissed", "the run was interrupted", "exit 130, restored")

	start("bugbot run --no-prepass --no-fix" + flags)
	p.await("Scope ", "ALL_CLEAN", "exit 0, restored")

	start("bugbot state --browse --status all")
	p.await("[1 Overview]", "ALL_CLEAN")
	p.press("2", "Enter", "z")
	p.await("a fee")
	p.press("C-c")
	p.await("exit 130, restored")

	start("bugbot watch" + flags)
	p.await("Watcher   idle")
	p.press("t", "3")
	p.await("Watcher testing")
	p.press("q")
	p.await("ALL_CLEAN", "exit 0, restored")
}
