package fakegitlab

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bugbot/bugbot/internal/testutil/forgetest"
)

const maxBody = 1_000_000 // characters

type discussion struct {
	ID         string  `json:"id"`
	Individual bool    `json:"individual_note"` // on no line, with no reply
	Notes      []*note `json:"notes"`
}

type note struct {
	ID         int64     `json:"id"`
	Body       string    `json:"body"`
	Author     user      `json:"author"`
	Created    time.Time `json:"created_at"`
	System     bool      `json:"system"`
	Position   *position `json:"position,omitempty"`
	Resolvable bool      `json:"resolvable"`
	Resolved   bool      `json:"resolved,omitempty"`
}

var quickAction = regexp.MustCompile(`(?m)^/[A-Za-z].*`)

// accept returns a body as GitLab would store it.
func (s *Server) accept(by user, body string) (string, error) {
	body = strings.TrimRight(strings.ReplaceAll(body, "\r", ""), " \t\n\v\f")
	if line := quickAction.FindString(body); line != "" && (by.Role == forgetest.Bot || by.Role == forgetest.Limited) {
		s.t.Errorf("fake GitLab: %s would have run the quick action %q", by.Role, line)
	}
	if body == "" {
		return "", badNote(`:note=>["can't be blank"]`)
	}
	if utf8.RuneCountInString(body) > maxBody {
		return "", badNote(`:note=>["is too long"]`)
	}
	return body, nil
}

func (s *Server) newNote(by user, body string) *note {
	s.lastNote++
	return &note{ID: s.lastNote, Author: by, Body: body, Created: time.Now().UTC().Truncate(time.Millisecond)}
}

func (r *request) add(first *note) *discussion {
	d := &discussion{ID: fmt.Sprintf("d%039x", first.ID), Individual: first.Position == nil, Notes: []*note{first}}
	r.discussions = append(r.discussions, d)
	return d
}

// start adds a discussion, on no line if at is nil.
func (s *Server) start(r *request, by user, body string, at *position) (*discussion, error) {
	body, err := s.accept(by, body)
	if err == nil && at != nil {
		err = s.checkPosition(r, *at)
	}
	if err != nil {
		return nil, err
	}
	n := s.newNote(by, body)
	n.Position, n.Resolvable = at, at != nil
	return r.add(n), nil
}

// reply makes a thread of a note on no line, and leaves a resolved thread resolved.
func (s *Server) reply(r *request, by user, body, thread string) error {
	d, err := r.discussion(thread)
	if err != nil {
		return err
	}
	if body, err = s.accept(by, body); err != nil {
		return err
	}
	first, n := d.Notes[0], s.newNote(by, body)
	d.Individual, first.Resolvable = false, true
	n.Position, n.Resolvable, n.Resolved = first.Position, true, first.Resolved
	d.Notes = append(d.Notes, n)
	return nil
}

// announce adds the system notes of a push: one of its own, and one in each thread on a line.
func (s *Server) announce(r *request, v version) {
	system := func(body string) *note {
		n := s.newNote(userOf(forgetest.Maintainer), body)
		n.System = true
		return n
	}
	for _, d := range r.discussions {
		if d.Notes[0].Position != nil {
			d.Notes = append(d.Notes, system(fmt.Sprintf("changed this line in version %d of the diff", v.ID)))
		}
	}
	r.add(system("added commits up to " + v.Head))
}

func (s *Server) edit(r *request, by user, id int64, body string) (*note, error) {
	n, err := r.note(id)
	if err != nil {
		return nil, err
	}
	if n.System || n.Author != by && by.level < maintainer {
		return nil, errForbidden
	}
	if body, err = s.accept(by, body); err != nil {
		return nil, err
	}
	n.Body = body
	return n, nil
}

func (r *request) resolve(by user, thread string, resolved bool) (*discussion, error) {
	d, err := r.discussion(thread)
	if err != nil {
		return nil, err
	}
	if d.Individual || by.level < developer {
		return nil, errForbidden
	}
	for _, n := range d.Notes {
		n.Resolved = resolved && n.Resolvable
	}
	return d, nil
}

func (r *request) discussion(id string) (*discussion, error) {
	for _, d := range r.discussions {
		if d.ID == id {
			return d, nil
		}
	}
	return nil, errNotFound
}

func (r *request) note(id int64) (*note, error) {
	for _, d := range r.discussions {
		for _, n := range d.Notes {
			if n.ID == id {
				return n, nil
			}
		}
	}
	return nil, errNotFound
}
