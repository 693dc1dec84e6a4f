package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/failure"
)

const modelsPath = "/models"

var (
	aboutModel   = regexp.MustCompile(`(?i)model|deployment`)
	aboutRequest = regexp.MustCompile(`(?i)model|deployment|\bmessages\b|prompt|input`)
)

// Examine checks that the server is there and takes the key. It spends nothing, and has no version to tell.
func (s *server) Examine(ctx context.Context) (version string, problem error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	path := modelsPath
	if s.service == openRouter {
		path = "/key" // its list is open to all
	}
	// A key that may not list models may still use them.
	x := s.get(ctx, path)
	if err := x.barred(); err != nil && x.status != http.StatusForbidden {
		return "", err
	}
	return "", s.knock(ctx, x.body.Get("data").Exists())
}

// barred returns the failure of a look-up, unless it may only mean that the server does not offer that one.
func (x *exchange) barred() error {
	if e := x.failure(); e != nil && (x.err != nil || e.Kind != agent.Unusable && e.Kind != agent.Failed) {
		return e
	}
	return nil
}

// knock sends a request with no model and no prompt. At the right address, the server objects to just that.
// Unless a look-up has shown that the address is right, the reply must say what is missing.
func (s *server) knock(ctx context.Context, known bool) error {
	x := s.post(ctx, s.lacking("").format().path, []byte("{}"))
	if err := x.barred(); err != nil {
		return err
	}
	_, words, failed := x.complaint()
	servesModels := known || aboutRequest.MatchString(words) || x.body.Get("choices").Exists()
	tookRequest := x.status == http.StatusBadRequest || x.status == http.StatusUnprocessableEntity ||
		x.body.Exists() && (!failed || x.status == http.StatusInternalServerError || aboutModel.MatchString(words))
	if servesModels && tookRequest {
		return nil
	}
	return failure.WithRemedy(s.fail(agent.Unusable, "no model answers at "+s.base.String(), fmt.Sprintf("status %d %s", x.status, words)), urlRemedy)
}

// soleModel returns the server's model if it lists exactly one.
func (s *server) soleModel(ctx context.Context) (string, error) {
	if model := s.sole.Load(); model != nil {
		return *model, nil
	}
	x := s.get(ctx, modelsPath)
	if err := x.barred(); err != nil {
		return "", err
	}
	var names []string
	for _, id := range x.body.Get("data.#.id").Array() {
		names = append(names, id.Str)
	}
	if len(names) == 1 && names[0] != "" {
		s.sole.Store(&names[0])
		return names[0], nil
	}
	const shown = 8
	if more := len(names) - shown; more > 0 {
		names = append(names[:shown], fmt.Sprintf("and %d more", more))
	}
	return "", failure.WithRemedy(s.fail(agent.Unusable, "no model is chosen; "+s.base.Host+" lists", cmp.Or(strings.Join(names, ", "), "none")),
		"Name one with --model.")
}
