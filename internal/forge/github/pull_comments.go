package github

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/shurcooL/githubv4"

	"github.com/bugbot/bugbot/internal/forge"
)

// An actor is an account. That of a deleted user is empty.
type actor struct {
	Kind      string `graphql:"__typename"`
	Login     string
	User      struct{ DatabaseID int64 } `graphql:"... on User"`
	Bot       struct{ DatabaseID int64 } `graphql:"... on Bot"`
	Mannequin struct{ DatabaseID int64 } `graphql:"... on Mannequin"`
}

func (a actor) user() forge.User {
	u := forge.User{ID: cmp.Or(a.User.DatabaseID, a.Bot.DatabaseID, a.Mannequin.DatabaseID), Login: a.Login}
	if a.Kind == "Bot" { // GraphQL leaves this off, and what remains may be a person's login
		u.Login += "[bot]"
	}
	return u
}

type post struct {
	FullDatabaseID  string
	URL, Body       string
	Author, Editor  actor
	ViewerDidAuthor bool
	CreatedAt       githubv4.DateTime
	LastEditedAt    *githubv4.DateTime
}

func (p post) comment() forge.Comment {
	writer := p.Author
	if p.LastEditedAt != nil { // even if the editor has been deleted
		writer = p.Editor
	}
	return forge.Comment{ID: p.FullDatabaseID, URL: p.URL, Author: writer.user(), Own: p.ViewerDidAuthor, Body: p.Body, Created: p.CreatedAt.Time}
}

type threadPost struct {
	post
	State githubv4.PullRequestReviewCommentState
}

type thread struct {
	ID         string
	IsResolved bool
	Comments   page[threadPost] `graphql:"comments(first: 100)"`
}

type page[T any] struct {
	Nodes    []T
	PageInfo *struct {
		HasNextPage bool
		EndCursor   githubv4.String
	}
}

// everyPage returns the nodes of a whole list. fetch is first given nil.
func everyPage[T any](fetch func(after *githubv4.String) (page[T], error)) (all []T, err error) {
	var after *githubv4.String
	for seen := map[githubv4.String]bool{}; ; seen[*after] = true {
		p, err := fetch(after)
		switch {
		case err != nil:
			return nil, graphFailed(err)
		case p.PageInfo == nil:
			return nil, &forge.Error{Status: http.StatusOK, Message: "the reply holds no list"}
		case !p.PageInfo.HasNextPage:
			return append(all, p.Nodes...), nil
		case seen[p.PageInfo.EndCursor]:
			return nil, &forge.Error{Status: http.StatusOK, Message: "the pages lead in a circle"}
		}
		all, after = append(all, p.Nodes...), &p.PageInfo.EndCursor
	}
}

// queryPull asks the pull request for the fields of T.
func queryPull[T any](ctx context.Context, p *pull, after *githubv4.String) (T, error) {
	var q struct {
		Repository struct {
			PullRequest T `graphql:"pullRequest(number: $number)"`
		} `graphql:"repository(owner: $owner, name: $name)"`
	}
	err := p.graph.Query(ctx, &q, map[string]any{
		"owner": githubv4.String(p.Owner), "name": githubv4.String(p.Name), "number": githubv4.Int(p.number), "after": after,
	})
	return q.Repository.PullRequest, err
}

func (p *pull) posts(ctx context.Context) ([]post, error) {
	return everyPage(func(after *githubv4.String) (page[post], error) {
		pr, err := queryPull[struct {
			Page page[post] `graphql:"comments(first: 100, after: $after)"`
		}](ctx, p, after)
		return pr.Page, err
	})
}

func (p *pull) threads(ctx context.Context) ([]thread, error) {
	return everyPage(func(after *githubv4.String) (page[thread], error) {
		pr, err := queryPull[struct {
			Page page[thread] `graphql:"reviewThreads(first: 100, after: $after)"`
		}](ctx, p, after)
		return pr.Page, err
	})
}

func (p *pull) threadPosts(ctx context.Context, t thread) ([]threadPost, error) {
	return everyPage(func(after *githubv4.String) (page[threadPost], error) {
		if after == nil {
			return t.Comments, nil
		}
		var q struct {
			Node struct {
				Thread struct {
					Page page[threadPost] `graphql:"comments(first: 100, after: $after)"`
				} `graphql:"... on PullRequestReviewThread"`
			} `graphql:"node(id: $id)"`
		}
		err := p.graph.Query(ctx, &q, map[string]any{"id": githubv4.ID(t.ID), "after": after})
		return q.Node.Thread.Page, err
	})
}

func (p *pull) Comments(ctx context.Context) ([]forge.Comment, error) {
	posts, err := p.posts(ctx)
	if err != nil {
		return nil, err
	}
	threads, err := p.threads(ctx)
	if err != nil {
		return nil, err
	}
	var all []forge.Comment
	for _, post := range posts {
		all = append(all, post.comment())
	}
	for _, t := range threads {
		posts, err := p.threadPosts(ctx, t)
		if err != nil {
			return nil, err
		}
		for _, post := range posts {
			if post.State != githubv4.PullRequestReviewCommentStatePending {
				c := post.comment()
				c.Thread, c.Resolved = t.ID, t.IsResolved
				all = append(all, c)
			}
		}
	}
	// Times are in whole seconds, so ties keep the server's order.
	slices.SortStableFunc(all, func(a, b forge.Comment) int { return a.Created.Compare(b.Created) })
	return all, nil
}
