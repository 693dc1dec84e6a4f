package fakegithub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const prefix = "/api/v3"

func (s *Server) routes() *http.ServeMux {
	mux := http.NewServeMux()
	for route, handle := range map[string]http.HandlerFunc{
		"GET ":                                func(w http.ResponseWriter, _ *http.Request) { send(w, http.StatusOK, s.repository()) },
		"GET /issues":                         s.listIssues,
		"POST /issues":                        s.createIssue,
		"GET /issues/comments":                s.listComments,
		"GET /issues/{issue_number}/comments": s.listComments,
		"GET /compare/{basehead...}":          s.compare,
	} {
		mux.HandleFunc(strings.Replace(route, " ", " "+prefix+"/repos/{owner}/{repo}", 1), func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			defer s.mu.Unlock()
			switch {
			case r.Header.Get("Authorization") != "Bearer "+Token:
				refuse(w, http.StatusUnauthorized)
			case !strings.EqualFold(r.PathValue("owner")+"/"+r.PathValue("repo"), Repo):
				refuse(w, http.StatusNotFound)
			default:
				handle(w, r)
			}
		})
	}
	return mux
}

func send(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // to a recorder
}

func refuse(w http.ResponseWriter, status int) {
	send(w, status, object{"message": http.StatusText(status), "documentation_url": "https://docs.github.com/rest"})
}

// page sends the part of items that a request asks for, and links to the next.
func page[T any](s *Server, w http.ResponseWriter, r *http.Request, items []T, show func(T) object) {
	q := r.URL.Query()
	size, _ := strconv.Atoi(q.Get("per_page"))
	number, _ := strconv.Atoi(q.Get("page"))
	size, number = min(cmp.Or(size, 30), 100), max(number, 1)
	if number*size < len(items) {
		q.Set("page", strconv.Itoa(number+1))
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, s.URL, r.URL.Path, q.Encode()))
	}
	shown := []object{}
	for _, item := range items[min((number-1)*size, len(items)):min(number*size, len(items))] {
		shown = append(shown, show(item))
	}
	send(w, http.StatusOK, shown)
}

func since(r *http.Request) time.Time {
	t, _ := time.Parse(time.RFC3339, r.URL.Query().Get("since"))
	return t
}

func (s *Server) listIssues(w http.ResponseWriter, r *http.Request) {
	q, from := r.URL.Query(), since(r)
	want := cmp.Or(q.Get("state"), "open")
	issues := slices.DeleteFunc(slices.Clone(s.issues), func(i *Issue) bool {
		return i.Updated.Before(from) || want != "all" && want != i.state()
	})
	if q.Get("sort") == "updated" {
		slices.SortStableFunc(issues, func(a, b *Issue) int { return a.Updated.Compare(b.Updated) })
	}
	if q.Get("direction") != "asc" {
		slices.Reverse(issues)
	}
	page(s, w, r, issues, s.issue)
}

func (s *Server) listComments(w http.ResponseWriter, r *http.Request) {
	type placed struct {
		Comment
		issue int
	}
	var comments []placed
	only, from := r.PathValue("issue_number"), since(r)
	for _, issue := range s.issues {
		for _, c := range issue.Comments {
			if (only == "" || only == strconv.Itoa(issue.Number)) && !c.Updated.Before(from) {
				comments = append(comments, placed{c, issue.Number})
			}
		}
	}
	slices.SortFunc(comments, func(a, b placed) int { return a.id - b.id })
	page(s, w, r, comments, func(c placed) object { return s.comment(c.issue, c.Comment) })
}

func (s *Server) createIssue(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		Title, Body string
		Labels      []string
	}
	switch err := json.NewDecoder(r.Body).Decode(&asked); {
	case err != nil:
		refuse(w, http.StatusBadRequest)
	case s.settings.Archived:
		refuse(w, http.StatusForbidden)
	case s.settings.NoIssues:
		refuse(w, http.StatusGone)
	case asked.Title == "" || utf8.RuneCountInString(asked.Title) > 256 || utf8.RuneCountInString(asked.Body) > 65536:
		refuse(w, http.StatusUnprocessableEntity)
	default:
		send(w, http.StatusCreated, s.issue(s.add(Issue{Title: asked.Title, Body: asked.Body, Labels: asked.Labels, Posted: true})))
	}
}

func (s *Server) git(args ...string) string {
	out, _ := exec.Command("git", append([]string{"-C", s.gitDir}, args...)...).Output() // a failure prints nothing
	return strings.TrimSpace(string(out))
}

func (s *Server) compare(w http.ResponseWriter, r *http.Request) {
	base, head, _ := strings.Cut(r.PathValue("basehead"), "...")
	counts := strings.Fields(s.git("rev-list", "--left-right", "--count", "--end-of-options", base+"..."+head))
	if len(counts) != 2 {
		refuse(w, http.StatusNotFound)
		return
	}
	behind, _ := strconv.Atoi(counts[0])
	ahead, _ := strconv.Atoi(counts[1])
	ids := s.git("rev-parse", base) + " " + s.git("merge-base", base, head)
	tip, fork, _ := strings.Cut(ids, " ")
	send(w, http.StatusOK, s.linked(object{
		"status":   [2][2]string{{"identical", "ahead"}, {"behind", "diverged"}}[min(behind, 1)][min(ahead, 1)],
		"ahead_by": ahead, "behind_by": behind, "total_commits": ahead, "commits": []object{},
		"base_commit": s.commit(tip), "merge_base_commit": s.commit(fork),
	}, "html permalink diff patch"))
}
