// Package gitlab implements [forge.Forge] for a merge request on GitLab.
//
// It sends bodies as they are given. GitLab runs a line that starts with a slash as a command, so the caller must write none.
package gitlab

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/bugbot/bugbot/internal/forge"
)

type client struct {
	api    *gl.Client
	repo   string
	number int64
	url    string // of the request's page
}

// NewForge returns a client for the merge request at a. It sends nothing. The token may be "".
func NewForge(a forge.Address, token string) (forge.Forge, error) {
	// The library would only log a bad URL.
	if u, err := url.Parse(a.Server); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, fmt.Errorf("%q is not the URL of a GitLab server", a.Server)
	}
	var auth gl.AuthSource = gl.Unauthenticated{}
	if token != "" {
		auth = gl.AccessTokenAuthSource{Token: token}
	}
	api, err := gl.NewAuthSourceClient(auth,
		gl.WithBaseURL(a.Server), gl.WithHTTPClient(forge.HTTPClient()), gl.WithUserAgent("bugbot"),
		gl.WithoutRetries(), gl.WithCustomLimiter(noLimit{}), gl.WithDetailedNotFoundErrors(),
	)
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", a.Server, err)
	}
	page := fmt.Sprintf("%s/%s/-/merge_requests/%d", a.Server, a.Repo, a.Number)
	return &client{api: api, repo: a.Repo, number: int64(a.Number), url: page}, nil
}

// noLimit keeps the library from pacing calls by the headers of the first reply.
type noLimit struct{}

func (noLimit) Wait(context.Context) error { return nil }

func (c *client) Request(ctx context.Context) (forge.Request, error) {
	mr, reply, err := c.api.MergeRequests.GetMergeRequest(c.repo, c.number, nil, gl.WithContext(ctx))
	if err == nil && (mr == nil || mr.SHA == "") {
		err = errors.New("the merge request has no head commit yet")
	}
	if err != nil {
		return forge.Request{}, failed(reply, err)
	}
	// The request's own diff_refs do not follow the target branch.
	branch, reply, err := c.api.Branches.GetBranch(c.repo, mr.TargetBranch, gl.WithContext(ctx))
	if err == nil && (branch == nil || branch.Commit == nil) {
		err = errors.New("the target branch has no commit")
	}
	if err != nil {
		return forge.Request{}, failed(reply, err)
	}
	return forge.Request{URL: mr.WebURL, Title: mr.Title, Body: mr.Description, BaseBranch: mr.TargetBranch, Base: branch.Commit.ID, Head: mr.SHA}, nil
}

func (c *client) MayWrite(ctx context.Context, u forge.User) (bool, error) {
	// The library's own type lacks membership_state.
	var member struct {
		Level      gl.AccessLevelValue `json:"access_level"`
		Account    string              `json:"state"`
		Membership string              `json:"membership_state"` // only in paid editions
	}
	path := fmt.Sprintf("projects/%s/members/all/%d", gl.PathEscape(c.repo), u.ID)
	request, err := c.api.NewRequest(http.MethodGet, path, nil, []gl.RequestOptionFunc{gl.WithContext(ctx)})
	if err != nil {
		return false, failed(nil, err)
	}
	reply, err := c.api.Do(request, &member)
	err = failed(reply, err)
	switch refusal(err) {
	case http.StatusNotFound:
		return false, nil
	case http.StatusUnauthorized, http.StatusForbidden:
		return false, cannot(err)
	}
	if err != nil {
		return false, err
	}
	active := member.Account == "active" && (member.Membership == "" || member.Membership == "active")
	return active && member.Level >= gl.DeveloperPermissions, nil
}
