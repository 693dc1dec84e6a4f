package dashboard

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/state"
)

func TestKeys(t *testing.T) {
	for keys, want := range map[string][]string{
		"tab":                    {"[2 Findings]", "› CRITICAL", "!refuted"},
		"tab tab tab":            {"[1 Overview]"},
		"2 j":                    {"› MEDIUM"},
		"2 down down up k":       {"› CRITICAL"},
		"2 pgdown":               {"› LOW      store/items.go:117"},
		"2 G":                    {"› LOW      store/items.go:139", "!CRITICAL"},
		"2 G pgup g":             {"› CRITICAL"},
		"2 s":                    {"43 of 43", "status: all"},
		"2 s s s":                {"1 of 43", "[refuted]"},
		"2 p p p":                {"1 of 43", "high and up"},
		"2 / SKIPPED space page": {"1 of 43", "› MEDIUM"},
		"2 / q1 backspace enter": {"search: q\n", "Nothing to list"},
		"2 / zzz enter d e esc":  {"42 of 43", "!Reason"},
		"2 enter z":              {"Scenario", "Reports", "Referee"},
		"2 enter z G":            {"FAIL before the fix", "+new"},
		"2 enter esc esc":        {"[1 Overview]"},
		"3":                      {"minor 139", "!Scope"},
		"3 g":                    {"Scope", "!minor 139"},
		"? x":                    {"Gates"},
		"f t":                    {"!Asked"},
	} {
		t.Run(keys, func(t *testing.T) {
			r := newRig(t, Config{})
			r.send(midRun("")...)
			for n := 100; n < 140; n++ {
				r.send(changed(finding(n, state.Low, fmt.Sprint("minor ", n))))
			}
			r.keys(keys)
			if r.shows(want...); r.quit {
				t.Error("it quit")
			}
		})
	}
}

func TestWhatIsBeingReadHoldsStill(t *testing.T) {
	r := newRig(t, Config{})
	r.send(midRun("")...)
	r.keys("2 j")
	r.send(changed(finding(1, state.High, "worse")))
	r.shows("› MEDIUM")
	r.keys("3")
	for n := range 60 {
		r.send(bugbot.Event{Kind: bugbot.Noted, Message: fmt.Sprint("note ", n)})
	}
	r.keys("k")
	before := r.text()
	r.send(bugbot.Event{Kind: bugbot.Noted, Message: "latest"})
	r.shows(before)
	r.keys("G")
	r.shows("latest")
}

func TestDismiss(t *testing.T) {
	var calls []string
	failure := errors.New("the disk is full")
	r := newRig(t, Config{Dismiss: func(id, reason string) (*state.Finding, error) {
		calls = append(calls, id+": "+reason)
		f := finding(33, state.Critical, "Stock")
		f.Status = state.Dismissed
		return f, failure
	}})
	r.send(midRun("")...)
	r.keys("2 d space enter no esc d x enter")
	r.shows("the disk is full", "› CRITICAL")

	failure = nil
	r.keys("d quite")
	if r.send(changed(finding(1, state.Critical, "newer")), closing{}); r.quit {
		t.Fatal("it closed in the middle of a line")
	}
	r.keys("space safe enter")
	if want := []string{"b000033: x", "b000033: quite safe"}; !slices.Equal(calls, want) || !r.quit {
		t.Errorf("calls %q, quit %v", calls, r.quit)
	}
	r.shows("Dismissed b000033", "!Stock")
}

func TestOnlyYConsents(t *testing.T) {
	for keys, want := range map[string]bool{"y": true, "j 2 Y": true, "n": false, "enter": false, "esc": false} {
		r, answer := newRig(t, Config{}), make(chan bool, 1)
		r.send(question{&bugbot.Plan{FindSessions: 112}, answer})
		r.shows("112 to find", "Start 112 find sessions? [y/N]")
		if r.keys(keys); len(answer) != 1 || <-answer != want {
			t.Errorf("%s: want %v", keys, want)
		}
	}
}

func TestQuit(t *testing.T) {
	for keys, want := range map[string]Ending{"q": Quit, "? q": Quit, "2 / ctrl+c": Interrupted} {
		r := newRig(t, Config{})
		if r.keys(keys); !r.quit || r.ending != want {
			t.Errorf("%s: quit %v, ending %v", keys, r.quit, r.ending)
		}
	}
}

func TestQuitWaitsForADismissal(t *testing.T) {
	r := newRig(t, Config{Dismiss: func(string, string) (*state.Finding, error) { return finding(33, state.Low, ""), nil }})
	r.send(midRun("")...)
	r.keys("2 d why")
	_, dismiss := r.Update(namedKeys["enter"])
	if r.keys("q"); r.quit {
		t.Error("it quit before the dismissal was saved")
	}
	if r.send(dismiss()); !r.quit {
		t.Error("it did not quit")
	}
}

func TestWatcher(t *testing.T) {
	requests := make(chan bugbot.Request, 2)
	r := newRig(t, Config{Requests: requests})
	r.send(midRun("")...)
	r.send(bugbot.Event{Kind: bugbot.Watching, Result: &bugbot.Result{Verdict: state.NotClean},
		Watch: &bugbot.WatchStatus{Activity: bugbot.WatchPaused, Message: "a rebase is under way", Budget: 30, Left: 26}})
	r.shows("paused: a rebase is under way", "4 of 30 sessions this hour", "NOT_CLEAN", "!Running", "No open finding")
	if r.keys("f t t"); <-requests != bugbot.RequestFull || <-requests != bugbot.RequestTests {
		t.Error("wrong requests")
	}
}

func TestEditor(t *testing.T) {
	root, name := t.TempDir(), "-a $(b); c.go"
	path := filepath.Join(root, name)
	if err := os.WriteFile(path, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		visual, editor, file string
		want                 []string
	}{
		{"", "vim", name, []string{"vim", "+7", path}},
		{"'/my apps/code' --wait", "vim", name, []string{"/my apps/code", "--wait", "--goto", path + ":7"}},
		{"hx", "", name, []string{"hx", path + ":7"}},
		{"", "", name, nil},
		{"vim", "", "gone.go", nil},
		{"vim", "", "../" + filepath.Base(root) + "/" + name, nil},
	} {
		t.Setenv("VISUAL", c.visual)
		t.Setenv("EDITOR", c.editor)
		cmd, err := editor(root, &state.Finding{File: c.file, Line: 7})
		if (err != nil) != (c.want == nil) || err == nil && !slices.Equal(cmd.Args, c.want) {
			t.Errorf("%+v: got %v, %v", c, cmd, err)
		}
	}
}

func TestUnreadInboxTakesEventsAndStaysSmall(t *testing.T) {
	in := &inbox{wake: make(chan struct{}, 1)}
	for range 3 * crowdedInbox {
		in.put(bugbot.Event{Kind: bugbot.SessionActive})
		in.put(bugbot.Event{Kind: bugbot.Watching, Result: &bugbot.Result{}})
	}
	in.put(closing{})
	if got := in.take(); len(got) > crowdedInbox+2 || got[len(got)-1] != (closing{}) || !carriesState(got[len(got)-2]) {
		t.Errorf("%d messages", len(got))
	}
}
