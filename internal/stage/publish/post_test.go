package publish_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/fakegithub"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
	"github.com/bugbot/bugbot/state"
)

func TestTheWorstIsFiledFirstWithAHarmlessBody(t *testing.T) {
	worst := last
	worst.File, worst.Severity = "ü (1).js", "S3"
	worst.Description = "Ask @octocat about #12 <!-- " + fakegithub.Token
	r := newRig(t, total, worst).scan()
	r.publish.MaxIssues, r.publish.Labels = 1, []string{"bug"}
	r.hub.Hook(func(request string, _ bool) {
		if s, err := state.Load(filepath.Join(r.dir, state.FileName)); strings.HasPrefix(request, "POST") && (err != nil || s.Publications()[state.PublicationPosting] != 1) {
			t.Errorf("a post was sent before it was saved (%v)", err)
		}
	})
	result := r.expect("submitted pending", 1)
	issue := r.hub.Posted()[0]
	r.contains(issue.Body, "A language model found", "## Root cause", "Call it:", worst.Snippet, "## Why it was confirmed",
		"/blob/"+r.git("rev-parse", "HEAD")+"/%C3%BC%20%281%29.js#L2\n", "<!-- bugbot request "+result.Findings[0].Publication.Requests[0])
	for _, harmful := range []string{"@octocat", "#12", " <!--", fakegithub.Token} {
		if strings.Contains(issue.Body, harmful) {
			t.Errorf("the body has %q:\n%s", harmful, issue.Body)
		}
	}
	if issue.Title != worst.Title || !slices.Equal(issue.Labels, r.publish.Labels) || !result.Passed {
		t.Errorf("filed %+v; passed: %v", issue, result.Passed)
	}
}

func TestALostReplyIsLookedForAndNotRepeated(t *testing.T) {
	r := newRig(t, total).scan()
	r.hub.Fail(fakegithub.Fault{Request: "POST", Applied: true})
	r.contains(r.expect("submitted", 1).Publish.Findings[0].URL, "/issues/1")
	r.expect("", 1)
}

func TestAnUnknownOutcomeWaitsUntilItIsSettled(t *testing.T) {
	r := newRig(t, total).scan()
	r.hub.Fail(fakegithub.Fault{Request: "POST", Status: http.StatusServiceUnavailable, Times: 1})
	r.expect("uncertain", 0)
	result := r.expect("uncertain", 0)
	if result.Passed {
		t.Error("it passed")
	}
	r.settle(result, state.PublicationPending, "")
	r.hub.Add(fakegithub.Issue{Title: "Late", Body: "<!-- bugbot request " + result.Findings[0].Publication.Requests[0] + " -->"})
	r.expect("submitted", 0)
	if _, err := bugbot.Settle(t.Context(), r.options, "cart.js:2", state.PublicationPending, ""); err == nil {
		t.Error("a finding that is filed became pending")
	}
}

func TestARejectionLeavesTheFindingPending(t *testing.T) {
	r := newRig(t, total).scan()
	for _, status := range []int{http.StatusForbidden, http.StatusGone, http.StatusUnprocessableEntity} {
		r.hub.Fail(fakegithub.Fault{Request: "POST", Status: status})
		result := r.expect("pending", 0)
		r.contains(result.Publish.Findings[0].Reason, strconv.Itoa(status))
		if result.Passed || len(result.Findings[0].Publication.Requests) > 0 {
			t.Errorf("%d: it passed, or kept the request", status)
		}
	}
	r.hub.Configure(fakegithub.Settings{NoIssues: true})
	r.contains(r.expect("pending", 0).Publish.Stopped, "turned off")
}

func TestRateLimitsAreObeyed(t *testing.T) {
	r := newRig(t, total).scan()
	reset := strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10)
	r.hub.Fail(fakegithub.Fault{Status: http.StatusForbidden, Header: http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {reset}}})
	r.contains(r.expect("pending", 0).Publish.Stopped, "rate limit")
	if n := len(r.hub.Exchanges()); n != 1 {
		t.Errorf("%d requests were sent to a server whose limit is used up", n)
	}
	r.hub.Fail(fakegithub.Fault{Request: "POST", Times: 1, Status: http.StatusForbidden, Header: http.Header{"Retry-After": {"2"}}})
	began := time.Now()
	if r.expect("submitted", 1); time.Since(began) < 2*time.Second {
		t.Error("it did not wait")
	}
}

