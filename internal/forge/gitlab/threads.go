package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/bugbot/bugbot/internal/forge"
)

// GitLab gives no code for a position that does not fit, only the names of the fields at fault.
var aboutPosition = regexp.MustCompile(`line_code|position|new-style diff notes`)

func (c *client) OpenThread(ctx context.Context, at forge.Place, body string) error {
	v, err := c.version(ctx, at.Commit)
	if err != nil {
		return err
	}
	position := &gl.PositionOptions{
		PositionType: new("text"), BaseSHA: &v.BaseCommitSHA, StartSHA: &v.StartCommitSHA, HeadSHA: &v.HeadCommitSHA,
		OldPath: new(cmp.Or(at.OldPath, at.Path)), NewPath: &at.Path, NewLine: new(int64(at.Line)),
	}
	if at.OldLine != 0 {
		position.OldLine = new(int64(at.OldLine))
	}
	options := &gl.CreateMergeRequestDiscussionOptions{Body: &body, Position: position}
	_, reply, err := c.api.Discussions.CreateMergeRequestDiscussion(c.repo, c.number, options, gl.WithContext(ctx))
	err = failed(reply, err)
	if refusal(err) == http.StatusBadRequest && aboutPosition.MatchString(err.Error()) {
		return cannot(err)
	}
	return err
}

// version returns the latest diff of the request that ends at head.
func (c *client) version(ctx context.Context, head string) (*gl.MergeRequestDiffVersion, error) {
	newestFirst, err := everyPage(func(page gl.ListOptions) ([]*gl.MergeRequestDiffVersion, *gl.Response, error) {
		return c.api.MergeRequests.GetMergeRequestDiffVersions(c.repo, c.number, &gl.GetMergeRequestDiffVersionsOptions{ListOptions: page}, gl.WithContext(ctx))
	})
	if err != nil {
		return nil, err
	}
	for _, v := range newestFirst {
		if v.HeadCommitSHA == head {
			return v, nil
		}
	}
	return nil, cannot(fmt.Errorf("the merge request has no version at %s", head))
}

func (c *client) Resolve(ctx context.Context, comment forge.Comment, resolved bool) error {
	options := &gl.ResolveMergeRequestDiscussionOptions{Resolved: &resolved}
	_, reply, err := c.api.Discussions.ResolveMergeRequestDiscussion(c.repo, c.number, comment.Thread, options, gl.WithContext(ctx))
	err = failed(reply, err)
	if refusal(err) == http.StatusForbidden {
		return cannot(err)
	}
	return err
}
