package patrol

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/program"
	"github.com/bugbot/bugbot/internal/testutil/fakeagent"
	"github.com/bugbot/bugbot/state"
)

func TestScansMoveOnToUnusedAnglesAndThenSpendNothing(t *testing.T) {
	r := newRig(t)
	r.settings.Scan.MaxSessions, r.settings.Scan.Focus = 20, "rounding of money"
	r.push(".bugbot.yaml", "test: sh -c 'exit 1'\nexclude: [.bugbot.yaml]\n")
	began, seen := r.now, map[string]int{}
	var spent []int
	err := r.until(func(st Status) bool {
		if st.Stage != Waiting {
			return true
		}
		if want := began.Add(time.Duration(st.Scans) * 30 * time.Minute); !st.Next.Equal(want) || !st.Running {
			t.Errorf("after scan %d the next is at %v, want %v", st.Scans, st.Next, want)
		}
		sessions := r.spent()
		for _, s := range sessions {
			if seen[s.Angle]++; seen[s.Angle] > 1 || !strings.Contains(s.Prompt, "rounding of money") {
				t.Errorf("%s ran again, or without the focus", s.Angle)
			}
		}
		spent = append(spent, len(sessions))
		return st.Scans < 4
	})
	if want := []int{16, angles.Available() + 1 - 16, 0, 0}; !errors.Is(err, context.Canceled) || !slices.Equal(spent, want) {
		t.Errorf("got %v after spending %v, want %v", err, spent, want)
	}
	if st := r.status(); !st.Exhausted || st.Running || st.Stage != Stopped || !st.Next.IsZero() {
		t.Errorf("status: %+v", st)
	}
	if !strings.Contains(r.notes[0], "no issue is filed") {
		t.Errorf("notes: %q", r.notes)
	}
}

func TestABudgetIsForWholeBatchesAndTheNextScanGoesOn(t *testing.T) {
	r := newRig(t)
	r.push(".bugbot.yaml", "batch_lines: 3\nexclude: [.bugbot.yaml]\n")
	r.push("b.rb", sound)
	r.settings.Scan.MaxSessions = 20
	for _, file := range []string{"a.rb", "b.rb"} {
		r.check(r.once())
		sessions := slices.DeleteFunc(r.spent(), func(s agent.Session) bool { return s.Angle == "open-sweep" })
		if len(sessions) != 15 || slices.ContainsFunc(sessions, func(s agent.Session) bool { return !slices.Equal(s.Files, []string{file}) }) {
			t.Errorf("%d sessions after the sweeps, want 15 on %s alone", len(sessions), file)
		}
	}
}

func TestThreeFailuresWaitForARetryOrANewCommit(t *testing.T) {
	r := newRig(t)
	r.script.Bugs, r.settings.Scan.Jobs = []fakeagent.Bug{divides}, 1
	r.fail = func(_ context.Context, s agent.Session) error {
		if s.Angle == "open-sweep" {
			return nil
		}
		return &agent.Error{Kind: agent.Quota, Message: "out of credit"}
	}
	began, blocked := r.now, 0
	var attempts, minutes []int
	err := r.until(func(st Status) bool {
		switch st.Stage {
		case Scanning:
			attempts, minutes = append(attempts, st.Attempts), append(minutes, int(r.now.Sub(began).Minutes()))
		case Blocked:
			if st.Findings[state.Open] != 1 || !strings.Contains(st.Error, "out of credit") {
				t.Errorf("status: %+v", st)
			}
			if blocked++; blocked == 2 {
				_, err := r.open().Retry()
				r.check(err)
			} else if blocked == 3 {
				r.push("b.rb", sound)
			}
		}
		return len(attempts) < 7
	})
	if !errors.Is(err, context.Canceled) || !slices.Equal(attempts, []int{1, 2, 3, 1, 2, 3, 1}) || !slices.Equal(minutes, []int{0, 15, 30, 60, 75, 90, 120}) {
		t.Errorf("got %v, with attempts %v at minutes %v", err, attempts, minutes)
	}
	if st := r.status(); st.Attempts != 0 {
		t.Errorf("an interrupted scan used an attempt: %+v", st)
	}
}

