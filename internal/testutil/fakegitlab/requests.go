package fakegitlab

import (
	"fmt"
	"slices"
)

type request struct {
	number              int
	branch, title, body string
	versions            []version // newest first
	discussions         []*discussion
}

type version struct {
	ID    int    `json:"id"`
	Base  string `json:"base_commit_sha"`  // the merge base
	Start string `json:"start_commit_sha"` // the target branch at the time
	Head  string `json:"head_commit_sha"`
}

type position struct {
	Type    string `json:"position_type"`
	Base    string `json:"base_sha"`
	Start   string `json:"start_sha"`
	Head    string `json:"head_sha"`
	OldPath string `json:"old_path"`
	NewPath string `json:"new_path"`
	OldLine *int   `json:"old_line"`
	NewLine *int   `json:"new_line"`
}

func (s *Server) request(number int) (*request, error) {
	if number < 1 || number > len(s.requests) {
		return nil, errNotFound
	}
	return s.requests[number-1], nil
}

// refresh adds a version if the diff has new ends. As on GitLab, a target branch that only moves on makes none.
func (s *Server) refresh(r *request) error {
	tips, err := s.repo.tips()
	if err != nil {
		return err
	}
	v := version{ID: len(r.versions) + 1, Start: tips[targetBranch], Head: tips[r.branch]}
	var last version
	if len(r.versions) > 0 {
		last = r.versions[0]
		if v.Head == "" || v.Head == last.Head && v.Start == last.Start {
			return nil
		}
	}
	if v.Base, err = s.repo.mergeBase(v.Start, v.Head); err != nil {
		return fmt.Errorf("branch %q: %w", r.branch, err)
	}
	if v.Head == last.Head && v.Base == last.Base {
		return nil
	}
	r.versions = slices.Insert(r.versions, 0, v)
	s.announce(r, v)
	return s.repo.setRef(fmt.Sprintf("refs/merge-requests/%d/head", r.number), v.Head)
}

func (s *Server) checkPosition(r *request, p position) error {
	if p.Type != "text" || !slices.ContainsFunc(r.versions, func(v version) bool { return v.Base == p.Base && v.Start == p.Start && v.Head == p.Head }) {
		return badNote(`:position=>["is incomplete"]`)
	}
	d, err := s.repo.diff(p.Base, p.Head, file{p.OldPath, p.NewPath})
	if err == nil && !p.fits(d) {
		return badNote(`:line_code=>["can't be blank", "must be a valid line code"]`)
	}
	return err
}

// An added line has only a new number, a removed one only an old one, and any other both, however far it is from a hunk.
func (p position) fits(d diff) bool {
	switch {
	case p.NewLine == nil:
		return p.OldLine != nil && slices.ContainsFunc(d.hunks, func(h hunk) bool { return h.removed.has(*p.OldLine) })
	case len(d.hunks) == 0 || *p.NewLine < 1 || *p.NewLine > d.lines:
		return false
	case p.OldLine == nil:
		return d.oldLine(*p.NewLine) == 0
	}
	return *p.OldLine > 0 && *p.OldLine == d.oldLine(*p.NewLine)
}
