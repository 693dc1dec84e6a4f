package github

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"github.com/bugbot/bugbot/internal/base/redact"
	"github.com/bugbot/bugbot/internal/forge"
)

// failed returns the [*forge.Error] of a call, or nil if err is.
func (p *pull) failed(r *gh.Response, err error) error {
	if err == nil {
		return nil
	}
	said := explain(err)
	if p.token != "" {
		said = strings.ReplaceAll(said, p.token, redact.Mask)
	}
	if r == nil || r.Response == nil {
		return forge.Failed(nil, errors.New(said))
	}
	failure := forge.Failed(r.Response, errors.New(said))
	if e, ok := errors.AsType[*forge.Error](failure); ok && r.Header.Get("Retry-After") == "" {
		e.Wait = limitWait(r, said)
	}
	return failure
}

// limitWait returns how long the rate limit that refused a call lasts, or 0 if none did.
func limitWait(r *gh.Response, said string) time.Duration {
	limited := r.StatusCode == http.StatusTooManyRequests || r.StatusCode == http.StatusForbidden
	switch {
	case limited && r.Header.Get(gh.HeaderRateRemaining) == "0" && !r.Rate.Reset.IsZero():
		return max(r.Rate.Reset.Sub(serverTime(r)), time.Second)
	case r.StatusCode == http.StatusTooManyRequests,
		limited && r.Header.Get(gh.HeaderRateRemaining) == "0",
		// Only their words tell these secondary limits from a refusal.
		limited && strings.Contains(strings.ToLower(said), "rate limit"),
		r.StatusCode == http.StatusUnprocessableEntity && strings.Contains(said, "submitted too quickly"):
		return time.Minute
	}
	return 0
}

func explain(err error) string {
	reply, ok := errors.AsType[*gh.ErrorResponse](err)
	if !ok || reply.Message == "" {
		return err.Error()
	}
	said := reply.Message
	for _, e := range reply.Errors {
		said += "; " + strings.TrimSpace(e.Field+" "+cmp.Or(e.Message, e.Code))
	}
	return said
}

func details(err error) []gh.Error {
	if reply, ok := errors.AsType[*gh.ErrorResponse](err); ok {
		return reply.Errors
	}
	return nil
}

// refusedWith reports whether a call got a status for another reason than a rate limit.
func refusedWith(err error, status int) bool {
	e, ok := errors.AsType[*forge.Error](err)
	return ok && e.Status == status && e.Wait == 0
}

// cannot keeps only the words of its cause, so that the error is not also [forge.Denied].
func cannot(cause error) error {
	return fmt.Errorf("%w: %s", forge.ErrCannot, cause.Error())
}
