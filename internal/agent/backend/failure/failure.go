// Package failure decides what kind of failure an agent met, and words it for the user.
package failure

import (
	"fmt"
	"strings"
	"time"

	"github.com/bugbot/bugbot/bugbot/agent"
)

const maxDetail = 400

var remedies = map[agent.Kind]string{
	agent.Failed:    "Run bugbot again; if this keeps happening, try the agent on its own.",
	agent.Refused:   "Try another model with --model, or exclude the file that it objects to.",
	agent.Overflow:  "Lower batch_lines in .bugbot.yaml, or choose a model with a larger context.",
	agent.Throttled: "Wait a few minutes, or lower --jobs.",
	agent.Quota:     "Run bugbot again when the allowance is renewed; it goes on where it stopped.",
	agent.Login:     "Log in to the agent or correct its key, then run bugbot again.",
	agent.Unusable:  "Check how the agent is installed and set up, or choose another with --agent.",
}

// New returns a failure with the usual remedy for its kind. The detail, which is in
// the agent's words, is put on one line and shortened, so mask secrets in it first.
func New(kind agent.Kind, what, detail string) *agent.Error {
	detail = strings.Join(strings.Fields(detail), " ")
	if len(detail) > maxDetail {
		detail = strings.ToValidUTF8(detail[:maxDetail], "") + "..."
	}
	if detail != "" {
		what += ": " + detail
	}
	return &agent.Error{Kind: kind, Message: what, Remedy: remedies[kind]}
}

// WithRemedy gives a failure a remedy of its own.
func WithRemedy(e *agent.Error, remedy string) *agent.Error {
	e.Remedy = remedy
	return e
}

var headlines = map[agent.Kind]string{
	agent.Failed:    "%s failed",
	agent.Refused:   "%s declined to answer",
	agent.Overflow:  "the prompt is too long for %s",
	agent.Throttled: "%s is rate limited or overloaded",
	agent.Quota:     "%s has used up its allowance",
	agent.Login:     "%s has no valid login",
	agent.Unusable:  "%s cannot be used as it is set up",
}

// Of is [New] with the usual words for what happened to the named agent.
// A limit ends after the [Delay] that the detail names.
func Of(kind agent.Kind, name, detail string) *agent.Error {
	e := New(kind, fmt.Sprintf(headlines[kind], name), detail)
	if wait := Delay(detail); wait > 0 && (kind == agent.Throttled || kind == agent.Quota) {
		e.RetryAt = time.Now().Add(wait)
	}
	return e
}

// TooLong is the failure of an answer that is longer than [agent.MaxAnswer].
func TooLong(name string) *agent.Error {
	return &agent.Error{
		Kind:    agent.Failed,
		Message: fmt.Sprintf("the answer of %s is over the limit of %d MB", name, agent.MaxAnswer>>20),
		Remedy:  "Check that the agent prints its answer and nothing else.",
	}
}

// Empty is the failure of a session that ended well but said nothing.
func Empty(name, detail string) *agent.Error {
	return New(agent.Failed, name+" gave an empty answer", detail)
}
