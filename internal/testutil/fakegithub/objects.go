package fakegithub

import (
	"cmp"
	"fmt"
	"strings"
)

// An object is a JSON object with every member that GitHub's description requires of it.
type object map[string]any

const longAgo = "2020-01-01T00:00:00Z"

// linked gives o its "url" and a NAME_url for each of the names, unless it has them. They lead nowhere.
func (s *Server) linked(o object, names string) object {
	for key := range strings.FieldsSeq("url " + strings.ReplaceAll(names+" ", " ", "_url ")) {
		if o[key] == nil {
			o[key] = s.URL
		}
	}
	return o
}

func (s *Server) user() object {
	return s.linked(object{"login": "acme", "id": 1, "node_id": "U1", "type": "User", "site_admin": false, "gravatar_id": ""},
		"avatar events followers following gists html organizations received_events repos starred subscriptions")
}

func (s *Server) repository() object {
	o := object{
		"id": 1, "node_id": "R1", "name": "shop", "full_name": Repo, "owner": s.user(), "html_url": s.URL + "/" + Repo,
		"private": !s.settings.Public, "has_issues": !s.settings.NoIssues, "archived": s.settings.Archived,
		"default_branch": cmp.Or(s.git("symbolic-ref", "--short", "HEAD"), "main"),
		"created_at":     longAgo, "updated_at": longAgo, "pushed_at": longAgo,
		"description": nil, "homepage": nil, "language": nil, "license": nil,
	}
	for key := range strings.FieldsSeq("fork has_projects has_wiki has_pages has_discussions disabled") {
		o[key] = false
	}
	for key := range strings.FieldsSeq("forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count network_count subscribers_count") {
		o[key] = 0
	}
	return s.linked(o, "archive assignees blobs branches collaborators comments commits compare contents contributors deployments "+
		"downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels languages merges "+
		"milestones notifications pulls releases stargazers statuses subscribers subscription tags teams trees clone git mirror ssh svn")
}

func (i *Issue) state() string {
	if i.Closed {
		return "closed"
	}
	return "open"
}

func (s *Server) issueURL(number int) string {
	return fmt.Sprintf("%s%s/repos/%s/issues/%d", s.URL, prefix, Repo, number)
}

func (s *Server) issue(i *Issue) object {
	labels := []object{}
	for _, name := range i.Labels {
		labels = append(labels, object{"name": name})
	}
	o := object{
		"id": i.Number, "node_id": fmt.Sprint("I", i.Number), "number": i.Number, "title": i.Title, "body": i.Body,
		"state": i.state(), "labels": labels, "comments": len(i.Comments), "user": s.user(),
		"url": s.issueURL(i.Number), "html_url": fmt.Sprintf("%s/%s/issues/%d", s.URL, Repo, i.Number),
		"created_at": longAgo, "updated_at": i.Updated, "closed_at": nil, "assignee": nil, "milestone": nil, "locked": false,
	}
	if i.Closed {
		o["closed_at"], o["state_reason"] = i.Updated, "completed"
	}
	if i.PullRequest {
		o["pull_request"] = s.linked(object{}, "diff html patch")
	}
	return s.linked(o, "comments events labels repository")
}

func (s *Server) comment(issue int, c Comment) object {
	return s.linked(object{
		"id": c.id, "node_id": fmt.Sprint("C", c.id), "body": c.Body, "user": s.user(),
		"issue_url": s.issueURL(issue), "created_at": longAgo, "updated_at": c.Updated,
	}, "html")
}

func (s *Server) commit(id string) object {
	return s.linked(object{
		"sha": id, "node_id": "K" + id, "author": s.user(), "committer": s.user(), "parents": []object{},
		"commit": object{"url": s.URL, "author": nil, "committer": nil, "comment_count": 0, "message": "", "tree": object{"sha": id, "url": s.URL}},
	}, "html comments")
}
