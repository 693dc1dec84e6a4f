package api

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/failure"
)

var (
	overflow   = regexp.MustCompile(`(?i)context[_ ]size|maximum model length`)
	filtered   = regexp.MustCompile(`(?i)content[_ ](filter|policy)|usage polic|moderation|bio_policy|policy_violation`)
	wrongModel = regexp.MustCompile(`(?i)model[_ ]not[_ ]found|(invalid|unknown|not a valid) model`)
	noEffort   = regexp.MustCompile(`(?i)reasoning[_. ]effort|support thinking`)
)

// failure classifies the exchange. It is nil if all went well.
func (x *exchange) failure() *agent.Error {
	s, host, err := x.server, x.server.base.Host, x.err
	if status, words, failed := x.complaint(); failed {
		return x.reported(status, words)
	}
	dial, _ := errors.AsType[*net.OpError](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errLongBody):
		return failure.TooLong(host)
	case errors.Is(err, errRedirect):
		return failure.WithRemedy(s.fail(agent.Unusable, host+" did not answer itself", errors.Unwrap(err).Error()), "If you trust that address, write it after api:.")
	case dial != nil && dial.Op == "dial" && !s.reached.Load():
		return failure.WithRemedy(s.fail(agent.Unusable, "cannot reach "+host, err.Error()), "Start the server, or correct the address after api:.")
	}
	return failure.WithRemedy(s.fail(agent.Failed, "the request to "+host+" failed", err.Error()), "Check the server and the network, then run bugbot again.")
}

func (x *exchange) reported(status int, words string) *agent.Error {
	s, kind := x.server, failure.Classify(status, words)
	switch {
	case kind == agent.Throttled || kind == agent.Quota:
	case overflow.MatchString(words):
		kind = agent.Overflow
	case filtered.MatchString(words):
		kind = agent.Refused
	case wrongModel.MatchString(words), noEffort.MatchString(words):
		kind = agent.Unusable
	}
	e := failure.Of(kind, s.base.Host, s.mask(fmt.Sprintf("status %d: %s", cmp.Or(status, x.status), words)))
	switch {
	case kind == agent.Throttled || kind == agent.Quota:
		e.RetryAt = cmp.Or(retryAt(x.header.Get("Retry-After"), time.Now()), e.RetryAt)
	case kind == agent.Login:
		e.Remedy = "Set " + s.variable + " to a valid key for " + s.base.Host + "."
	case kind == agent.Unusable && noEffort.MatchString(words):
		e.Remedy = "Leave out --effort, or give a level that the model has."
	case kind == agent.Unusable:
		e.Remedy = "Check --model, and that the address after api: is the server's base, which often ends in /v1."
	case kind == agent.Failed:
		e.Remedy = "Run bugbot again; if this keeps happening, check the server."
	}
	return e
}

// retryAt reads a Retry-After header: seconds, or a date. It is zero for anything else.
func retryAt(header string, now time.Time) time.Time {
	const year = 365 * 24 * 60 * 60
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds >= 0 && seconds < year {
		return now.Add(time.Duration(seconds * float64(time.Second)))
	}
	date, _ := http.ParseTime(header)
	return date
}

func (s *server) fail(kind agent.Kind, what, detail string) *agent.Error {
	return failure.New(kind, what, s.mask(detail))
}
