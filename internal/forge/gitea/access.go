package gitea

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/bugbot/bugbot/internal/forge"
)

// deletedUser is the ID under which the comments of a deleted account are shown.
const deletedUser = -1

func (c *client) MayWrite(ctx context.Context, u forge.User) (bool, error) {
	if u.ID == deletedUser {
		return false, nil
	}
	may, err := c.mayWrite(ctx, u)
	if forge.Denied(err) {
		return false, fmt.Errorf("find out whether %s may push: %w", u.Login, forge.ErrCannot)
	}
	return may, err
}

// mayWrite pieces the answer together, since no one call gives it. Its error is a denial if a piece that it needs is hidden.
func (c *client) mayWrite(ctx context.Context, u forge.User) (bool, error) {
	level, doubt := c.level(ctx, u)
	if doubt != nil && !forge.Denied(doubt) {
		return false, doubt
	}
	if administers(level) {
		return true, nil
	}
	teams, reply, err := c.api(ctx).GetRepoTeams(c.owner, c.repo)
	if err != nil && !answered(reply, http.StatusMethodNotAllowed) { // as it is when a person owns the repository
		return false, failed(reply, err)
	}
	if level == sdk.AccessModeWrite {
		// Forgejo also says "write" of a team that writes only to other things than code.
		if !slices.ContainsFunc(teams, func(t *sdk.Team) bool { return t.Permission == sdk.AccessModeWrite && !pushes(t) }) {
			return true, nil
		}
		doubt = forge.ErrCannot
	}

	// The assignees are the owner, the collaborators who may push, and the members of teams, whether those may push or not.
	assignees, reply, err := c.api(ctx).GetAssignees(c.owner, c.repo)
	if err != nil {
		return false, failed(reply, err)
	}
	assignee := slices.ContainsFunc(assignees, func(a *sdk.User) bool { return a.ID == u.ID })
	if assignee && !slices.ContainsFunc(teams, func(t *sdk.Team) bool { return !pushes(t) }) {
		return true, nil
	}

	for _, team := range teams {
		ruledOut := !assignee && assignable(team) || level != "" && administers(team.Permission)
		if ruledOut || !pushes(team) {
			continue
		}
		member, err := c.inTeam(ctx, team, u)
		if forge.Denied(err) {
			doubt = err
		} else if member || err != nil {
			return member, err
		}
	}
	return false, doubt
}

// level is told only to the repository's administrators. It leaves out what a team was given unit by unit.
func (c *client) level(ctx context.Context, u forge.User) (sdk.AccessMode, error) {
	result, reply, err := c.api(ctx).CollaboratorPermission(c.owner, c.repo, u.Login)
	if err != nil || result == nil {
		return "", cmp.Or(failed(reply, err), forge.ErrCannot)
	}
	return result.Permission, nil
}

func (c *client) inTeam(ctx context.Context, team *sdk.Team, u forge.User) (bool, error) {
	_, reply, err := c.api(ctx).GetTeamMember(team.ID, u.Login)
	if !answered(reply, http.StatusNotFound) {
		return err == nil, failed(reply, err)
	}
	// 404 is also the answer when the team is hidden from the token.
	_, reply, err = c.api(ctx).ListTeamMembers(team.ID, sdk.ListTeamMembersOptions{ListOptions: sdk.ListOptions{Page: 1, PageSize: 1}})
	return false, failed(reply, err)
}

func administers(m sdk.AccessMode) bool { return m == sdk.AccessModeAdmin || m == sdk.AccessModeOwner }

func pushes(t *sdk.Team) bool {
	code := sdk.AccessMode(t.UnitsMap[string(sdk.RepoUnitCode)])
	return administers(t.Permission) || administers(code) || code == sdk.AccessModeWrite
}

// assignable reports whether every version counts a team's members among the assignees.
func assignable(t *sdk.Team) bool {
	pulls := sdk.AccessMode(t.UnitsMap[string(sdk.RepoUnitPulls)])
	return pulls != "" && pulls != sdk.AccessModeNone
}
