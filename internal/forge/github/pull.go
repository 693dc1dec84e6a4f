package github

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	gh "github.com/google/go-github/v93/github"
	"github.com/shurcooL/githubv4"

	"github.com/bugbot/bugbot/internal/forge"
)

// A pull is one pull request.
type pull struct {
	Target
	number int
	token  string
	rest   *gh.Client
	graph  *githubv4.Client
}

// NewForge returns a client for a pull request. The token may be "". It sends nothing.
func NewForge(a forge.Address, token string) (forge.Forge, error) {
	t, err := Locate(a.Server, a.Repo, "")
	if err != nil {
		return nil, err
	}
	p := &pull{Target: t, number: a.Number, token: token}
	if p.rest, err = newAPI(t, token); err != nil {
		return nil, err
	}
	p.graph = githubv4.NewEnterpriseClient(graphURL(t), &http.Client{Transport: graphTransport{p}})
	return p, nil
}

func (p *pull) Request(ctx context.Context) (forge.Request, error) {
	pr, r, err := p.rest.PullRequests.Get(ctx, p.Owner, p.Name, p.number)
	if err != nil {
		return forge.Request{}, p.failed(r, err)
	}
	// base.sha does not follow the branch.
	branch := pr.GetBase().GetRef()
	tip, r, err := p.rest.Git.GetRef(ctx, p.Owner, p.Name, "heads/"+branch)
	if err != nil {
		return forge.Request{}, p.failed(r, err)
	}
	base, head := tip.GetObject().GetSHA(), pr.GetHead().GetSHA()
	if base == "" || head == "" {
		return forge.Request{}, &forge.Error{Status: r.StatusCode, Message: "the reply names no commit"}
	}
	return forge.Request{URL: pr.GetHTMLURL(), Title: pr.GetTitle(), Body: pr.GetBody(), BaseBranch: branch, Base: base, Head: head}, nil
}

func (p *pull) MayWrite(ctx context.Context, u forge.User) (bool, error) {
	if u.Login == "" {
		return false, nil
	}
	level, r, err := p.rest.Repositories.GetPermissionLevel(ctx, p.Owner, p.Name, url.PathEscape(u.Login))
	switch err := p.failed(r, err); {
	case refusedWith(err, http.StatusNotFound):
		return false, nil
	case refusedWith(err, http.StatusForbidden):
		return false, cannot(err)
	case err != nil:
		return false, err
	case u.ID != 0 && u.ID != level.GetUser().GetID(): // the login is someone else's
		return false, nil
	}
	return level.GetPermission() == "write" || level.GetPermission() == "admin", nil
}

func (p *pull) Post(ctx context.Context, body string) error {
	_, r, err := p.rest.Issues.CreateComment(ctx, p.Owner, p.Name, p.number, gh.IssueCommentRequest{Body: body})
	return p.failed(r, err)
}

func (p *pull) OpenThread(ctx context.Context, at forge.Place, body string) error {
	_, r, err := p.rest.PullRequests.CreateComment(ctx, p.Owner, p.Name, p.number, gh.CreatePullRequestCommentRequest{
		Body: body, CommitID: at.Commit, Path: at.Path, Line: &at.Line, Side: new("RIGHT"),
	})
	failure := p.failed(r, err)
	if refusedWith(failure, http.StatusUnprocessableEntity) && slices.ContainsFunc(details(err), aboutPlace) {
		return cannot(failure)
	}
	return failure
}

func aboutPlace(e gh.Error) bool {
	field := strings.TrimPrefix(e.Field, "pull_request_review_thread.")
	return slices.Contains([]string{"line", "path", "position", "diff_hunk", "commit_id", "end_commit_oid"}, field)
}

func (p *pull) Edit(ctx context.Context, c forge.Comment, body string) error {
	id, err := strconv.ParseInt(c.ID, 10, 64)
	if err != nil {
		return cannot(err)
	}
	var r *gh.Response
	if c.Thread == "" {
		_, r, err = p.rest.Issues.UpdateComment(ctx, p.Owner, p.Name, id, gh.IssueCommentRequest{Body: body})
	} else {
		_, r, err = p.rest.PullRequests.UpdateComment(ctx, p.Owner, p.Name, id, gh.UpdatePullRequestCommentRequest{Body: body})
	}
	return p.failed(r, err)
}

func (p *pull) Resolve(ctx context.Context, c forge.Comment, resolved bool) (err error) {
	type payload struct{ Thread struct{ ID string } }
	switch {
	case c.Thread == "":
		return forge.ErrCannot
	case resolved:
		var m struct {
			Payload payload `graphql:"resolveReviewThread(input: $input)"`
		}
		err = p.graph.Mutate(ctx, &m, githubv4.ResolveReviewThreadInput{ThreadID: c.Thread}, nil)
	default:
		var m struct {
			Payload payload `graphql:"unresolveReviewThread(input: $input)"`
		}
		err = p.graph.Mutate(ctx, &m, githubv4.UnresolveReviewThreadInput{ThreadID: c.Thread}, nil)
	}
	if err = graphFailed(err); refusedWith(err, http.StatusForbidden) {
		return cannot(err)
	}
	return err
}
