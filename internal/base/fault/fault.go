// Package fault gives an error a remedy: what the user can do about it.
//
// The remedy is a value of its own, so code that shows or stores only one of the two never has to cut a message apart.
package fault

import (
	"errors"
	"fmt"
	"strings"

	"github.com/bugbot/bugbot/bugbot/agent"
)

// A Cause is what went wrong, still without its remedy.
type Cause struct{ err error }

// Causef formats a cause as [fmt.Errorf] does.
func Causef(format string, args ...any) Cause { return Cause{fmt.Errorf(format, args...)} }

// Remedyf returns the error with this remedy, which is one or more sentences.
func (c Cause) Remedyf(format string, args ...any) error {
	return &withRemedy{c.err, fmt.Sprintf(format, args...)}
}

// New returns an error with a remedy.
func New(cause, remedy string) error { return &withRemedy{errors.New(cause), remedy} }

type withRemedy struct {
	cause  error
	remedy string
}

func (e *withRemedy) Error() string { return e.cause.Error() + "\n" + e.remedy }
func (e *withRemedy) Unwrap() error { return e.cause }

// Split returns an error's text without any remedy, and the remedies of all the errors that it wraps, a line each.
func Split(err error) (cause, remedy string) {
	cause = err.Error()
	for ; err != nil; err = errors.Unwrap(err) {
		own := ""
		switch e := err.(type) { //nolint:errorlint // the loop unwraps
		case *withRemedy:
			own = e.remedy
		case *agent.Error:
			own = e.Remedy
		}
		if own != "" {
			cause = strings.Replace(cause, "\n"+own, "", 1)
			remedy = strings.TrimSpace(own + "\n" + remedy)
		}
	}
	return cause, remedy
}

// CauseOf returns an error's text without any remedy.
func CauseOf(err error) string {
	cause, _ := Split(err)
	return cause
}
