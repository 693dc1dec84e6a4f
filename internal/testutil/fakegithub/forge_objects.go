package fakegithub

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/bugbot/bugbot/internal/testutil/forgetest"
)

func (f *Forge) pullURL(p *pull) string { return fmt.Sprintf("%s/%s/pull/%d", f.URL, Repo, p.number) }

func (f *Forge) postURL(p *post) string {
	if p.thread != nil {
		return fmt.Sprint(f.pullURL(p.pull), "#discussion_r", p.id)
	}
	return fmt.Sprint(f.pullURL(p.pull), "#issuecomment-", p.id)
}

func (f *Forge) links(names string) object {
	o := object{}
	for name := range strings.FieldsSeq(names) {
		o[name] = object{"href": f.URL}
	}
	return o
}

func (f *Forge) restUser(r forgetest.Role) object {
	o := f.user()
	o["login"], o["id"] = r, userID(r)
	return o
}

func (f *Forge) restPull(p *pull) object {
	repo := f.repository()
	repo["has_downloads"] = false
	end := func(branch, commit string) object {
		return object{"label": "acme:" + branch, "ref": branch, "sha": commit, "repo": repo, "user": f.user()}
	}
	o := object{
		"id": p.number, "node_id": fmt.Sprint("PR_", p.number), "number": p.number, "title": p.title, "body": p.body, "html_url": f.pullURL(p),
		"base": end("main", p.openedAt), "head": end(p.branch, f.head(p)),
		"state": "open", "user": f.restUser(forgetest.Maintainer), "author_association": "MEMBER", "labels": []object{},
		"created_at": longAgo, "updated_at": longAgo, "mergeable_state": "unknown", "locked": false, "merged": false, "maintainer_can_modify": false,
		"_links": f.links("comments commits statuses html issue review_comments review_comment self"),
	}
	for key := range strings.FieldsSeq("assignee milestone closed_at merged_at merged_by merge_commit_sha mergeable auto_merge") {
		o[key] = nil
	}
	for key := range strings.FieldsSeq("additions deletions changed_files commits comments review_comments") {
		o[key] = 0
	}
	return f.linked(o, "comments commits diff issue patch review_comment review_comments statuses")
}

func (f *Forge) restPost(p *post) object {
	o := object{
		"id": p.id, "node_id": fmt.Sprint("C", p.id), "body": p.body, "user": f.restUser(p.author), "author_association": "NONE",
		"html_url": f.postURL(p), "created_at": p.created, "updated_at": cmp.Or(p.edited, p.created),
	}
	if p.thread == nil {
		return f.linked(o, "issue")
	}
	maps.Copy(o, object{
		"pull_request_review_id": p.id, "diff_hunk": "", "path": p.thread.path, "commit_id": p.thread.commit, "original_commit_id": p.thread.commit,
		"_links": f.links("self html pull_request"),
	})
	return f.linked(o, "pull_request")
}
