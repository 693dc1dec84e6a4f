package fakegithub

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bugbot/bugbot/internal/testutil/forgetest"
)

// A call is a request whose token has been checked.
type call struct {
	*http.Request
	w  http.ResponseWriter
	as forgetest.Role // "" with no token
}

func (f *Forge) pullRoutes() *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("POST /api/graphql", f.signIn(f.graphQL))
	for route, handle := range map[string]func(call){
		"GET /pulls/{pull_number}":                 f.onPull("pull_number", f.getPull),
		"POST /pulls/{pull_number}/comments":       f.onPull("pull_number", f.createThread),
		"POST /issues/{issue_number}/comments":     f.onPull("issue_number", f.createPost),
		"PATCH /pulls/comments/{comment_id}":       func(c call) { f.editPost(c, true) },
		"PATCH /issues/comments/{comment_id}":      func(c call) { f.editPost(c, false) },
		"GET /git/ref/{ref...}":                    f.getRef,
		"GET /collaborators/{username}/permission": f.getPermission,
	} {
		mux.Handle(strings.Replace(route, " ", " "+prefix+"/repos/{owner}/{repo}", 1), f.signIn(func(c call) {
			switch {
			case !strings.EqualFold(c.PathValue("owner")+"/"+c.PathValue("repo"), Repo):
				refuse(c.w, http.StatusNotFound)
			case c.Method != http.MethodGet && c.as == forgetest.Reader:
				refuse(c.w, http.StatusForbidden)
			default:
				handle(c)
			}
		}))
	}
	return mux
}

func (f *Forge) signIn(handle func(call)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		defer f.mu.Unlock()
		header := r.Header.Get("Authorization")
		switch i := slices.IndexFunc(roles, func(r forgetest.Role) bool { return header == "Bearer "+f.Token(r) }); {
		case i >= 0:
			handle(call{r, w, roles[i]})
		case header == "" && r.Method == http.MethodGet:
			handle(call{r, w, ""})
		default:
			refuse(w, http.StatusUnauthorized)
		}
	}
}

func (f *Forge) onPull(parameter string, handle func(call, *pull)) func(call) {
	return func(c call) {
		number, _ := strconv.Atoi(c.PathValue(parameter))
		if p := f.pull(number); p != nil {
			handle(c, p)
		} else {
			refuse(c.w, http.StatusNotFound)
		}
	}
}

func (f *Forge) getPull(c call, p *pull) { send(c.w, http.StatusOK, f.restPull(p)) }

func (f *Forge) getRef(c call) {
	ref := c.PathValue("ref")
	commit := f.tip(ref)
	if commit == "" {
		refuse(c.w, http.StatusNotFound)
		return
	}
	send(c.w, http.StatusOK, object{"ref": "refs/" + ref, "node_id": "F1", "url": f.URL, "object": object{"type": "commit", "sha": commit, "url": f.URL}})
}

func (f *Forge) getPermission(c call) {
	switch who := forgetest.Role(c.PathValue("username")); {
	case c.as == "":
		refuse(c.w, http.StatusUnauthorized)
	case c.as == forgetest.Limited || c.as == forgetest.Outsider:
		refuse(c.w, http.StatusForbidden)
	case userID(who) == 0:
		refuse(c.w, http.StatusNotFound)
	default:
		level := "read"
		if mayPush(who) {
			level = "write"
		}
		user := f.restUser(who)
		user["role_name"] = level
		send(c.w, http.StatusOK, object{"permission": level, "role_name": level, "user": user})
	}
}

// A draft is the body of a request that writes a comment.
type draft struct {
	Body, Path, Side string
	Commit           string `json:"commit_id"`
	Line             int
}

// draft refuses the call unless it is ok.
func (c call) draft() (d draft, ok bool) {
	switch err := json.NewDecoder(c.Body).Decode(&d); {
	case err != nil:
		refuse(c.w, http.StatusBadRequest)
	case strings.TrimSpace(d.Body) == "":
		c.invalid("body", "cannot be blank")
	case utf8.RuneCountInString(d.Body) > 65536:
		c.invalid("body", "is too long (maximum is 65536 characters)")
	default:
		return d, true
	}
	return d, false
}

func (c call) invalid(field, message string) {
	send(c.w, http.StatusUnprocessableEntity, object{
		"message": "Validation Failed", "documentation_url": "https://docs.github.com/rest",
		"errors": []object{{"code": "custom", "field": field, "message": message}},
	})
}

func (f *Forge) createPost(c call, p *pull) {
	if d, ok := c.draft(); ok {
		send(c.w, http.StatusCreated, f.restPost(f.addPost(p, nil, c.as, d.Body)))
	}
}

func (f *Forge) createThread(c call, p *pull) {
	d, ok := c.draft()
	if !ok {
		return
	}
	if d.Side != "RIGHT" {
		c.invalid("side", "must be RIGHT in this fake")
		return
	}
	if field := f.misplaced(p, d.Commit, d.Path, d.Line); field != "" {
		c.invalid("pull_request_review_thread."+field, "could not be resolved")
		return
	}
	t := &thread{id: fmt.Sprint("PRRT_", len(f.threads)+1), commit: d.Commit, path: d.Path}
	f.threads, p.threads = append(f.threads, t), append(p.threads, t)
	send(c.w, http.StatusCreated, f.restPost(f.addPost(p, t, c.as, d.Body)))
}

func (f *Forge) editPost(c call, inThread bool) {
	i := slices.IndexFunc(f.posts, func(p *post) bool {
		return strconv.FormatInt(p.id, 10) == c.PathValue("comment_id") && (p.thread != nil) == inThread
	})
	if i < 0 {
		refuse(c.w, http.StatusNotFound)
	} else if p := f.posts[i]; p.author != c.as && !mayPush(c.as) {
		refuse(c.w, http.StatusForbidden)
	} else if d, ok := c.draft(); ok {
		p.body, p.editor, p.edited = d.Body, c.as, now()
		send(c.w, http.StatusOK, f.restPost(p))
	}
}
