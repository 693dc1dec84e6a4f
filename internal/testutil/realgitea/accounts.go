package realgitea

import (
	"fmt"
	"net/http"

	"github.com/bugbot/bugbot/internal/testutil/forgetest"
)

// Admin runs the site, and owns the organisation.
const Admin forgetest.Role = "keeper"

const password = "only-for-tests"

func (s *Server) populate() {
	s.t.Helper()
	s.addToken(Admin, "all")
	s.AddUser(forgetest.Bot, "write:repository", "write:issue", "read:user", "read:organization")
	s.AddUser(forgetest.Limited, "write:repository", "write:issue", "read:user")
	s.AddUser(forgetest.Reader, "read:repository", "read:issue", "read:user")
	s.AddUser(forgetest.Maintainer, "all")
	s.AddUser(forgetest.Outsider, "all")
	s.Call(Admin, http.MethodPost, "/orgs", Object{"username": "shop"})
	s.Call(Admin, http.MethodPost, "/orgs/shop/repos", Object{"name": "stockroom", "default_branch": "main"})
	s.AddCollaborator(forgetest.Bot, "admin")
	// Only a team's members see who is in it. Without a team that only reads, anyone could tell the writers from the assignees.
	s.AddTeam("writers", "write", forgetest.Maintainer, forgetest.Bot)
	s.AddTeam("readers", "read", forgetest.Reader)
}

// AddUser adds an account whose token has these scopes.
func (s *Server) AddUser(r forgetest.Role, scopes ...string) {
	s.t.Helper()
	s.Call(Admin, http.MethodPost, "/admin/users", Object{"username": r, "email": r + "@example.com", "password": password, "must_change_password": false})
	s.addToken(r, scopes...)
}

func (s *Server) addToken(r forgetest.Role, scopes ...string) {
	s.t.Helper()
	s.tokens[r] = s.Call(r, http.MethodPost, "/users/"+string(r)+"/tokens", Object{"name": "test", "scopes": scopes}).Get("sha1").Str
}

// AddCollaborator gives an account "read", "write" or "admin" access to the repository.
func (s *Server) AddCollaborator(r forgetest.Role, access string) {
	s.t.Helper()
	s.Call(Admin, http.MethodPut, RepoPath+"/collaborators/"+string(r), Object{"permission": access})
}

// AddTeam adds a team with "read" or "write" access to the repository, given unit by unit as the web page does.
func (s *Server) AddTeam(name, access string, members ...forgetest.Role) {
	s.t.Helper()
	units := Object{"repo.code": access, "repo.pulls": access, "repo.issues": "read"}
	id := s.Call(Admin, http.MethodPost, "/orgs/shop/teams", Object{"name": name, "units_map": units}).Get("id").Int()
	s.Call(Admin, http.MethodPut, fmt.Sprint("/teams/", id, RepoPath), nil)
	for _, member := range members {
		s.Call(Admin, http.MethodPut, fmt.Sprint("/teams/", id, "/members/", member), nil)
	}
}
