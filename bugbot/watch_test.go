package bugbot_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/state"
)

func TestWatchTwentySavesCostTwoSessions(t *testing.T) {
	d := newDesk(t)
	d.review(state.AllClean)
	d.watch(bugbot.WatchOptions{QuietPeriod: 700 * time.Millisecond})
	d.shows(state.AllClean)
	for i := range 20 {
		d.save("a.rb", fmt.Sprintf("%sputs %d\n", watchCode, i))
		time.Sleep(45 * time.Millisecond)
	}
	d.shows(state.Incomplete)
	if held := d.cost(2); !strings.Contains(held[0].Prompt, "+puts 19") || held[0].Angle == held[1].Angle {
		t.Errorf("%s and %s were not shown the last save:\n%s", held[0].Angle, held[1].Angle, held[0].Prompt)
	}
	d.shows(state.AllClean)
	d.until("the budget", func() bool { return d.status.Left == 28 })
	if last := d.stored().LastRun; last.Number != 2 || last.TestKey != bugbot.NoTests {
		t.Errorf("the last run is %+v", last)
	}
}

func TestWatchWithNoEarlierReviewLooksOnlyAtEditsAndClaimsNothing(t *testing.T) {
	d := newDesk(t)
	d.save("b.rb", "puts :edited_before_the_start\n")
	o := d.options()
	o.Test = []string{bugbot.NoTests}
	d.watchWith(o, bugbot.WatchOptions{})
	d.cost(0)
	d.save("a.rb", watchCode+"puts 1\n")
	if held := d.cost(2); !slices.Equal(held[0].Files, []string{"a.rb"}) {
		t.Errorf("it looked at %v", held[0].Files)
	}
	d.save("a.rb", watchCode+"puts 1\nputs 2\n")
	if prompt := d.cost(2)[0].Prompt; !strings.Contains(prompt, "+puts 2") || strings.Contains(prompt, "+puts 1") {
		t.Errorf("the diff is not from the last recheck:\n%s", prompt)
	}
	d.save("a.rb", watchCode+"puts 1\n")
	d.ok(os.Remove(d.path("b.rb")))
	d.cost(0)
	d.shows(state.Incomplete)
	if s := d.stored(); s.Gates.Angles.Done != 0 || len(s.Scopes) != 0 {
		t.Errorf("it stored the gate %+v and the scopes %v", s.Gates.Angles, s.Scopes)
	}
}

func TestWatchEarnsNoCreditForALargeFileOrEdit(t *testing.T) {
	for name, text := range map[string]string{"new.rb": strings.Repeat("puts 1\n", 201), "a.rb": watchCode + strings.Repeat("puts 1\n", 201)} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.review(state.AllClean)
			s := d.stored() // as if the deletion of an earlier new.rb had had a full review
			s.Coverage["new.rb"] = []*state.Review{{Angles: s.Coverage["a.rb"][0].Angles}}
			d.ok(s.Save(d.path(state.FileName)))
			d.watch(bugbot.WatchOptions{})
			d.save(name, text)
			d.cost(2)
			if r, err := bugbot.Check(t.Context(), d.options()); err != nil || r.Verdict != state.Incomplete || r.Gates.Angles.Pass {
				t.Errorf("check gives %+v, %v", r, err)
			}
		})
	}
}

func TestWatchMovesFindingsAtOnceAndJudgesThoseThatChanged(t *testing.T) {
	for _, poll := range []bool{false, true} {
		d := newDesk(t, watchBug)
		d.review(state.NotClean)
		d.watch(bugbot.WatchOptions{Poll: poll})
		d.save("a.rb~", "X = 1\n\n"+watchCode)
		d.ok(os.Rename(d.path("a.rb~"), d.path("a.rb")))
		d.showsBugAt(4)
		d.cost(2)
		d.save("a.rb", "X = 1\n\n"+strings.Replace(watchCode, "xs.size", "[xs.size, 1].max", 1))
		d.cost(4)
		d.shows(state.AllClean)
	}
}

