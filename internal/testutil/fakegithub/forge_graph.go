package fakegithub

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/bugbot/bugbot/internal/testutil/forgetest"
)

// graphRoot returns the queries and mutations, as an account sees them.
func (f *Forge) graphRoot(as forgetest.Role) object {
	return object{
		"repository": resolver(func(args object) (any, *graphError) {
			if !strings.EqualFold(fmt.Sprint(args["owner"], "/", args["name"]), Repo) {
				return nil, notFound
			}
			return object{"pullRequest": resolver(func(args object) (any, *graphError) { return f.graphPull(as, integer(args["number"])) })}, nil
		}),
		"node": resolver(func(args object) (any, *graphError) {
			if t := findThread(f.threads, fmt.Sprint(args["id"])); t != nil {
				return f.graphThread(as, t), nil
			}
			return nil, notFound
		}),
		"resolveReviewThread":   f.resolve(as, true),
		"unresolveReviewThread": f.resolve(as, false),
	}
}

func (f *Forge) resolve(as forgetest.Role, resolved bool) resolver {
	return func(args object) (any, *graphError) {
		input, _ := args["input"].(map[string]any)
		t := findThread(f.threads, fmt.Sprint(input["threadId"]))
		switch {
		case t == nil:
			return nil, notFound
		case !mayPush(as):
			return nil, &graphError{"FORBIDDEN", "Resource not accessible by integration"}
		}
		t.resolved = resolved
		return object{"thread": f.graphThread(as, t)}, nil
	}
}

func (f *Forge) graphPull(as forgetest.Role, number int) (any, *graphError) {
	p := f.pull(number)
	if p == nil {
		return nil, notFound
	}
	return object{
		"comments":      f.graphPosts(as, p.posts),
		"reviewThreads": connection(p.threads, func(t *thread) object { return f.graphThread(as, t) }),
	}, nil
}

func (f *Forge) graphThread(as forgetest.Role, t *thread) object {
	return object{"__typename": "PullRequestReviewThread", "id": t.id, "isResolved": t.resolved, "comments": f.graphPosts(as, t.posts)}
}

func (f *Forge) graphPosts(as forgetest.Role, posts []*post) resolver {
	return connection(posts, func(p *post) object {
		o := object{
			"fullDatabaseId": strconv.FormatInt(p.id, 10), "url": f.postURL(p), "body": p.body, "createdAt": p.created, "state": "SUBMITTED",
			"author": graphUser(p.author), "viewerDidAuthor": p.author == as, "editor": nil, "lastEditedAt": nil,
		}
		if p.editor != "" {
			o["editor"], o["lastEditedAt"] = graphUser(p.editor), p.edited
		}
		return o
	})
}

func graphUser(r forgetest.Role) object {
	return object{"__typename": "User", "login": r, "databaseId": userID(r)}
}
