package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot/agent"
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

// An exchange is one request and what came of it.
type exchange struct {
	server *server
	err    error // why no whole response came

	status int
	header http.Header
	raw    string
	body   gjson.Result // empty if raw is not JSON
}

func (s *server) get(ctx context.Context, path string) *exchange {
	x := &exchange{server: s}
	x.err = x.do(ctx, http.MethodGet, path, nil)
	return x
}

func (s *server) post(ctx context.Context, path string, body []byte) *exchange {
	x := &exchange{server: s}
	x.err = x.do(ctx, http.MethodPost, path, body)
	return x
}

func (x *exchange) do(ctx context.Context, method, path string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, method, x.server.base.String()+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	x.server.sign(request)
	request.Header.Set("Accept", "application/json")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	x.server.reached.Store(true)
	data, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if err != nil {
		return err
	}
	if len(data) > maxBody {
		return errLongBody
	}
	data = text.Decode(data)
	x.status, x.header, x.raw = response.StatusCode, response.Header, string(data)
	if json.Valid(data) {
		x.body = gjson.Parse(x.raw)
	}
	return nil
}

func (s *server) sign(request *http.Request) {
	switch {
	case s.key == "":
	case s.service == anthropic && request.Method == http.MethodGet: // its list of models is not part of its imitation of OpenAI
		request.Header.Set("X-Api-Key", s.key)
		request.Header.Set("Anthropic-Version", "2023-06-01")
	default:
		request.Header.Set("Authorization", "Bearer "+s.key)
	}
}
