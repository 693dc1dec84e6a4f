package gitea

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/bugbot/bugbot/internal/forge"
)

// A post is a comment with the number that orders those of one second.
type post struct {
	forge.Comment
	id int64
}

func (c *client) Comments(ctx context.Context) ([]forge.Comment, error) {
	if err := c.identify(ctx); err != nil {
		return nil, err
	}
	// This list has no pages: each would be the whole of it.
	plain, reply, err := c.api(ctx).ListIssueComments(c.owner, c.repo, c.number, sdk.ListIssueCommentOptions{ListOptions: sdk.ListOptions{Page: -1}})
	if err != nil {
		return nil, failed(reply, err)
	}
	posts, err := c.reviewPosts(ctx)
	if err != nil {
		return nil, err
	}
	for _, p := range plain {
		posts = append(posts, c.newPost(p.ID, p.Poster, p.Body, p.HTMLURL, p.Created))
	}
	slices.SortFunc(posts, func(a, b post) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.id, b.id)) })
	return c.joinThreads(posts), nil
}

func (c *client) reviewPosts(ctx context.Context) ([]post, error) {
	reviews, _, err := c.reviews(ctx)
	if err != nil {
		return nil, err
	}
	clear(c.ownThreads)
	clear(c.readReviews)
	var posts []post
	for _, r := range reviews {
		if r.State == sdk.ReviewStatePending {
			continue
		}
		if r.Body != "" {
			p := c.newPost(r.ID, r.Reviewer, r.Body, r.HTMLURL, r.Submitted)
			p.ID = "review-" + p.ID // reviews are numbered apart from comments
			posts = append(posts, p)
		}
		comments, err := c.readReview(ctx, r)
		if err != nil {
			return nil, err
		}
		for _, comment := range comments {
			p := c.newPost(comment.ID, comment.Reviewer, comment.Body, comment.HTMLURL, comment.Created)
			p.Thread, p.Resolved = threadOf(comment), comment.Resolver != nil
			posts = append(posts, p)
		}
	}
	return posts, nil
}

func (c *client) newPost(id int64, by *sdk.User, body, url string, created time.Time) post {
	comment := forge.Comment{ID: fmt.Sprint(id), URL: url, Own: c.isSelf(by), Body: body, Created: created}
	if by != nil {
		comment.Author = forge.User{ID: by.ID, Login: by.UserName}
	}
	return post{comment, id}
}

// joinThreads gives each comment the state of its thread, which Gitea keeps on the first comment.
// Its own first comment goes before that, so that it never resolves what a person began on the same line.
func (c *client) joinThreads(posts []post) []forge.Comment {
	first := map[string]post{}
	c.anchors = map[string]int64{}
	for _, p := range posts {
		if earlier, ok := first[p.Thread]; p.Thread != "" && (!ok || p.Own && !earlier.Own) {
			first[p.Thread], c.anchors[p.Thread] = p, p.id
		}
	}
	comments := make([]forge.Comment, len(posts))
	for i, p := range posts {
		comments[i] = p.Comment
		comments[i].Resolved = first[p.Thread].Resolved
	}
	return comments
}

func (c *client) Post(ctx context.Context, body string) error {
	_, reply, err := c.api(ctx).CreateIssueComment(c.owner, c.repo, c.number, sdk.CreateIssueCommentOption{Body: body})
	return failed(reply, err)
}

func (c *client) Edit(ctx context.Context, comment forge.Comment, body string) error {
	id, err := strconv.ParseInt(comment.ID, 10, 64)
	if err != nil {
		return fmt.Errorf("edit the text of a review: %w", forge.ErrCannot)
	}
	_, reply, err := c.api(ctx).EditIssueComment(c.owner, c.repo, id, sdk.EditIssueCommentOption{Body: body})
	return failed(reply, err)
}
