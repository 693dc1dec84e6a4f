package patrol

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/testutil/fakeagent"
	"github.com/bugbot/bugbot/internal/testutil/fakegithub"
	"github.com/bugbot/bugbot/state"
)

func (r *rig) github() *fakegithub.Server {
	hub := fakegithub.Start(r.remote)
	r.t.Cleanup(hub.Close)
	r.t.Setenv(fakegithub.TokenVariable, fakegithub.Token)
	r.script.Bugs = []fakeagent.Bug{divides}
	r.settings.Publish.Host, r.settings.Publish.Repo = hub.URL, fakegithub.Repo
	return hub
}

func TestAFindingIsFiledOnceAtThePinnedCommit(t *testing.T) {
	r := newRig(t)
	hub := r.github()
	pinned := r.git(r.checkout, "rev-parse", "HEAD")
	_ = r.until(func(st Status) bool {
		if st.Stage == Publishing && st.Scans == 0 {
			r.push("notes.md", "pushed during the scan\n")
		}
		return st.Scans < 3
	})
	posted := hub.Posted()
	if st := r.status(); len(posted) != 1 || !strings.Contains(posted[0].Body, pinned) || st.Publications[state.PublicationSubmitted] != 1 || !st.Exhausted {
		t.Errorf("posted %+v; status %+v", posted, st)
	}
}

func TestARejectedFindingGoesStaleWithItsCode(t *testing.T) {
	r := newRig(t)
	hub := r.github()
	hub.Fail(fakegithub.Fault{Request: "POST", Status: http.StatusUnprocessableEntity})
	if _, failed := errors.AsType[*Failure](r.once()); !failed {
		t.Error("a rejected issue is no failure")
	}
	if st := r.status(); st.Attempts != 0 || st.Publications[state.PublicationPending] != 1 {
		t.Errorf("status: %+v", st)
	}
	hub.Fail()
	r.push("a.rb", sound)
	r.check(r.once())
	if st := r.status(); st.Attempts != 0 || st.Publications[state.PublicationStale] != 1 || len(hub.Posted()) != 0 {
		t.Errorf("status: %+v", st)
	}
}

func TestNothingIsSpentWithoutAToken(t *testing.T) {
	r := newRig(t)
	r.github()
	t.Setenv(fakegithub.TokenVariable, "")
	wantError(t, r.once(), "no token")
	if n := len(r.spent()); n > 0 {
		t.Errorf("%d sessions were held", n)
	}
}
