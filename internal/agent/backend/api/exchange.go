package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/failure"
	"github.com/bugbot/bugbot/internal/base/text"
)

const (
	maxBody      = 4 * agent.MaxAnswer // room for escapes and reasoning
	maxRedirects = 5
)

var (
	errLongBody = errors.New("the response is too long")
	errRedirect = errors.New("it redirects")

	// The key and the code go only where the user sent them, so another port or a subdomain is refused too.
	httpClient = &http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if first := via[0].URL; next.URL.Scheme != first.Scheme || !strings.EqualFold(next.URL.Host, first.Host) || len(via) > maxRedirects {
			return fmt.Errorf("%w to %s://%s", errRedirect, next.URL.Scheme, next.URL.Host)
		}
		return nil
	}}
)

// An exchange is one request. It stands between the client library and the network
// to bound the response and to keep what the library's types leave out.
type exchange struct {
	server *server
	extra  map[string]string // JSON to add to the request, by path

	sent   bool
	status int // 0 until a whole response has come
	header http.Header
	body   gjson.Result
	raw    string
}

func (x *exchange) client() *openai.Client {
	config := openai.DefaultConfig(x.server.key)
	config.BaseURL, config.HTTPClient = x.server.base.String(), x
	return openai.NewClientWithConfig(config)
}

// Do implements [openai.HTTPDoer].
func (x *exchange) Do(request *http.Request) (*http.Response, error) {
	x.sent = true
	if err := x.amend(request); err != nil {
		return nil, err
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	x.server.reached.Store(true)
	data, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxBody {
		return nil, errLongBody
	}
	data = text.Decode(data)
	x.status, x.header, x.raw = response.StatusCode, response.Header, string(data)
	if json.Valid(data) {
		x.body = gjson.Parse(x.raw)
	}
	response.Body = io.NopCloser(bytes.NewReader(data))
	return response, nil
}

func (x *exchange) amend(request *http.Request) error {
	if len(x.extra) == 0 {
		return nil
	}
	data, err := io.ReadAll(request.Body)
	for path, value := range x.extra {
		if err == nil {
			data, err = sjson.SetRawBytes(data, path, []byte(value))
		}
	}
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(data)), int64(len(data))
	return err
}

// complaint returns the status and words of the failure that the server reported, if it
// did. A gateway that has begun its response reports one in the body, with status 200.
func (x *exchange) complaint() (status int, words string, failed bool) {
	status, failed = x.status, x.status >= http.StatusMultipleChoices
	problem := x.body.Get("error")
	if problem.Type == gjson.Null {
		problem = x.body.Get("choices.0.error")
	}
	if !failed && (problem.IsObject() || problem.Str != "") {
		status, failed = int(problem.Get("code").Int()), true
	}
	if !failed {
		return 0, "", false
	}
	words = cmp.Or(problem.Get("message").Str, problem.Str, x.body.Get("message").Str, strings.TrimSpace(x.raw), http.StatusText(status))
	if code := cmp.Or(problem.Get("code").Str, problem.Get("type").Str); code != "" {
		words += " (" + code + ")"
	}
	return status, words, true
}

var (
	overflow   = regexp.MustCompile(`(?i)context[_ ]size|maximum model length`)
	filtered   = regexp.MustCompile(`(?i)content[_ ](filter|policy)|usage polic|moderation`)
	wrongModel = regexp.MustCompile(`(?i)model[_ ]not[_ ]found|(invalid|unknown|not a valid) model`)
	noEffort   = regexp.MustCompile(`(?i)reasoning[_. ]effort|support thinking`)
)

// failure classifies the exchange, given the library's error. It is nil if all went well.
func (x *exchange) failure(err error) *agent.Error {
	s, host := x.server, x.server.base.Host
	if status, words, failed := x.complaint(); failed {
		return x.reported(status, words)
	}
	dial, _ := errors.AsType[*net.OpError](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errLongBody):
		return failure.TooLong(host)
	case !x.sent:
		return failure.WithRemedy(s.fail(agent.Unusable, "the request cannot be made", err.Error()), "Check --model and --effort.")
	case errors.Is(err, errRedirect):
		return failure.WithRemedy(s.fail(agent.Unusable, host+" did not answer itself", errors.Unwrap(err).Error()), "If you trust that address, write it after api:.")
	case x.status != 0:
		return failure.WithRemedy(s.fail(agent.Failed, host+" sent no chat completion", x.raw), urlRemedy)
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
		e.RetryAt = retryAt(x.header.Get("Retry-After"), time.Now())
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
