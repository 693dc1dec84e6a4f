// Package github talks to GitHub. [NewForge] gives a pull request as a [forge.Forge].
//
// A [Client] reads a repository's issues and files new ones, within GitHub's rate limits.
// It sends one request at a time, and repeats only those that read.
package github

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/redact"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/forge"
)

const (
	patience     = 15 * time.Minute // the longest wait for a rate limit
	afterWrite   = time.Second
	afterFailure = 250 * time.Millisecond
	readTries    = 3
)

// A Client talks to one repository. It is not safe for concurrent use.
type Client struct {
	Target
	Notify func(message string) // if not nil, is told of waits

	api       *gh.Client
	token     string
	notBefore time.Time
	backoff   time.Duration // for a limit that names no end
}

// Connect finds the token for a target. It sends nothing.
func Connect(ctx context.Context, t Target) (c *Client, err error) {
	c = &Client{Target: t}
	if c.token, err = requireToken(ctx, t.Host); err != nil {
		return nil, err
	}
	c.api, err = newAPI(t, c.token)
	return c, err
}

func newAPI(t Target, token string) (*gh.Client, error) {
	options := []gh.ClientOptionsFunc{
		gh.WithHTTPClient(forge.HTTPClient()), gh.WithURLs(&t.API, &t.API), gh.WithUserAgent("bugbot"), gh.WithDisableRateLimitCheck(),
	}
	if token != "" {
		options = append(options, gh.WithAuthToken(token))
	}
	return gh.NewClient(options...)
}

// Mask returns text without secrets, the client's token among them.
func (c *Client) Mask(text string) string {
	return redact.Text(strings.ReplaceAll(text, c.token, redact.Mask))
}

// An Error is a request that did not succeed.
type Error struct {
	Status  int  // 0 if no reply came
	Limited bool // by a rate limit, which later calls wait for
	Refused bool // it certainly had no effect
	message string
}

func (e *Error) Error() string { return e.message }

func hasStatus(err error, status int) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Status == status
}