func TestWatchIgnoresWhatChangesNothing(t *testing.T) {
	d := newDesk(t)
	d.review(state.AllClean)
	before, err := os.Stat(d.path(state.FileName))
	d.ok(err)
	d.watch(bugbot.WatchOptions{})
	for name, text := range map[string]string{"a.rb~": watchCode, "build/x.rb": "puts 1\n", "debug.log": "x"} {
		d.save(name, text)
	}
	d.ok(os.Rename(d.path("a.rb~"), d.path("a.rb")))
	d.cost(0)
	if after, err := os.Stat(d.path(state.FileName)); err != nil || !os.SameFile(before, after) {
		t.Errorf("the state was saved again: %v", err)
	}
}

func TestWatchFollowsNewRenamedAndDeletedFolders(t *testing.T) {
	d := newDesk(t)
	d.watch(bugbot.WatchOptions{})
	d.save("lib/deep/b.rb", "puts 1\n")
	d.cost(2)
	d.ok(os.Rename(d.path("lib"), d.path("src")))
	d.cost(0)
	d.save("src/deep/b.rb", "puts 2\n")
	d.cost(2)
	d.ok(os.RemoveAll(d.path("src")))
	d.ok(os.MkdirAll(d.path("src/deep"), 0o755))
	d.cost(0)
	d.save("src/deep/c.rb", "puts 3\n")
	d.cost(2)
}

// slow makes each session wait for a turn from the channel that it returns. No session may be cancelled.
func (d *desk) slow() chan<- struct{} {
	turns := make(chan struct{}, 100)
	d.before = func(ctx context.Context) error {
		select {
		case <-turns:
		case <-ctx.Done():
			d.t.Error("a session was cancelled")
		}
		return ctx.Err()
	}
	return turns
}

func give(turns chan<- struct{}, n int) {
	for range n {
		turns <- struct{}{}
	}
}

// keepTyping saves a file ten times, with pauses longer than the quiet period. Each save has one more line on top.
func (d *desk) keepTyping(name, text string) {
	for i := range 10 {
		text = fmt.Sprintf("X%d = 1\n%s", i, text)
		d.save(name, text)
		time.Sleep(2 * watchQuiet)
	}
}

func TestWatchLetsSessionsFinishAndFoldsTheSavesIntoOneRecheck(t *testing.T) {
	d := newDesk(t)
	d.review(state.AllClean)
	turns := d.slow()
	d.watch(bugbot.WatchOptions{})
	d.save("a.rb", watchCode+"puts 1\n")
	d.until("two sessions", func() bool { return len(d.held) == 2 })
	d.keepTyping("a.rb", watchCode+"puts 1\n")
	give(turns, 2)
	d.until("the recheck", func() bool { return len(d.held) == 4 })
	if r, err := bugbot.Check(t.Context(), d.options()); err != nil || r.Gates.Angles.Pass {
		t.Errorf("text that no session has seen counts as reviewed: %+v, %v", r, err)
	}
	d.shows(state.Incomplete)
	give(turns, 2)
	prompt := d.cost(4)[3].Prompt
	if !strings.Contains(prompt, "+X0 = 1") || !strings.Contains(prompt, "+X9 = 1") {
		t.Errorf("the recheck lacks a save:\n%s", prompt)
	}
	d.shows(state.AllClean)
	d.save("a.rb", watchCode+"puts 1\n") // what the first two saw
	d.cost(0)
	d.shows(state.AllClean)
}

func TestWatchMovesWhatASlowSessionFoundOntoTheNewText(t *testing.T) {
	d := newDesk(t, watchBug)
	turns := d.slow()
	d.watch(bugbot.WatchOptions{})
	d.save("a.rb", watchCode+"puts 1\n")
	d.until("two sessions", func() bool { return len(d.held) == 2 })
	d.keepTyping("a.rb", watchCode+"puts 1\n")
	give(turns, 2)
	d.showsBugAt(12)
	give(turns, 4)
	d.cost(6) // two finders, two judges, and one recheck
	if s := d.stored(); len(s.Findings) != 1 || s.Lookup("a.rb:12") == nil || !s.Lookup("a.rb:12").Confirmed {
		t.Errorf("the findings are %v", s.Findings)
	}
}

func TestWatchEndsAFullReviewOnTheTextSavedMeanwhile(t *testing.T) {
	d := newDesk(t)
	turns := d.slow()
	o := d.options()
	o.Test, o.Scope.All = []string{"git version"}, true
	d.watchWith(o, bugbot.WatchOptions{})
	d.requests <- bugbot.RequestFull
	d.until("a session", func() bool { return len(d.held) > 0 })
	d.keepTyping("a.rb", watchCode)
	give(turns, 18)
	d.cost(18)
	d.shows(state.AllClean)
}

