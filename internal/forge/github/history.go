package github

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	gh "github.com/google/go-github/v93/github"
	"github.com/moby/sys/atomicwriter"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/userdirs"
)

const (
	pageSize = 100
	// lag is how long a change may take to show in a listing.
	lag = 2 * time.Minute
)

// An Issue is an issue with all its comments.
type Issue struct {
	Number           int
	Title, Body, URL string
	State            string // "open" or "closed", and why
	Updated          time.Time
	Comments         map[int64]Comment // by id, which rises with time
}

// A Comment is one comment on an issue.
type Comment struct {
	Body    string
	Updated time.Time
}

// Changed returns when the issue or one of its comments last changed.
func (i *Issue) Changed() time.Time {
	last := i.Updated
	for _, c := range i.Comments {
		if c.Updated.After(last) {
			last = c.Updated
		}
	}
	return last
}

func newIssue(i *gh.Issue) *Issue {
	issue := &Issue{i.GetNumber(), i.GetTitle(), i.GetBody(), i.GetHTMLURL(), i.GetState(), i.GetUpdatedAt().Time, map[int64]Comment{}}
	if why := i.GetStateReason(); why != "" && issue.State == "closed" {
		issue.State += " as " + why
	}
	return issue
}

// A History is every issue of a repository, open and closed. It holds no pull request.
type History struct {
	Issues map[int]*Issue
	Whole  time.Time // every change before this is in it, by the server's clock

	file string
}

// History returns what the user's cache holds of a repository's issues, which may be nothing. Call [Client.Refresh] before using it.
func (c *Client) History(r Repository) (*History, error) {
	dir, err := userdirs.Cache("issues")
	if err != nil {
		return nil, err
	}
	h := &History{}
	file := filepath.Join(dir, userdirs.Key(fmt.Sprint(c.API, r.ID))+".json")
	data, _ := os.ReadFile(file) // one that is missing or damaged is fetched again
	if json.Unmarshal(data, h) != nil || h.Issues == nil || slices.Contains(slices.Collect(maps.Values(h.Issues)), nil) {
		h = &History{Issues: map[int]*Issue{}}
	}
	h.file = file
	return h, nil
}

// Sorted returns the issues, the one that changed longest ago first.
func (h *History) Sorted() []*Issue {
	return slices.SortedFunc(maps.Values(h.Issues), func(a, b *Issue) int {
		return cmp.Or(a.Changed().Compare(b.Changed()), a.Number-b.Number)
	})
}

// Refresh fetches what has changed since h was last whole. After an error h is not to be relied on.
func (c *Client) Refresh(ctx context.Context, h *History) error {
	if err := c.refresh(ctx, h); err != nil {
		return fault.Causef("the history of issues is incomplete: %w", err).
			Remedyf("Nothing is filed without all of it. Run again.")
	}
	if data, err := json.Marshal(h); err == nil {
		_ = atomicwriter.WriteFile(h.file, data, 0o600) // without the cache, the next run only fetches more
	}
	return nil
}

func (c *Client) refresh(ctx context.Context, h *History) error {
	// Issues are listed in order of creation, so that an edit meanwhile cannot move one to a page already read.
	o := &gh.IssueListByRepoOptions{State: "all", Sort: "created", Direction: "asc", Since: h.Whole, ListOptions: gh.ListOptions{PerPage: pageSize}}
	var began time.Time
	counts := map[int]int{} // of comments, for the issues that changed
	for {
		issues, r, err := read(ctx, c, func() ([]*gh.Issue, *gh.Response, error) { return c.api.Issues.ListByRepo(ctx, c.Owner, c.Name, o) })
		if err != nil {
			return err
		}
		if issues == nil {
			return fmt.Errorf("%s answered with no list", c.Host)
		}
		began = cmp.Or(began, serverTime(r))
		for _, i := range slices.DeleteFunc(issues, (*gh.Issue).IsPullRequest) {
			issue := newIssue(i)
			if old := h.Issues[issue.Number]; old != nil {
				maps.Copy(issue.Comments, old.Comments)
			}
			h.Issues[issue.Number], counts[issue.Number] = issue, i.GetComments()
		}
		if r.After == "" && r.NextPage == 0 {
			break
		}
		if r.After == o.After && r.NextPage <= o.ListOptions.Page {
			return fmt.Errorf("the pages of %s lead in a circle", c.Host)
		}
		o.After, o.ListOptions.Page = r.After, r.NextPage
	}
	// GitHub gives up on a very long list of all comments with a 422. The counts then show which issues lack some.
	err := c.comments(ctx, h, 0, h.Whole)
	if err != nil && (!hasStatus(err, http.StatusUnprocessableEntity) || !h.Whole.IsZero()) {
		return err
	}
	for _, number := range slices.Sorted(maps.Keys(counts)) {
		if issue := h.Issues[number]; len(issue.Comments) != counts[number] {
			clear(issue.Comments)
			if err := c.comments(ctx, h, number, time.Time{}); err != nil {
				return err
			}
		}
	}
	h.Whole = began.Add(-lag)
	return nil
}

// comments fetches the comments of one issue, or of all issues if the number is 0.
func (c *Client) comments(ctx context.Context, h *History, number int, since time.Time) error {
	o := &gh.IssueListCommentsOptions{ListOptions: gh.ListOptions{PerPage: pageSize}}
	if !since.IsZero() {
		o.Since = &since
	}
	for {
		comments, r, err := read(ctx, c, func() ([]*gh.IssueComment, *gh.Response, error) {
			return c.api.Issues.ListComments(ctx, c.Owner, c.Name, number, o)
		})
		if err != nil {
			return err
		}
		for _, comment := range comments {
			if n, _ := strconv.Atoi(path.Base(comment.GetIssueURL())); h.Issues[n] != nil && h.Issues[n].Comments != nil {
				h.Issues[n].Comments[comment.GetID()] = Comment{comment.GetBody(), comment.GetUpdatedAt().Time}
			}
		}
		if r.NextPage <= o.Page {
			return nil
		}
		o.Page = r.NextPage
	}
}
