package connect

import (
	"cmp"
	"context"
	"encoding/base64"
	"regexp"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/redact"
	"github.com/bugbot/bugbot/internal/forge"
	"github.com/bugbot/bugbot/internal/repo/git"
)

const wholeHistory = "Check out the whole history: `fetch-depth: 0` in Actions, `GIT_DEPTH: 0` on GitLab."

var commitID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// Fetch makes sure that a clone has the base and the head of a request, and the commit at which they part.
func (c *Connection) Fetch(ctx context.Context, repo git.Repo, r forge.Request, notice func(string)) error {
	if !commitID.MatchString(r.Base) || !commitID.MatchString(r.Head) {
		return fault.Causef("%s names no base or no head commit", c.Target).Remedyf("Check that both of its branches still exist.")
	}
	// In a shallow clone, a merge base that git finds need not be the true one.
	shallow := repo.Shallow(ctx)
	base, _ := repo.Commit(ctx, r.Base)
	head, _ := repo.Commit(ctx, r.Head)
	if base != "" && head != "" && !shallow {
		return nil
	}
	if shallow {
		notice("this clone is shallow, so its history is being fetched. " + wholeHistory)
	}
	var login []string
	if c.token != "" { // git sends it to this server only
		header := "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+c.token))
		key := "http." + c.Server + "/.extraHeader"
		login = []string{"GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=" + key, "GIT_CONFIG_VALUE_0=", "GIT_CONFIG_KEY_1=" + key, "GIT_CONFIG_VALUE_1=" + header}
	}
	remote, _ := repo.Remote(ctx)
	own := c.Server + "/" + c.Repo + ".git"
	err := repo.Fetch(ctx, cmp.Or(remote, own), login, r.Base, r.Head)
	if err != nil && remote != "" { // it may be a fork, which lacks the base
		if repo.Fetch(ctx, own, login, r.Base, r.Head) == nil {
			err = nil
		}
	}
	if err == nil || base != "" && head != "" {
		return nil
	}
	return fault.Causef("this clone lacks commits of the request, and could not fetch them: %s", redact.Text(err.Error())).
		Remedyf("Fetch %s and the request's branch. %s", r.BaseBranch, wholeHistory)
}