// Ready waits until the rate limits allow a request.
func (c *Client) Ready(ctx context.Context) error {
	wait := time.Until(c.notBefore)
	if wait > patience {
		return fault.Causef("the rate limit of %s is used up until %s", c.Host, c.notBefore.Local().Format("15:04")).
			Remedyf("Run again after that.")
	}
	if wait > afterWrite && c.Notify != nil {
		c.Notify(fmt.Sprintf("waiting %v for the rate limit of %s", wait.Round(time.Second), c.Host))
	}
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (c *Client) rest(d time.Duration) {
	if until := time.Now().Add(d); until.After(c.notBefore) {
		c.notBefore = until
	}
}

// serverTime returns when a reply was sent, by the server's own clock if it tells.
func serverTime(r *gh.Response) time.Time {
	if t, err := http.ParseTime(r.Header.Get("Date")); err == nil {
		return t
	}
	return time.Now().UTC().Truncate(time.Second)
}

// outcome notes what a reply says of the rate limits, and explains a failure.
func (c *Client) outcome(r *gh.Response, err error) *Error {
	if r == nil || r.Response == nil {
		op, _ := errors.AsType[*net.OpError](err)
		return &Error{Refused: op != nil && op.Op == "dial", message: fmt.Sprintf("no reply from %s: %s", c.Host, c.Mask(err.Error()))}
	}
	spent := r.Header.Get("X-RateLimit-Remaining") == "0"
	if spent {
		c.rest(r.Rate.Reset.Sub(serverTime(r)))
	}
	if err == nil {
		return nil
	}
	said := err.Error()
	if reply, ok := errors.AsType[*gh.ErrorResponse](err); ok {
		said = reply.Message
		for _, detail := range reply.Errors {
			said += "; " + detail.Error()
		}
	}
	e := &Error{Status: r.StatusCode, message: fmt.Sprintf("%s answered %d: %s", c.Host, r.StatusCode, text.Line(c.Mask(said)))}
	e.Refused = e.Status >= 400 && e.Status < 500 && e.Status != http.StatusRequestTimeout
	seconds, untold := strconv.Atoi(r.Header.Get("Retry-After"))
	e.Limited = e.Status == http.StatusTooManyRequests ||
		e.Status == http.StatusForbidden && (spent || untold == nil || strings.Contains(strings.ToLower(said), "rate limit"))
	if untold == nil {
		c.rest(time.Duration(seconds) * time.Second)
	} else if e.Limited && !spent {
		c.backoff = max(time.Minute, 2*c.backoff)
		c.rest(c.backoff)
	}
	return e
}

// read sends a request that changes nothing, again if need be.
func read[T any](ctx context.Context, c *Client, send func() (T, *gh.Response, error)) (value T, r *gh.Response, err error) {
	for try := 1; ; try++ {
		if err = c.Ready(ctx); err != nil {
			return value, nil, err
		}
		value, r, err = send()
		switch e := c.outcome(r, err); {
		case e == nil:
			return value, r, nil
		case try == readTries || e.Status != 0 && e.Refused && !e.Limited:
			return value, r, e
		}
		c.rest(time.Duration(try) * afterFailure)
	}
}

// A Repository is what matters of one for filing issues.
type Repository struct {
	ID                 int64
	URL, DefaultBranch string
	Public             bool
}

// Repository looks the target up, and fails if it takes no issues.
func (c *Client) Repository(ctx context.Context) (Repository, error) {
	r, _, err := read(ctx, c, func() (*gh.Repository, *gh.Response, error) { return c.api.Repositories.Get(ctx, c.Owner, c.Name) })
	switch {
	case err != nil:
		return Repository{}, fault.Causef("look up %s/%s: %w", c.Owner, c.Name, err).
			Remedyf("Check the name, the connection, and that the token may read the repository.")
	case !r.GetHasIssues() || r.GetArchived():
		return Repository{}, fault.Causef("%s/%s is archived, or has its issues turned off", c.Owner, c.Name).
			Remedyf("Name another repository with --repo.")
	}
	if name := repoName.FindStringSubmatch(r.GetFullName()); name != nil { // it may have been renamed
		c.Owner, c.Name = name[1], name[2]
	}
	return Repository{r.GetID(), r.GetHTMLURL(), r.GetDefaultBranch(), !r.GetPrivate()}, nil
}

// OnBranch reports whether a commit is in the history of a branch. That GitHub
// merely knows the commit would say little, as it also serves those of forks.
func (c *Client) OnBranch(ctx context.Context, branch, commit string) (bool, error) {
	diff, _, err := read(ctx, c, func() (*gh.CommitsComparison, *gh.Response, error) {
		return c.api.Repositories.CompareCommits(ctx, c.Owner, c.Name, branch, commit, &gh.ListOptions{PerPage: 1})
	})
	if err != nil && !hasStatus(err, http.StatusNotFound) {
		return false, fault.Causef("look for commit %.7s: %w", commit, err).
			Remedyf("Check that the token may read the repository's contents, and run again.")
	}
	return diff.GetStatus() == "identical" || diff.GetStatus() == "behind", nil
}

// Create sends one request for a new issue, at once: call [Client.Ready] first.
// After an error that is not Refused, the issue may exist all the same.
func (c *Client) Create(ctx context.Context, title, body string, labels []string) (*Issue, *Error) {
	made, r, err := c.api.Issues.Create(ctx, c.Owner, c.Name, gh.CreateIssueRequest{Title: title, Body: &body, Labels: labels})
	c.rest(afterWrite)
	if e := c.outcome(r, err); e != nil {
		return nil, e
	}
	if made.GetNumber() == 0 {
		return nil, &Error{Status: r.StatusCode, message: c.Host + " answered with no issue"}
	}
	return newIssue(made), nil
}
