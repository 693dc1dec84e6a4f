package connect

import (
	"cmp"
	"os"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/forge"
)

// fromJob reads what a CI system tells its jobs. Gitea's and Forgejo's set GitHub's variables too.
func fromJob() (Target, error) {
	switch {
	case os.Getenv("GITLAB_CI") != "":
		return fromPipeline(), nil
	case os.Getenv("GITEA_ACTIONS")+os.Getenv("FORGEJO_ACTIONS") != "":
		return fromActions(forge.Gitea)
	case os.Getenv("GITHUB_ACTIONS") != "":
		return fromActions(forge.GitHub)
	}
	return Target{}, nil
}

func fromPipeline() Target {
	request := func(name string) string { return os.Getenv("CI_MERGE_REQUEST_" + name) }
	number, _ := strconv.Atoi(request("IID"))
	return Target{
		Address: forge.Address{
			Kind: forge.GitLab, Server: strings.TrimRight(os.Getenv("CI_SERVER_URL"), "/"),
			Repo: cmp.Or(request("PROJECT_PATH"), os.Getenv("CI_PROJECT_PATH")), Number: number,
		},
		Event: forge.Request{
			Title: request("TITLE"), Body: request("DESCRIPTION"), BaseBranch: request("TARGET_BRANCH_NAME"),
			Base: cmp.Or(request("TARGET_BRANCH_SHA"), request("DIFF_BASE_SHA")),
			Head: cmp.Or(request("SOURCE_BRANCH_SHA"), os.Getenv("CI_COMMIT_SHA")), // with merged results, the latter is a merge
		},
	}
}

func fromActions(kind forge.Kind) (Target, error) {
	var event []byte
	if file := os.Getenv("GITHUB_EVENT_PATH"); file != "" {
		var err error
		if event, err = os.ReadFile(file); err != nil {
			return Target{}, fault.Causef("read the job's event: %w", err).Remedyf("In a container, mount the file that GITHUB_EVENT_PATH names.")
		}
	}
	request := gjson.GetBytes(event, "pull_request")
	number := request.Get("number").Int()
	if issue := gjson.GetBytes(event, "issue"); issue.Get("pull_request").IsObject() {
		number = issue.Get("number").Int()
	}
	return Target{
		Address: forge.Address{
			Kind: kind, Server: strings.TrimRight(cmp.Or(os.Getenv("GITHUB_SERVER_URL"), "https://github.com"), "/"),
			Repo: os.Getenv("GITHUB_REPOSITORY"), Number: int(number),
		},
		Event: forge.Request{
			URL: request.Get("html_url").Str, Title: request.Get("title").Str, Body: request.Get("body").Str,
			BaseBranch: request.Get("base.ref").Str, Base: request.Get("base.sha").Str, Head: request.Get("head.sha").Str,
		},
	}, nil
}
