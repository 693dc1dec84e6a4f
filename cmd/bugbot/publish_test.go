package main

import (
	"fmt"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/bugbot/bugbot/internal/testutil/fakegithub"
	"github.com/bugbot/bugbot/state"
)

func init() {
	scriptCommands["publish-hub"] = cmdPublishHub
	scriptCommands["publish-kills"] = cmdPublishKills
}

func startPublishHub(ts *testscript.TestScript) *fakegithub.Server {
	hub := fakegithub.Start(ts.MkAbs("."))
	ts.Defer(hub.Close)
	hub.Add(fakegithub.Issue{Title: "A wish", Body: "Please add a feature."})
	ts.Setenv(fakegithub.TokenVariable, fakegithub.Token)
	ts.Setenv("HUB", hub.URL)
	return hub
}

// publish-hub N starts a fake GitHub at $HUB that has all commits of the repository and one issue, and fails its first N posts with a 503.
func cmdPublishHub(ts *testscript.TestScript, _ bool, args []string) {
	hub := startPublishHub(ts)
	if n, _ := strconv.Atoi(args[0]); n > 0 {
		hub.Fail(fakegithub.Fault{Request: "POST", Times: n, Status: http.StatusServiceUnavailable})
	}
}

// publish-kills kills a publish of the state's one finding before and after each of its requests takes
// effect, runs it again, and checks that the finding ends up filed exactly once.
func cmdPublishKills(ts *testscript.TestScript, _ bool, _ []string) {
	path := ts.MkAbs(state.FileName)
	judged, err := state.Load(path)
	ts.Check(err)
	publication := func() (string, *state.Publication) {
		s, err := state.Load(path)
		ts.Check(err)
		return s.Sorted()[0].ID, s.Sorted()[0].Publication
	}
	for step, killed := int32(1), true; killed; step++ {
		ts.Check(judged.Save(path))
		hub := startPublishHub(ts)
		args := []string{"publish", "--host", hub.URL, "--repo", fakegithub.Repo}
		cmd := exec.Command("bugbot", args...)
		cmd.Dir = ts.MkAbs(".")
		for _, name := range []string{"PATH", "HOME", "FAKE_SCRIPT", "FAKE_LOG", fakegithub.TokenVariable} {
			cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
		}
		var steps atomic.Int32
		started, ended := make(chan struct{}), make(chan struct{})
		hub.Hook(func(request string, applied bool) {
			// A read changes nothing, so one kill at each will do.
			if post := strings.HasPrefix(request, "POST"); (post || !applied) && steps.Add(1) == step {
				<-started
				_ = cmd.Process.Kill() // the count of steps shows that it lived
				<-ended
				if post && !applied {
					panic(http.ErrAbortHandler) // the request never arrives
				}
			}
		})
		ts.Check(cmd.Start())
		close(started)
		_ = cmd.Wait() // what counts is the state
		close(ended)
		hub.Hook(nil)
		killed = steps.Load() >= step

		_ = ts.Exec("bugbot", args...)
		if id, pub := publication(); pub.Status == state.PublicationUncertain && len(hub.Posted()) == 0 {
			fmt.Fprintln(ts.Stderr(), "uncertain")
			ts.Check(ts.Exec("bugbot", "publish", "--settle", id, "--as", "pending"))
			ts.Check(ts.Exec("bugbot", args...))
		}
		if _, pub := publication(); pub.Status != state.PublicationSubmitted || len(hub.Posted()) != 1 {
			ts.Fatalf("after a kill at step %d there are %d posts, and the publication is %+v", step, len(hub.Posted()), pub)
		}
		if !killed {
			fmt.Fprintln(ts.Stdout(), step-1, "kills")
		}
	}
}
