package publish_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/fakegithub"
	"github.com/bugbot/bugbot/state"
)

func TestRootCauseDecidesAndNotTheTitle(t *testing.T) {
	r := newRig(t, total, last).scan()
	r.hub.Add(fakegithub.Issue{Title: last.Title, Body: "Another bug, under the same title.", Updated: lastYear})
	r.hub.Add(fakegithub.Issue{Title: "A pull request", Body: last.Snippet, PullRequest: true, Comments: []fakegithub.Comment{{Body: last.Snippet}}})
	r.fill(130)
	comments := append(slices.Repeat([]fakegithub.Comment{{Body: "+1"}}, 120), fakegithub.Comment{Body: "We are charged too little."})
	r.hub.Add(fakegithub.Issue{Title: "Invoices", Closed: true, Comments: comments})

	result := r.expect("duplicate submitted", 1)
	r.contains(result.Publish.Findings[0].URL, "/issues/133")
	r.sessions(2, 132)
	r.expect("", 1)
	r.sessions(0, 0)
}

func TestAnIssueFiledDuringTheComparisonIsSeen(t *testing.T) {
	r := newRig(t, total).scan()
	r.fill(1)
	r.tamper = func(_ agent.Session, answer string) string {
		r.hub.Add(fakegithub.Issue{Title: "Money", Body: "I was charged too little."})
		return answer
	}
	r.expect("duplicate", 0)
	r.sessions(2, 2)
}

func TestItsOwnIssueJoinsTheHistory(t *testing.T) {
	twin := last
	twin.Filed = total.Snippet
	r := newRig(t, total, twin).scan()
	r.expect("submitted duplicate", 1)
}

func TestOnlyNewAndEditedIssuesAreComparedAgain(t *testing.T) {
	r := newRig(t, total).scan()
	r.options.DryRun = true
	r.fill(150)
	r.hub.Add(fakegithub.Issue{Title: "Old", Comments: []fakegithub.Comment{{Body: "Hm."}}, Updated: lastYear})
	r.expect("dry_run", 0)
	r.sessions(2, 151)

	r.check(os.RemoveAll(filepath.Join(os.Getenv("XDG_CACHE_HOME"), "bugbot", "issues")))
	r.expect("dry_run", 0)
	r.sessions(0, 0)

	r.hub.Add(fakegithub.Issue{Title: "New"})
	r.hub.Edit(3, func(i *fakegithub.Issue) { i.Body = "Edited." })
	result := r.expect("dry_run", 0)
	r.sessions(1, 2)
	if also := result.Findings[0].Publication.Compared.Also; len(also) != 2 {
		t.Errorf("the state lists %v, want only the two recent issues", also)
	}

	r.hub.Edit(151, func(i *fakegithub.Issue) { // the issue itself shows no sign of it
		i.Updated, i.Comments[0].Body, i.Comments[0].Updated = lastYear, "charged too little", time.Now()
	})
	r.expect("duplicate", 0)
	r.sessions(1, 1)
}

func TestACappedComparisonGoesOnWhereItStopped(t *testing.T) {
	r := newRig(t, total).scan()
	r.options.DryRun, r.options.MaxSessions, r.options.Jobs = true, 2, 1
	r.fill(250)
	if result := r.expect("pending", 0); result.Passed || len(result.Findings[0].Publication.Compared.Also) > 0 {
		t.Errorf("a capped run passed, or lists what its watermark covers: %+v", result.Findings[0].Publication)
	}
	r.expect("dry_run", 0)
	r.sessions(1, 50)
}

func TestALongIssueIsReadToItsEnd(t *testing.T) {
	r := newRig(t, total).scan()
	long := slices.Repeat([]fakegithub.Comment{{Body: strings.Repeat("é", 30000)}}, 5)
	r.hub.Add(fakegithub.Issue{Title: "Long", Comments: append(long, fakegithub.Comment{Body: "charged too little"})})
	r.options.MaxSessions, r.options.Jobs = 2, 1
	r.expect("pending", 0)
	r.options.MaxSessions = 0
	r.expect("duplicate", 0)
	r.sessions(3, 3)
	for _, s := range r.asked {
		if len(s.Prompt) > 130<<10 {
			t.Errorf("a prompt has %d bytes", len(s.Prompt))
		}
	}
}

func TestNothingIsFiledOnABadAnswerOrAPartOfTheHistory(t *testing.T) {
	r := newRig(t, total).scan()
	r.fill(101)
	for _, request := range []string{"&page=2", "/issues/comments"} {
		r.hub.Fail(fakegithub.Fault{Request: request, Status: http.StatusNotFound})
		r.contains(r.expect("pending", 0).Publish.Stopped, "incomplete")
		r.sessions(0, 0)
	}
	r.hub.Fail()
	r.tamper = func(agent.Session, string) string { return `{"issues": []}` }
	r.contains(r.expect("pending", 0).Publish.Stopped, "is left out")
	r.options.Agents = nil
	r.contains(r.expect("pending", 0).Publish.Stopped, "no agent")
}

func TestCommentsAreFetchedByIssueWhenTheirListIsRefused(t *testing.T) {
	r := newRig(t, total).scan()
	r.hub.Add(fakegithub.Issue{Title: "Invoices", Comments: []fakegithub.Comment{{Body: "charged too little"}}})
	r.hub.Fail(fakegithub.Fault{Request: "/issues/comments", Status: http.StatusUnprocessableEntity})
	r.expect("duplicate", 0)
}

func TestAnUnsureAnswerWaitsForAPersonOrAnEdit(t *testing.T) {
	r := newRig(t, total).scan()
	r.options.DryRun = true
	r.hub.Add(fakegithub.Issue{Title: "Hm", Body: "An odd sum."})
	r.contains(r.expect("pending", 0).Publish.Findings[0].Reason, "unsure", "/issues/1", "--settle")
	result := r.expect("pending", 0)
	r.sessions(0, 0)
	r.settle(result, state.PublicationPending, "")
	r.expect("dry_run", 0)

	r.hub.Edit(1, func(i *fakegithub.Issue) { i.Body = "A very odd sum." })
	r.expect("pending", 0)
	r.hub.Edit(1, func(i *fakegithub.Issue) { i.Body = "It was the printer." })
	r.expect("dry_run", 0)
}

// The first publish files one of two findings. What is measured is the second, after someone has filed one more issue.
func BenchmarkSecondPublishAmong5000Issues(b *testing.B) {
	for range b.N {
		b.StopTimer()
		r := newRig(b, total, last).scan()
		r.fill(5000)
		r.publish.MaxIssues = 1
		r.expect("submitted pending", 1)
		sessions, requests := len(r.asked), len(r.hub.Exchanges())
		info, err := os.Stat(filepath.Join(r.dir, state.FileName))
		r.check(err)
		r.hub.Add(fakegithub.Issue{Title: "One more"})
		b.StartTimer()
		r.expect("submitted", 2)
		r.sessions(1, 2)
		b.ReportMetric(float64(sessions), "first-sessions")
		b.ReportMetric(float64(requests), "first-requests")
		b.ReportMetric(float64(len(r.asked)), "second-sessions")
		b.ReportMetric(float64(len(r.hub.Exchanges())-requests), "second-requests")
		b.ReportMetric(float64(info.Size()), "state-bytes")
	}
}
