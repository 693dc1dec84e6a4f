package github

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/forge"
)

// statusOf gives the status that REST has for a type of GraphQL error.
var statusOf = map[string]int{
	"FORBIDDEN":           http.StatusForbidden,
	"INSUFFICIENT_SCOPES": http.StatusForbidden,
	"NOT_FOUND":           http.StatusNotFound,
	"UNPROCESSABLE":       http.StatusUnprocessableEntity,
	"RATE_LIMITED":        http.StatusTooManyRequests,
	"RATE_LIMIT":          http.StatusTooManyRequests,
}

func graphURL(t Target) string { return strings.TrimSuffix(t.API, "v3/") + "graphql" }

// A graphTransport sends GraphQL through the REST client, and makes a [*forge.Error] of each
// failure. The GraphQL library would drop the status, the headers and the type of the error.
type graphTransport struct{ *pull }

func (t graphTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.token == "" {
		request.Body.Close()
		return nil, &forge.Error{Status: http.StatusUnauthorized, Message: "GitHub's GraphQL API needs a token"}
	}
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", t.rest.UserAgent())
	var body bytes.Buffer
	r, err := t.rest.Do(request, &body)
	if err != nil {
		return nil, t.failed(r, err)
	}
	if first := gjson.GetBytes(body.Bytes(), "errors.0"); first.Exists() || !gjson.GetBytes(body.Bytes(), "data").IsObject() {
		// An error of no known type, such as a timeout, may have come after the change was made.
		r.StatusCode = cmp.Or(statusOf[first.Get("type").Str], http.StatusBadGateway)
		return nil, t.failed(r, errors.New(cmp.Or(first.Get("message").Str, "the reply holds no data")))
	}
	r.Body = io.NopCloser(&body)
	return r.Response, nil
}

// graphFailed returns the [*forge.Error] of a GraphQL call, or nil if err is.
func graphFailed(err error) error {
	if e, ok := errors.AsType[*forge.Error](err); ok {
		return e
	}
	return forge.Failed(&http.Response{StatusCode: http.StatusOK}, err) // the reply could not be decoded
}
