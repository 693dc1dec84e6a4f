package publish_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/testutil/fakegithub"
	"github.com/bugbot/bugbot/internal/testutil/githubspec"
)

func TestRequestsAndRepliesFitGitHubsDescription(t *testing.T) {
	spec := githubspec.LoadOpenAPI(t)
	r := newRig(t, total).scan()
	r.fill(101)
	r.hub.Add(fakegithub.Issue{Title: "A pull request", PullRequest: true})
	r.hub.Add(fakegithub.Issue{Title: "Talk", Comments: []fakegithub.Comment{{Body: "Hm."}}})
	r.commit() // one that the remote lacks
	r.publish.Labels = []string{"bug"}
	faults := []fakegithub.Fault{{Request: "/issues/comments", Times: 1, Status: http.StatusUnprocessableEntity}}
	rejections := []int{http.StatusForbidden, http.StatusGone, http.StatusUnprocessableEntity}
	for _, status := range rejections {
		faults = append(faults, fakegithub.Fault{Request: "POST", Times: 1, Status: status})
	}
	r.hub.Fail(faults...)
	for _, status := range rejections {
		r.contains(r.expect("pending", 0).Publish.Findings[0].Reason, strconv.Itoa(status))
	}
	r.expect("submitted", 1)

	kinds := map[string]bool{}
	for _, x := range r.hub.Exchanges() {
		if kind := fmt.Sprint(x.Method, x.Route, x.Status, strings.Count(x.URI, "=")); !kinds[kind] {
			kinds[kind] = true
			spec.Check(x)
		}
	}
	if len(kinds) < 12 {
		t.Errorf("only these kinds of exchange were checked: %v", kinds)
	}
}
