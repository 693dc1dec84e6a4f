package gitea

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/bugbot/bugbot/internal/forge"
)

func (c *client) OpenThread(ctx context.Context, at forge.Place, body string) error {
	if err := c.checkShown(ctx, at); err != nil {
		return err
	}
	if err := c.prepareReview(ctx); err != nil {
		return err
	}
	if c.ownThreads[threadAt(at.Path, at.Line)] {
		return fmt.Errorf("open a second thread on %s:%d: %w", at.Path, at.Line, forge.ErrCannot)
	}
	_, reply, err := c.api(ctx).CreatePullReview(c.owner, c.repo, c.number, sdk.CreatePullReviewOptions{
		State:    sdk.ReviewStateComment,
		CommitID: at.Commit,
		Comments: []sdk.CreatePullReviewComment{{Path: at.Path, NewLineNum: int64(at.Line), Body: body}},
	})
	return failed(reply, err)
}

// prepareReview deletes its own drafts, which would fail the next review or go out with it, and brings ownThreads up to date.
// It asks the server each time, since a call that failed may have left either a draft or a thread.
func (c *client) prepareReview(ctx context.Context) error {
	if err := c.identify(ctx); err != nil {
		return err
	}
	reviews, hidden, err := c.reviews(ctx)
	if err != nil {
		return err
	}
	// For a user with a negative ID, Gitea takes anyone's draft to be theirs, and would publish it.
	if c.self < 0 && hidden > 0 {
		return fmt.Errorf("open a thread with a job's token while someone drafts a review: %w", forge.ErrCannot)
	}
	for _, r := range reviews {
		switch {
		case !c.isSelf(r.Reviewer) || c.readReviews[r.ID]:
		case r.State == sdk.ReviewStatePending:
			if err := c.deleteDraft(ctx, r); err != nil {
				return err
			}
		default:
			if _, err := c.readReview(ctx, r); err != nil {
				return err
			}
		}
	}
	return nil
}

// deleteDraft deletes what a failed call has left. It spares the words of a person whose token this is.
func (c *client) deleteDraft(ctx context.Context, r *sdk.PullReview) error {
	comments, reply, err := c.api(ctx).ListPullReviewComments(c.owner, c.repo, c.number, r.ID)
	if err != nil {
		return failed(reply, err)
	}
	if r.Body != "" || slices.ContainsFunc(comments, func(c *sdk.PullReviewComment) bool { return !strings.HasPrefix(c.Body, forge.MarkerPrefix) }) {
		return fmt.Errorf("open a thread while the token's owner drafts a review: %w", forge.ErrCannot)
	}
	return failed(c.api(ctx).DeletePullReview(c.owner, c.repo, c.number, r.ID))
}

func (c *client) Resolve(ctx context.Context, comment forge.Comment, resolved bool) error {
	id, err := strconv.ParseInt(comment.ID, 10, 64)
	if err != nil || comment.Thread == "" {
		return fmt.Errorf("resolve a comment that is on no line: %w", forge.ErrCannot)
	}
	mark := c.api(ctx).UnresolvePullReviewComment
	if resolved {
		mark = c.api(ctx).ResolvePullReviewComment
	}
	reply, err := mark(c.owner, c.repo, cmp.Or(c.anchors[comment.Thread], id))
	if err = failed(reply, err); forge.Denied(err) || answered(reply, http.StatusMethodNotAllowed) {
		return fmt.Errorf("resolve a thread: %w", forge.ErrCannot)
	}
	return err
}
