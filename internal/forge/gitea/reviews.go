package gitea

import (
	"context"
	"fmt"
	"strconv"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/bugbot/bugbot/internal/forge"
)

// reviews returns those that the token may see, and how many it may not: the drafts of others.
func (c *client) reviews(ctx context.Context) (all []*sdk.PullReview, hidden int, err error) {
	// The server may cap the page size, and drops hidden reviews from a page after it has cut it.
	// So neither a short page nor an empty one is the last, but no page is longer than the true size.
	size, total := 1, 0
	for page := 1; ; page++ {
		options := sdk.ListPullReviewsOptions{ListOptions: sdk.ListOptions{Page: page, PageSize: 50}}
		some, reply, err := c.api(ctx).ListPullReviews(c.owner, c.repo, c.number, options)
		if err != nil {
			return nil, 0, failed(reply, err)
		}
		count, err := strconv.Atoi(reply.Header.Get("X-Total-Count"))
		if err != nil {
			return nil, 0, failed(reply, fmt.Errorf("count the reviews: %w", err))
		}
		if count < total { // the later ones moved up, so one may have been missed
			return nil, 0, &forge.Error{Status: reply.StatusCode, Message: "a review was deleted while they were being listed"}
		}
		all, size, total = append(all, some...), max(size, len(some)), count
		if page*size >= total {
			return all, total - len(all), nil
		}
	}
}

// readReview returns a review's comments, in no order, and notes where its own are.
func (c *client) readReview(ctx context.Context, r *sdk.PullReview) ([]*sdk.PullReviewComment, error) {
	if r.CodeCommentsCount == 0 {
		return nil, nil
	}
	comments, reply, err := c.api(ctx).ListPullReviewComments(c.owner, c.repo, c.number, r.ID)
	if err != nil {
		return nil, failed(reply, err)
	}
	c.readReviews[r.ID] = true
	for _, comment := range comments {
		if c.isSelf(comment.Reviewer) {
			c.ownThreads[threadOf(comment)] = true
		}
	}
	return comments, nil
}

func threadOf(c *sdk.PullReviewComment) string {
	if c.LineNum == 0 {
		return threadAt(c.Path, -int(c.OldLineNum))
	}
	return threadAt(c.Path, int(c.LineNum))
}

// threadAt names a thread. A line on the old side of the diff is negative.
func threadAt(path string, line int) string { return fmt.Sprintf("%d:%s", line, path) }