func TestOnlyAJudgeOrAProofConfirms(t *testing.T) {
	refuted := last
	refuted.Verdict = "refuted"
	r := newRig(t, total, refuted)
	r.options.Verify = bugbot.VerifyNone
	r.scan().expect("", 0)

	r.options.Verify = ""
	r.scan()
	r.check(state.Update(filepath.Join(r.dir, state.FileName), func(s *state.State) error {
		s.Lookup("cart.js:2").Ruling().Replay = true
		return nil
	}))
	r.expect("", 0)
}

func TestAFindingDismissedDuringTheRunIsNotFiled(t *testing.T) {
	r := newRig(t, total).scan()
	r.fill(1)
	r.tamper = func(_ agent.Session, answer string) string {
		if _, err := bugbot.Dismiss(t.Context(), r.options, "cart.js:2", "intended"); err != nil {
			t.Error(err)
		}
		return answer
	}
	r.expect("stale", 0)
}

func TestTheLinkIsToTheJudgedTextOnTheRemote(t *testing.T) {
	r := newRig(t, total)
	r.options.DryRun = true
	r.write(total.File, "// cart\r\n\r\n"+strings.ReplaceAll(code(total), "\n", "\r\n"))
	r.contains(r.scan().expect("pending", 0).Publish.Findings[0].Reason, "no commit on the remote")
	r.push("other")
	r.expect("pending", 0)
	judged := "/blob/" + r.git("rev-parse", "HEAD") + "/cart.js#L4\n"
	r.publish.Branch = "other"
	r.contains(r.expect("dry_run", 0).Publish.Findings[0].Body, judged)

	r.write(total.File, "function g() {\n  return 1\n}\n\n// cart\n\n"+code(total))
	r.push("other")
	r.contains(r.expect("dry_run", 0).Publish.Findings[0].Body, judged)

	r.write(total.File, strings.Replace(code(total), "{\n", "{\n  count = -count\n", 1))
	r.push("other")
	if counts := r.expect("", 0).State.Publications(); counts[state.PublicationStale] != 1 {
		t.Errorf("after an edit the counts are %v", counts)
	}
	r.scan().expect("dry_run", 0)
}

func TestVulnerabilitiesStayOffAPublicRepository(t *testing.T) {
	hole := last
	hole.Evidence = "A crafted index reaches list.js:2."
	r := newRig(t, total, hole).scan()
	r.options.DryRun = true
	r.expect("dry_run dry_run", 0)
	r.hub.Configure(fakegithub.Settings{Public: true})
	r.contains(r.expect("dry_run pending", 0).Publish.Findings[1].Reason, `"crafted"`, "--allow-vulnerabilities")
	r.publish.Vulnerabilities = true
	saved, err := os.ReadFile(r.expect("dry_run dry_run", 0).Publish.Findings[1].File)
	r.check(err)
	r.contains(string(saved), hole.Title, "crafted")
}

func TestTheVerifyCommandBlocksFiling(t *testing.T) {
	testenv.Need(t, "sh")
	r := newRig(t, total, last).scan()
	r.options.DryRun = true
	r.publish.Verify = []string{filepath.Join(r.dir, "missing")}
	r.contains(r.expect("pending pending", 0).Publish.Stopped, "verify command")

	r.publish.Verify = []string{"sh", "-c", `: >litter; echo "$BUG_COMMIT/$GH_ENTERPRISE_TOKEN/"; case $BUG_FINDING in *'"file":"cart.js"'*) test -f cart.js;; *) exit 4;; esac`}
	r.contains(r.expect("dry_run invalid", 0).Publish.Findings[1].Reason, "exited with 4", r.git("rev-parse", "HEAD")+"//")
	if _, err := os.Stat(filepath.Join(r.dir, "litter")); err == nil {
		t.Error("it ran in the user's tree")
	}
	r.publish.Verify = nil
	r.expect("dry_run", 0)
}
