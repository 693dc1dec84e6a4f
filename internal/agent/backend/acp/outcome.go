package acp

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/failure"
)

// JSON-RPC error codes.
const (
	authRequired   = -32000
	methodNotFound = -32601
)

// A loginError is the failure of the authenticate request.
type loginError struct{ error }

func (e *loginError) Unwrap() error { return e.error }

// stopped returns the failure, if any, of a prompt that the agent ended itself.
func (a *adapter) stopped(reason sdk.StopReason, text string) error {
	switch name := a.cli.Name; {
	case reason == sdk.StopReasonRefusal:
		return failure.Of(agent.Refused, name, "")
	case reason == sdk.StopReasonMaxTokens:
		return a.cutOff()
	case reason != sdk.StopReasonEndTurn:
		return failure.New(agent.Failed, name+" stopped before it had answered", string(reason))
	case strings.TrimSpace(text) == "":
		return failure.Empty(name, "")
	}
	return nil
}

func (a *adapter) cutOff() error {
	return &agent.Error{Kind: agent.Failed, Message: "the answer of " + a.cli.Name + " was cut off", Remedy: "Lower batch_lines in .bugbot.yaml."}
}

var (
	// errorKinds are the values of data.errorKind, by which Claude's adapter names a failure.
	errorKinds = map[string]agent.Kind{
		"authentication_failed": agent.Login,
		"billing_error":         agent.Quota,
		"rate_limit":            agent.Throttled,
		"overloaded":            agent.Throttled,
		"model_not_found":       agent.Unusable,
	}
	httpStatus = regexp.MustCompile(`(?i)\b(?:API error|status|HTTP)(?: code)?:? \(?([45]\d\d)\b`)
)

// classify words the error of a request.
func (a *adapter) classify(err error, mask func(string) string) error {
	e, ok := errors.AsType[*sdk.RequestError](err)
	if !ok {
		return err
	}
	data := gjson.ParseBytes(e.Data)
	named := data.Get("errorKind").Str
	detail := mask(e.Message + " " + cmp.Or(named, data.Get("details").Str, data.Get("message").Str, data.Get("error").Str, data.Str))
	status := 0
	if e.Code >= 400 && e.Code < 600 { // Gemini passes the status on as the code
		status = e.Code
	} else if m := httpStatus.FindStringSubmatch(detail); m != nil {
		status, _ = strconv.Atoi(m[1])
	}
	kind := failure.Classify(status, detail)
	switch _, login := errors.AsType[*loginError](err); {
	case named == "max_output_tokens":
		return a.cutOff()
	case kind != agent.Failed:
	case e.Code == authRequired, login:
		kind = agent.Login
	case e.Code == methodNotFound:
		kind = agent.Unusable
	default:
		kind = cmp.Or(errorKinds[named], kind)
	}
	return a.cli.Failure(kind, detail)
}

// tokens counts each token once. Agents differ in whether cached and reasoning
// tokens are part of the other counts, which the total reveals.
func tokens(u *sdk.Usage) agent.Usage {
	if u == nil {
		return agent.Usage{}
	}
	count := func(n *int64) int {
		if n == nil {
			return 0
		}
		return int(min(max(*n, 0), 1<<28))
	}
	input, output, total := count(&u.InputTokens), count(&u.OutputTokens), count(&u.TotalTokens)
	if cached := count(u.CachedReadTokens) + count(u.CachedWriteTokens); input+output+cached <= total || cached > input {
		input += cached
	}
	if thought := count(u.ThoughtTokens); input+output+thought <= total {
		output += thought
	}
	return agent.Usage{InputTokens: input, CachedTokens: count(u.CachedReadTokens), OutputTokens: output}
}
