package fakegitlab

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/bugbot/bugbot/internal/testutil/forgetest"
)

// A refusal is an error that GitLab would give too. Any other fails the test.
type refusal struct {
	status  int
	Message string `json:"message"`
}

func (r refusal) Error() string { return r.Message }

var (
	errBadRequest   = refusal{http.StatusBadRequest, "400 Bad request"}
	errUnauthorized = refusal{http.StatusUnauthorized, "401 Unauthorized"}
	errForbidden    = refusal{http.StatusForbidden, "403 Forbidden"}
	errNotFound     = refusal{http.StatusNotFound, "404 Not found"}
)

func badNote(fields string) error {
	return refusal{http.StatusBadRequest, "400 Bad request - Note {" + fields + "}"}
}

// A call is one request to the API, from someone who may make it.
type call struct {
	*http.Request
	reply http.Header
	by    user
	mr    *request // if the path names one
	sent  struct {
		Body     string    `json:"body"`
		Position *position `json:"position"`
		Resolved *bool     `json:"resolved"`
	}
}

// A route says who may make a call, and answers it with a value to send as JSON.
type route struct {
	public bool
	answer func(*call) (any, error)
}

func (s *Server) serve(to route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		c := &call{Request: r, reply: w.Header()}
		var value any
		err := s.admit(c, to.public)
		if err == nil {
			value, err = to.answer(c)
		}
		status := http.StatusOK
		if refused, ok := errors.AsType[refusal](err); ok {
			status, value = refused.status, refused
		} else if !s.check(err) {
			status = http.StatusInternalServerError
		} else if r.Method == http.MethodPost {
			status = http.StatusCreated
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(value) // the client may have gone
	}
}

// admit fills in the call, or refuses it.
func (s *Server) admit(c *call, public bool) (err error) {
	token := c.Header.Get("Private-Token")
	if i := slices.IndexFunc(users, func(u user) bool { return s.Token(u.Role) == token }); i >= 0 {
		c.by = users[i]
	} else if token != "" || !public {
		return errUnauthorized
	}
	if name := c.PathValue("project"); name != "" && name != project {
		return errNotFound
	}
	if c.Method != http.MethodGet {
		if c.by.Role == forgetest.Reader {
			return errForbidden
		}
		if json.NewDecoder(c.Body).Decode(&c.sent) != nil {
			return errBadRequest
		}
	}
	if number := c.PathValue("number"); number != "" {
		c.mr, err = s.request(positive(number, 0))
	}
	return err
}

func page[T any](c *call, all []T) []T {
	size, n := min(positive(c.FormValue("per_page"), 20), 100), positive(c.FormValue("page"), 1)
	if n*size < len(all) {
		c.reply.Set("X-Next-Page", strconv.Itoa(n+1))
	}
	return all[min((n-1)*size, len(all)):min(n*size, len(all))]
}

func positive(s string, otherwise int) int {
	if n, err := strconv.Atoi(s); err == nil && n > 0 {
		return n
	}
	return otherwise
}
