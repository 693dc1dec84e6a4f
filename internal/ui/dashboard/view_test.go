package dashboard

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/state"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// tour is the keys that lead through every page.
var tour = []string{"1", "2", "enter", "z", "G", "d", "esc 3", "?"}

func TestGoldenViews(t *testing.T) {
	for _, size := range []tea.WindowSizeMsg{{Width: 80, Height: 24}, {Width: 120, Height: 40}} {
		r := newRig(t, Config{})
		r.send(append(midRun(""), size)...)
		got, path := "", fmt.Sprintf("testdata/%dx%d.golden", size.Width, size.Height)
		for _, keys := range tour {
			r.keys(keys)
			got += "== " + keys + "\n" + r.text() + "\n"
		}
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := os.ReadFile(path); got != strings.ReplaceAll(string(want), "\r\n", "\n") {
			t.Errorf("%s differs; if this is right, pass -update:\n%s", path, got)
		}
	}
}

func TestHostileTextStaysTextAndFitsAnySize(t *testing.T) {
	const hostile = "\x1b[2J\x1b[8m\x1b]52;c;eA==\a\r\n\u009b\u202e\xff\t漢字漢字"
	ours := regexp.MustCompile(`\x1b\[(0|1|2|(1;)?3\d)m`)
	for _, size := range []tea.WindowSizeMsg{{Width: 80, Height: 24}, {Width: 200, Height: 60}, {Width: 30, Height: 8}, {Width: 1, Height: 1}} {
		r := newRig(t, Config{})
		r.colour = true
		r.send(size, Panel{Lines: []PanelLine{{hostile, hostile}}})
		check := func(after any) {
			lines := strings.Split(r.text(), "\n")
			if len(lines) != size.Height {
				t.Fatalf("%v after %v: %d lines", size, after, len(lines))
			}
			for _, line := range lines {
				if bare := ours.ReplaceAllString(line, ""); render.Safe(bare) != bare || ansi.StringWidth(line) > size.Width {
					t.Fatalf("%v after %v: %q", size, after, line)
				}
			}
		}
		for i, e := range midRun(hostile) {
			r.send(e)
			check(i)
		}
		for _, keys := range tour {
			r.keys(keys)
			r.send(tea.PasteMsg{Content: hostile})
			check(keys)
		}
	}
}

func TestCodeIsHighlighted(t *testing.T) {
	r := newRig(t, Config{})
	r.colour = true
	r.send(midRun("")...)
	r.keys("2 enter")
	r.shows("\x1b[35mreturn\x1b[0m", "\x1b[32m\"id\"\x1b[0m")
}

func TestPlanIsShownBeforeAnySession(t *testing.T) {
	r := newRig(t, Config{})
	r.send(midRun("")[:3]...)
	r.shows("8 to find", "111 sessions or $5.00 at most", "login: subscription")
}

func TestOlderGatesDoNotPassANewBlocker(t *testing.T) {
	r := newRig(t, Config{})
	r.send(midRun("")[:5]...)
	r.shows("? Findings")
	r.send(changed(finding(1, state.High, "bad")))
	r.shows("✗ Findings")
}

func TestOnlyARunGivesAVerdictAndANewScanStartsAfresh(t *testing.T) {
	r := newRig(t, Config{})
	r.send(midRun("")...)
	r.send(bugbot.Event{Kind: bugbot.Finished, Result: &bugbot.Result{Command: bugbot.CommandReview, Verdict: state.AllClean}})
	r.shows("!ALL_CLEAN")
	r.send(bugbot.Event{Kind: bugbot.Finished, Result: &bugbot.Result{Command: bugbot.CommandRun, Verdict: state.AllClean}})
	r.shows("ALL_CLEAN", "boundaries", "$0.42")
	r.send(midRun("")[1], bugbot.Event{Kind: bugbot.Queued, Angles: []string{"open-sweep"}})
	r.shows("!ALL_CLEAN", "!boundaries", "$0.00", "0 of 8 sessions", "!per iteration")
}

func TestPanelCountsDown(t *testing.T) {
	r := newRig(t, Config{})
	r.send(Panel{Lines: []PanelLine{{"Attempts", "2 of 5"}}, Countdown: "Next scan", Until: noon.Add(time.Hour)})
	r.shows("Attempts  2 of 5", "Next scan 1:00:00")
	r.send(delivery{now: noon.Add(59 * time.Minute)})
	r.shows("Next scan 1:00\n")
}
