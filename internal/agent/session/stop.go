package session

import (
	"errors"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/state"
)

// A Stop is why a run does less than it was asked to. It is no error of bugbot's:
// the run still ends with a verdict. A pool that has one starts no more sessions.
type Stop struct {
	Kind state.StopKind
	Err  error
}

// NewStop returns a stop with its cause and its remedy.
func NewStop(kind state.StopKind, cause, remedy string) *Stop {
	return &Stop{kind, fault.New(cause, remedy)}
}

func (s *Stop) Error() string { return s.Err.Error() }
func (s *Stop) Unwrap() error { return s.Err }

// AtCap reports whether the stop is one that a further run gets past. s may be nil.
func (s *Stop) AtCap() bool {
	return s != nil && (s.Kind == state.StopSessionCap || s.Kind == state.StopCostCap)
}

// AsStop returns the stop that err is, or nil.
func AsStop(err error) *Stop {
	stop, _ := errors.AsType[*Stop](err)
	return stop
}

// IsStop reports whether err is a [*Stop].
func IsStop(err error) bool { return AsStop(err) != nil }