func TestWatchPaysNothingForABranchSwitchOrARebase(t *testing.T) {
	d := newDesk(t)
	d.git("checkout -qb topic")
	d.save("a.rb", watchCode+"puts :topic\n")
	d.git("commit -qam topic", "checkout -q main")
	d.save("a.rb", watchCode+"puts :main\n")
	d.git("commit -qam main")
	d.watch(bugbot.WatchOptions{QuietPeriod: 400 * time.Millisecond})
	d.git("checkout -q topic")
	d.until("the branch", func() bool { return d.result.Gates.Scope == "changes against main" })
	d.cost(0)
	d.git("!rebase main")
	d.is(bugbot.WatchPaused, "rebase")
	d.save("a.rb", watchCode+"puts :both\n")
	d.git("add a.rb", "rebase --continue")
	d.cost(0)
	d.save("a.rb", watchCode+"puts :both\nputs :more\n")
	d.git("checkout -qb other", "commit -qam more") // neither changes a file, so the edit is still the user's
	if prompt := d.cost(2)[0].Prompt; !strings.Contains(prompt, "+puts :more") || strings.Contains(prompt, "+puts :both") {
		t.Errorf("the diff is not from the end of the rebase:\n%s", prompt)
	}
}

func TestWatchLetsARunWorkBesideIt(t *testing.T) {
	d := newDesk(t, watchBug)
	d.watch(bugbot.WatchOptions{})
	d.review(state.NotClean)
	d.showsBugAt(2)
	unlock, err := state.Lock(d.path(state.FileName))
	d.ok(err)
	d.save("a.rb", "\n"+watchCode)
	d.showsBugAt(3)
	d.is(bugbot.WatchWaiting, "another run")
	if d.stored().Lookup("a.rb:2") == nil {
		t.Error("the state was saved without the lock")
	}
	unlock()
	d.cost(2)
}

func TestWatchKeepsToItsBudget(t *testing.T) {
	d := newDesk(t)
	d.watch(bugbot.WatchOptions{SessionsPerHour: 5})
	d.save("a.rb", watchCode+"puts 1\n")
	d.cost(2)
	d.requests <- bugbot.RequestFull
	d.cost(3)
	d.is(bugbot.WatchIdle, "the budget ran out")
	d.save("a.rb", watchCode+"puts 2\n")
	d.is(bugbot.WatchWaiting, "the budget is spent")
	d.until("no session", func() bool { return len(d.held) == 0 && d.status.Left == 0 })
}

func TestWatchOutlastsAFailingAgentAndABadConfig(t *testing.T) {
	d := newDesk(t)
	var mended atomic.Bool
	d.before = func(context.Context) error {
		if mended.Load() {
			return nil
		}
		return errors.New("the line is down")
	}
	d.watch(bugbot.WatchOptions{})
	d.save("a.rb", watchCode+"puts 1\n")
	d.is(bugbot.WatchIdle, "the line is down")
	d.cost(4)
	d.save(".bugbot.yaml", "exclude: [\n")
	d.is(bugbot.WatchPaused, ".bugbot.yaml")
	mended.Store(true)
	d.save(".bugbot.yaml", "exclude: [.bugbot.yaml]\n")
	d.cost(2)
}

func TestWatchReviewsFullyAndTestsOnlyWhenAsked(t *testing.T) {
	d := newDesk(t)
	o := d.options()
	o.Test = []string{"git version"}
	d.watchWith(o, bugbot.WatchOptions{})
	d.cost(0)
	d.until("no tests", func() bool { return d.result.Gates.Tests.Status == state.TestsNotRun })
	d.requests <- bugbot.RequestTests
	d.until("the tests", func() bool { return d.result.Gates.Tests.Pass })
	d.requests <- bugbot.RequestFull
	d.cost(16)
	d.shows(state.AllClean)
}

func TestWatchFullKeepsTheCodeAllClean(t *testing.T) {
	d := newDesk(t)
	o := d.options()
	o.Test, o.Scope.All = []string{"git version"}, true
	d.watchWith(o, bugbot.WatchOptions{Full: true})
	d.cost(16)
	d.save("a.rb", watchCode+"puts 1\n")
	d.cost(2)
	d.shows(state.AllClean)
}
