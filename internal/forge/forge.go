// Package forge is the one interface to the place where a team discusses a change: a pull request
// on GitHub, Gitea or Forgejo, or a merge request on GitLab. Its folders implement it.
package forge

import (
	"context"
	"errors"
	"time"
)

// A Kind is a make of forge.
type Kind string

// The kinds.
const (
	GitHub Kind = "github"
	GitLab Kind = "gitlab"
	Gitea  Kind = "gitea" // and Forgejo
)

// An Address names one request.
type Address struct {
	Kind   Kind
	Server string // the URL of its pages, with no slash at the end, such as https://github.com
	Repo   string // "owner/name"; on GitLab it may have more parts
	Number int
}

// A Forge talks to one request. It never repeats a call by itself, and is not safe for concurrent use.
// A call that the server or the network fails returns an [*Error].
type Forge interface {
	// Request describes the request as it is now. It needs no token if the repository is public.
	Request(ctx context.Context) (Request, error)
	// Comments returns all that people and programs have written, in threads or not, oldest first.
	// It fails if it cannot tell which are its own.
	Comments(ctx context.Context) ([]Comment, error)
	// MayWrite reports whether a user may push to the repository. The error is [ErrCannot] if the token cannot find out.
	MayWrite(ctx context.Context, u User) (bool, error)

	// Post adds a comment that is on no line.
	Post(ctx context.Context, body string) error
	// OpenThread starts a thread on a line. Call Request and Comments first. The error is [ErrCannot] if no thread can go there.
	OpenThread(ctx context.Context, at Place, body string) error
	// Edit replaces the text of one of its own comments.
	Edit(ctx context.Context, c Comment, body string) error
	// Resolve marks the thread of a comment as resolved, or as open. The error is [ErrCannot] if the forge or the token cannot.
	Resolve(ctx context.Context, c Comment, resolved bool) error
}

// MarkerPrefix starts each of bugbot's comments.
const MarkerPrefix = "<!-- bugbot:"

// ErrCannot says that asking again is of no use.
var ErrCannot = errors.New("the forge does not allow that")

// A Request is a proposed change.
type Request struct {
	URL, Title, Body string
	BaseBranch       string
	Base             string // the commit that BaseBranch is at now, not when the request was opened
	Head             string
}

// A User is an account.
type User struct {
	ID    int64
	Login string
}

// A Comment is one post.
type Comment struct {
	ID       string
	Thread   string // is shared by a comment and the replies to it; "" if it can have none
	URL      string
	Author   User // whoever last wrote its text, where the forge tells
	Own      bool // it was posted with the identity of the token
	Body     string
	Created  time.Time
	Resolved bool // its thread is
}

// A Place is a line of a file at the head of the request.
type Place struct {
	Commit  string
	Path    string
	Line    int
	OldPath string // at the merge base; Path, unless the file was renamed
	OldLine int    // at the merge base; 0 if the change wrote the line
}
