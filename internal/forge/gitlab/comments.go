package gitlab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/bugbot/bugbot/internal/forge"
)

func (c *client) Comments(ctx context.Context) ([]forge.Comment, error) {
	self, reply, err := c.api.Users.CurrentUser(gl.WithContext(ctx))
	if err == nil && (self == nil || self.ID == 0) {
		err = errors.New("the token has no user")
	}
	if err != nil {
		return nil, failed(reply, err)
	}
	discussions, err := everyPage(func(page gl.ListOptions) ([]*gl.Discussion, *gl.Response, error) {
		return c.api.Discussions.ListMergeRequestDiscussions(c.repo, c.number, &gl.ListMergeRequestDiscussionsOptions{ListOptions: page}, gl.WithContext(ctx))
	})
	if err != nil {
		return nil, err
	}
	var all []forge.Comment
	for _, d := range discussions {
		all = append(all, c.commentsOf(d, self.ID)...)
	}
	slices.SortFunc(all, oldestFirst)
	return all, nil
}

func (c *client) commentsOf(d *gl.Discussion, self int64) []forge.Comment {
	notes := slices.DeleteFunc(d.Notes, func(n *gl.Note) bool { return n == nil || n.System })
	resolved := isResolved(notes)
	var comments []forge.Comment
	for _, n := range notes {
		id := strconv.FormatInt(n.ID, 10)
		comment := forge.Comment{
			ID: id, Thread: d.ID, URL: c.url + "#note_" + id, Body: n.Body, Resolved: resolved,
			Author: forge.User{ID: n.Author.ID, Login: n.Author.Username}, Own: n.Author.ID == self,
		}
		if n.CreatedAt != nil {
			comment.Created = *n.CreatedAt
		}
		comments = append(comments, comment)
	}
	return comments
}

// GitLab marks each note of a thread, not the thread.
func isResolved(notes []*gl.Note) bool {
	return slices.ContainsFunc(notes, func(n *gl.Note) bool { return n.Resolved }) &&
		!slices.ContainsFunc(notes, func(n *gl.Note) bool { return n.Resolvable && !n.Resolved })
}

// Ids are rising numbers, so of two the shorter is the older.
func oldestFirst(a, b forge.Comment) int {
	return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID))
}

// Post adds a note, not a discussion, which would be a thread that can block the merge.
func (c *client) Post(ctx context.Context, body string) error {
	_, reply, err := c.api.Notes.CreateMergeRequestNote(c.repo, c.number, &gl.CreateMergeRequestNoteOptions{Body: &body}, gl.WithContext(ctx))
	return failed(reply, err)
}

func (c *client) Edit(ctx context.Context, comment forge.Comment, body string) error {
	id, err := strconv.ParseInt(comment.ID, 10, 64)
	if err != nil {
		return fmt.Errorf("%q is not the id of a note", comment.ID)
	}
	_, reply, err := c.api.Notes.UpdateMergeRequestNote(c.repo, c.number, id, &gl.UpdateMergeRequestNoteOptions{Body: &body}, gl.WithContext(ctx))
	return failed(reply, err)
}
