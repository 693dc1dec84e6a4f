// Package gitea implements [forge.Forge] for Gitea and Forgejo.
//
// Neither has threads: a comment on a line belongs to a review, and the page joins those that share a path and a line.
// A comment keeps its line number through every push, and a reply copies it, so the two name a thread.
package gitea

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/bugbot/bugbot/internal/forge"
)

type client struct {
	sdk         *sdk.Client
	owner, repo string
	number      int64

	self        int64            // the token's user; 0 until it is known
	ownThreads  map[string]bool  // where it has commented
	readReviews map[int64]bool   // those that ownThreads accounts for
	anchors     map[string]int64 // by thread, the comment that is marked when it is resolved
	diff        string
	diffOf      string // the commit at the head of diff
}

// NewForge returns a client for the request at a, and makes no call. token may be "".
func NewForge(a forge.Address, token string) (forge.Forge, error) {
	owner, repo, _ := strings.Cut(a.Repo, "/")
	if owner == "" || repo == "" || strings.Contains(repo, "/") {
		return nil, fmt.Errorf("the repository %q is not of the form owner/name", a.Repo)
	}
	// With no version given, the SDK would ask the server for it.
	api, err := sdk.NewClient(a.Server, sdk.SetGiteaVersion(""), sdk.SetToken(token), sdk.SetHTTPClient(forge.HTTPClient()))
	if err != nil {
		return nil, fmt.Errorf("set up the client for %s: %w", a.Server, err)
	}
	return &client{sdk: api, owner: owner, repo: repo, number: int64(a.Number), ownThreads: map[string]bool{}, readReviews: map[int64]bool{}}, nil
}

func (c *client) Request(ctx context.Context) (forge.Request, error) {
	pull, reply, err := c.api(ctx).GetPullRequest(c.owner, c.repo, c.number)
	if err != nil {
		return forge.Request{}, failed(reply, err)
	}
	// Gitea answers 200 and null when it cannot read the repository.
	if pull.Base == nil || pull.Head == nil {
		return forge.Request{}, &forge.Error{Status: reply.StatusCode, Message: "the pull request has no branches"}
	}
	return forge.Request{URL: pull.HTMLURL, Title: pull.Title, Body: pull.Body, BaseBranch: pull.Base.Ref, Base: pull.Base.Sha, Head: pull.Head.Sha}, nil
}

// identify learns whose token it has. An Actions job's token is told too: its user has a negative ID.
func (c *client) identify(ctx context.Context) error {
	if c.self != 0 {
		return nil
	}
	user, reply, err := c.api(ctx).GetMyUserInfo()
	if err != nil {
		return failed(reply, fmt.Errorf("ask whose token this is: %w", err))
	}
	if user.ID == 0 {
		return &forge.Error{Status: http.StatusUnauthorized, Message: "the token belongs to no user"}
	}
	c.self = user.ID
	return nil
}

func (c *client) isSelf(u *sdk.User) bool { return u != nil && u.ID == c.self }

func (c *client) api(ctx context.Context) *sdk.Client {
	c.sdk.SetContext(ctx)
	return c.sdk
}

func failed(reply *sdk.Response, err error) error {
	if reply == nil {
		return forge.Failed(nil, err)
	}
	return forge.Failed(reply.Response, err)
}

func answered(reply *sdk.Response, status int) bool {
	return reply != nil && reply.StatusCode == status
}
