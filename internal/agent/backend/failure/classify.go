package failure

import (
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/bugbot/bugbot/bugbot/agent"
)

// longestThrottle is as long as a run waits unasked. A limit that lasts longer is a quota.
const longestThrottle = 10 * time.Minute

// Services send these under several statuses (a spent quota as 400, 403 or 429), so the words decide.
var (
	// notInPlan comes as a 429, but no wait ends it.
	notInPlan = regexp.MustCompile(`(?i)(extra usage|credits) (is |are )?required for \w+ context`)

	spent = regexp.MustCompile(`(?i)insufficient[_ ]quota|credit balance|out of (credits|(extra )?usage)|hit your limit|upgrade to plus|` +
		`(usage|spend|spending|weekly|monthly|daily|session) limit|spend(ing)? cap\b|TerminalQuotaError`)

	// Google calls every limit a quota, even one by the minute, and advises a short delay even for one by the day or of 0.
	calledQuota = regexp.MustCompile(`(?i)exceeded your current quota|quota exceeded\.|quota will reset`)
	dailyQuota  = regexp.MustCompile(`(?is)daily quota|quota.*per[_ ]?day`)
	zeroQuota   = regexp.MustCompile(`(?is)quota.*\blimit: 0([^.\d]|$)`)

	overflow = regexp.MustCompile(`(?i)(prompt|input) is too long|context[_ ](length|window|limit)|request[_ ]too[_ ]large|` +
		`exceeds the maximum number of tokens`)
	badKey = regexp.MustCompile(`(?i)API key (not valid|expired)|pass a valid API key`)
)

// These are consulted only when there is no status.
var (
	login     = regexp.MustCompile(`(?i)not logged in|/login|invalid (x-)?api[- _]key|unauthori[sz]ed|authentication[_ ](failed|error)`)
	throttled = regexp.MustCompile(`(?i)rate[- _]limit|too many requests|overloaded|at capacity`)
)

// Classify returns the kind of a failure from its HTTP status (0 if unknown) and its
// error message. Never pass it a model's answer, which may discuss any of these things.
// Add the quotaId of a Google error to the message, as only that may say that a limit is by the day.
func Classify(status int, message string) agent.Kind {
	const overloaded = 529
	message = strings.ReplaceAll(message, "not your usage limit", "") // how Claude Code words a brief 429
	wait, named := namedDelay(message)
	limit := agent.Throttled
	if wait > longestThrottle {
		limit = agent.Quota
	}
	switch {
	case notInPlan.MatchString(message):
		return agent.Unusable
	case spent.MatchString(message), dailyQuota.MatchString(message), zeroQuota.MatchString(message), status == http.StatusPaymentRequired:
		return agent.Quota
	case calledQuota.MatchString(message):
		if !named {
			return agent.Quota
		}
		return limit
	case overflow.MatchString(message), status == http.StatusRequestEntityTooLarge:
		return agent.Overflow
	case badKey.MatchString(message), status == http.StatusUnauthorized, status == http.StatusForbidden, status == 0 && login.MatchString(message):
		return agent.Login
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable, status == overloaded,
		status == 0 && (named || throttled.MatchString(message)):
		return limit
	case status == http.StatusNotFound:
		return agent.Unusable
	default:
		return agent.Failed
	}
}

// Delay returns how long an error message says to wait. It is 0 if the words
// name no delay, or one after which their limit will still be in force.
func Delay(words string) time.Duration {
	wait, _ := namedDelay(words)
	if zeroQuota.MatchString(words) || dailyQuota.MatchString(words) && wait <= longestThrottle {
		return 0
	}
	return wait
}

var delay = regexp.MustCompile(`(?i)(?:(?:retry|try again|resets?) (?:in|after) |"retryDelay":\s*")` +
	`(?:((?:[\d.]+(?:ms|[hms]))+)|([\d.]+) (?:(s)econd|(m)inute|(h)our)s?)\b`)

func namedDelay(words string) (wait time.Duration, named bool) {
	match := delay.FindStringSubmatch(words)
	if match == nil {
		return 0, false
	}
	wait, err := time.ParseDuration(strings.ToLower(strings.Join(match[1:], "")))
	return wait, err == nil
}