func TestAnAttemptEndsAfterTwoHoursAndARestartKeepsThePause(t *testing.T) {
	r := newRig(t)
	r.fail = func(ctx context.Context, _ agent.Session) error {
		r.expire()
		<-ctx.Done()
		return ctx.Err()
	}
	err, began := r.once(), r.now
	if _, failed := errors.AsType[*Failure](err); !failed || r.limit != 2*time.Hour {
		t.Fatalf("got %v with a limit of %v", err, r.limit)
	}
	wantError(t, err, "limit of 2 hours")
	_ = r.until(func(st Status) bool { return st.Stage != Scanning })
	if st := r.status(); st.Attempts != 1 || r.now.Sub(began) != 15*time.Minute {
		t.Errorf("%d attempts, and the next came after %v", st.Attempts, r.now.Sub(began))
	}
}

func TestAnAgentThatCannotStartUsesNoAttempt(t *testing.T) {
	r := newRig(t)
	r.settings.Scan.Jobs, r.settings.Scan.MaxSessions = 1, 2
	r.fail = func(context.Context, agent.Session) error {
		return &agent.Error{Kind: agent.Unusable, Message: "no such program"}
	}
	began := r.now
	err := r.until(func(Status) bool { return true })
	wantError(t, err, "failed to start 3 times: no such program")
	if st, tries := r.status(), len(r.spent()); st.Attempts != 0 || tries != 3 || r.now.Sub(began) >= time.Minute {
		t.Errorf("%d tries in %v used %d attempts", tries, r.now.Sub(began), st.Attempts)
	}

	r.fail = func(context.Context, agent.Session) error {
		r.fail = nil
		return &agent.Error{Kind: agent.Login, Message: "not yet"}
	}
	r.check(r.once())
	if st := r.status(); st.Scans != 1 || st.Error != "" {
		t.Errorf("status: %+v", st)
	}
}

func TestAnAgentThatExitsAtOnceHasFailedToStart(t *testing.T) {
	r := newRig(t)
	r.settings.Scan.Jobs, r.settings.Scan.MaxSessions = 1, 2
	r.fail = func(context.Context, agent.Session) error { return program.CLI{Name: "tool"}.Unfinished(1, "") }
	wantError(t, r.once(), "failed to start 3 times: tool did not finish")
}

func TestACapDoesNotHideThatEverySessionFailed(t *testing.T) {
	r := newRig(t)
	r.settings.Scan.MaxSessions = 2
	r.fail = func(context.Context, agent.Session) error { return errors.New("garbled") }
	wantError(t, r.once(), "every session of the scan failed; the last: garbled")
}

func TestAnOutageUsesNoAttempt(t *testing.T) {
	r := newRig(t)
	r.settings.Scan.MaxSessions = 1
	r.check(r.once())
	r.check(os.Rename(r.remote, r.remote+".away"))
	outages := 0
	_ = r.until(func(st Status) bool {
		if st.Stage == Retrying {
			if outages++; st.Attempts != 0 || !strings.Contains(st.Error, "cannot fetch") {
				t.Errorf("status: %+v", st)
			}
			if outages == 4 {
				r.check(os.Rename(r.remote+".away", r.remote))
			}
		}
		return st.Stage != Waiting
	})
	if st := r.status(); outages != 4 || st.Scans != 2 || st.Error != "" {
		t.Errorf("after %d outages: %+v", outages, st)
	}
}

func TestOneLockCoversEveryBranchAndSpelling(t *testing.T) {
	r := newRig(t)
	r.git(r.checkout, "push", "-q", "origin", "HEAD:refs/heads/other")
	other, err := Open(t.Context(), Target{Source: "file://" + r.remote + "/", Branch: "other", StateDirectory: t.TempDir()})
	r.check(err)
	_ = r.until(func(Status) bool {
		wantError(t, other.Run(t.Context(), r.settings), "patrolled already (branch trunk")
		if st, err := other.Status(); err != nil || st.Running {
			t.Errorf("the other branch: %+v, %v", st, err)
		}
		return false
	})
}

func TestADamagedOrNewerRecordIsLeftAlone(t *testing.T) {
	r := newRig(t)
	r.settings.Scan.MaxSessions = 1
	r.check(r.once())
	file := r.open().recordFile()
	for content, want := range map[string]string{`{"version": 2, "attempts": []}`: "newer bugbot", `{"version": 1`: "damaged", `null`: "damaged"} {
		r.check(os.WriteFile(file, []byte(content), 0o600))
		wantError(t, r.once(), want)
		if now, _ := os.ReadFile(file); string(now) != content {
			t.Errorf("%s became %s", content, now)
		}
	}
}
