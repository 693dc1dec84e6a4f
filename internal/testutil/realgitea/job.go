package realgitea

import (
	"net/http"

	"github.com/tidwall/gjson"
)

// Workflow is a file whose job waits for [Server.JobToken] once it is pushed to .gitea/workflows.
const Workflow = "on: push\njobs:\n  wait:\n    runs-on: test\n    steps:\n      - run: 'true'\n"

// JobToken takes a waiting Actions job as a runner would, and returns the job's token. The job is never run.
func (s *Server) JobToken() string {
	s.t.Helper()
	var runner gjson.Result
	call := func(method string, body Object) gjson.Result {
		req := s.request(http.MethodPost, "/api/actions/runner.v1.RunnerService/"+method, body)
		req.Header.Set("X-Runner-Uuid", runner.Get("uuid").Str)
		req.Header.Set("X-Runner-Token", runner.Get("token").Str)
		status, reply := s.read(http.DefaultClient.Do(req))
		if status != http.StatusOK {
			s.t.Fatalf("%s: %d %s", method, status, reply)
		}
		return gjson.Parse(reply)
	}
	invitation := s.Call(Admin, http.MethodPost, RepoPath+"/actions/runners/registration-token", nil).Get("token").Str
	runner = call("Register", Object{"name": "test", "token": invitation, "labels": []string{"test"}}).Get("runner")
	var token string
	s.await("a job", func() bool {
		token = call("FetchTask", Object{}).Get("task.context.token").Str
		return token != ""
	})
	return token
}
