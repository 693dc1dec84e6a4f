package forge

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/bugbot/bugbot/internal/base/text"
)

// HTTPClient returns a client that follows a repository that was renamed, but never repeats a post or takes the token elsewhere.
func HTTPClient() *http.Client {
	return &http.Client{Timeout: time.Minute, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if first := via[0]; first.Method != http.MethodGet || len(via) > 5 || next.URL.Host != first.URL.Host || next.URL.Scheme != first.URL.Scheme {
			return http.ErrUseLastResponse
		}
		return nil
	}}
}

// An Error is a call that did not succeed.
type Error struct {
	Status  int           // of HTTP; 0 if no reply came
	Wait    time.Duration // if not 0, a rate limit refused the call, and ends after this long
	Message string
}

// Failed returns the error of a call, or nil if err is. reply may be nil.
func Failed(reply *http.Response, err error) error {
	if err == nil {
		return nil
	}
	e := &Error{Message: text.Clip(text.Line(err.Error()), 300)}
	if reply != nil {
		e.Status = reply.StatusCode
		if seconds, err := strconv.Atoi(reply.Header.Get("Retry-After")); err == nil {
			e.Wait = time.Duration(max(seconds, 1)) * time.Second
		} else if e.Status == http.StatusTooManyRequests {
			e.Wait = time.Minute
		}
	}
	return e
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return "the forge gave no reply: " + e.Message
	}
	return fmt.Sprintf("the forge answered %d: %s", e.Status, e.Message)
}

// Refused reports whether a call failed for good, and so certainly had no effect.
func Refused(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return errors.Is(err, ErrCannot) || ok && e.Wait == 0 && e.Status >= 300 && e.Status < 500 && e.Status != http.StatusRequestTimeout
}

// Denied reports whether a call failed for lack of a permission. Forges hide what a token may not see behind a 404.
func Denied(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Wait == 0 && (e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden || e.Status == http.StatusNotFound)
}
