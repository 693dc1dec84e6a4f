package agent

import "time"

// A Kind is a class of failure. Each calls for a different response.
type Kind string

// The kinds of failure.
const (
	Failed    Kind = "failed"    // this session went wrong; it is tried once more
	Refused   Kind = "refused"   // the model declined; treated as Failed
	Overflow  Kind = "overflow"  // the prompt did not fit the model; treated as Failed
	Throttled Kind = "throttled" // rate limited or overloaded; bugbot backs off
	Quota     Kind = "quota"     // the allowance is spent; the agent is not asked again
	Login     Kind = "login"     // no valid credentials; the agent is not asked again
	Unusable  Kind = "unusable"  // not installed, too old or wrongly set up; the agent is not asked again
)

// An Error is a session's failure. Any other error from [Agent.Run] counts as [Failed].
type Error struct {
	Kind    Kind
	Message string    // what happened
	Remedy  string    // what the user can do about it, as a sentence; may be empty
	RetryAt time.Time // when a Throttled or Quota failure ends, if the agent said
	Exited  bool      // the agent's program ended in the middle of the session, and gave no reason
}

// Error returns the message, with the remedy on a line of its own.
func (e *Error) Error() string {
	if e.Remedy == "" {
		return e.Message
	}
	return e.Message + "\n" + e.Remedy
}
