package fakegitlab

import (
	"fmt"
	"net/http"
)

type object = map[string]any

func (s *Server) routes() http.Handler {
	const repo = "/api/v4/projects/{project}"
	const mr = repo + "/merge_requests/{number}"
	mux := http.NewServeMux()
	for pattern, to := range map[string]route{
		"GET /api/v4/user": {answer: getUser},

		"GET " + repo + "/repository/branches/{branch}": {answer: s.getBranch, public: true},
		"GET " + repo + "/members/all/{user}":           {answer: getMember},

		"GET " + mr:                           {answer: s.getRequest, public: true},
		"GET " + mr + "/versions":             {answer: s.getVersions},
		"GET " + mr + "/discussions":          {answer: getDiscussions},
		"POST " + mr + "/discussions":         {answer: s.postDiscussion},
		"PUT " + mr + "/discussions/{thread}": {answer: putDiscussion},
		"POST " + mr + "/notes":               {answer: s.postNote},
		"PUT " + mr + "/notes/{note}":         {answer: s.putNote},
	} {
		mux.Handle(pattern, s.serve(to))
	}
	return mux
}

func getUser(c *call) (any, error) { return c.by, nil }

func (s *Server) getBranch(c *call) (any, error) {
	name := c.PathValue("branch")
	tips, err := s.repo.tips()
	if err == nil && tips[name] == "" {
		return nil, errNotFound
	}
	return object{"name": name, "commit": object{"id": tips[name]}}, err
}

func getMember(c *call) (any, error) {
	for _, u := range users {
		if fmt.Sprint(u.ID) == c.PathValue("user") && u.level > 0 {
			return object{"id": u.ID, "username": u.Role, "state": u.State, "access_level": u.level}, nil
		}
	}
	return nil, errNotFound
}

func (s *Server) getRequest(c *call) (any, error) {
	r := c.mr
	if err := s.refresh(r); err != nil {
		return nil, err
	}
	v := r.versions[0]
	return object{
		"iid": r.number, "title": r.title, "description": r.body, "state": "opened",
		"web_url":       fmt.Sprintf("%s/%s/-/merge_requests/%d", s.url, project, r.number),
		"source_branch": r.branch, "target_branch": targetBranch, "sha": v.Head,
		"diff_refs": object{"base_sha": v.Base, "start_sha": v.Start, "head_sha": v.Head},
	}, nil
}

func (s *Server) getVersions(c *call) (any, error) {
	err := s.refresh(c.mr)
	return page(c, c.mr.versions), err
}

func getDiscussions(c *call) (any, error) { return page(c, c.mr.discussions), nil }

func (s *Server) postDiscussion(c *call) (any, error) {
	d, err := s.start(c.mr, c.by, c.sent.Body, c.sent.Position)
	if err == nil {
		d.Individual, d.Notes[0].Resolvable = false, true
	}
	return d, err
}

func putDiscussion(c *call) (any, error) {
	if c.sent.Resolved == nil {
		return nil, errBadRequest
	}
	return c.mr.resolve(c.by, c.PathValue("thread"), *c.sent.Resolved)
}

func (s *Server) postNote(c *call) (any, error) {
	d, err := s.start(c.mr, c.by, c.sent.Body, nil)
	if err != nil {
		return nil, err
	}
	return d.Notes[0], nil
}

func (s *Server) putNote(c *call) (any, error) {
	return s.edit(c.mr, c.by, int64(positive(c.PathValue("note"), 0)), c.sent.Body)
}
