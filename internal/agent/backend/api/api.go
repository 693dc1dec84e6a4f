// Package api is the api: back end, a small agent of bugbot's own for any server
// that speaks OpenAI's chat completions or its Responses API.
//
// A session is a bounded conversation in which the model can read and search the
// copy and, to prove or fix, change it. There is no shell and no child process.
// A request is never repeated as it was: bugbot's loop decides when to try again.
package api

import (
	"context"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/api/confine"
	"github.com/bugbot/bugbot/internal/agent/backend/failure"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/redact"
)

const (
	ownKey     = "BUGBOT_API_KEY"
	openRouter = "openrouter.ai"
	openAI     = "api.openai.com"
	anthropic  = "api.anthropic.com"
	urlRemedy  = "Write the server's base address, as in --agent api:http://localhost:11434/v1."
)

// providerKeys are the variables whose key is sent to that host alone.
var providerKeys = map[string]string{
	openAI:             "OPENAI_API_KEY",
	openRouter:         "OPENROUTER_API_KEY",
	"api.deepseek.com": "DEEPSEEK_API_KEY",
	"api.groq.com":     "GROQ_API_KEY",
	"api.mistral.ai":   "MISTRAL_API_KEY",
}

// A server is an endpoint, and what has been learnt about it.
type server struct {
	base     *url.URL
	service  string // the host whose ways it has
	key      string
	variable string // where the key is, or would best be

	reached atomic.Bool // it has replied at least once
	sole    atomic.Pointer[string]
	lacks   sync.Map // model to the features that it has turned down
}

// New returns the agent for a base URL, without contacting it.
func New(address string) (agent.Agent, error) {
	base, err := parseBase(address)
	if err != nil {
		return nil, err
	}
	s := &server{base: base, service: base.Host, variable: ownKey}
	if usual, ok := providerKeys[base.Host]; ok && base.Scheme == "https" && strings.TrimSpace(os.Getenv(ownKey)) == "" {
		s.variable = usual
	}
	s.key = strings.TrimSpace(os.Getenv(s.variable))
	if strings.ContainsFunc(s.key, unicode.IsControl) {
		return nil, &agent.Error{Kind: agent.Login, Message: s.variable + " holds a line break or control character", Remedy: "Set it to the key alone."}
	}
	return s, nil
}

// parseBase never quotes the address, which may hold a secret.
func parseBase(address string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	switch {
	case err != nil, u.Scheme != "http" && u.Scheme != "https", u.Hostname() == "":
		return nil, fault.New("agent api: the address is not an http or https URL", urlRemedy)
	case u.Query().Has("api-version"):
		return nil, fault.New("agent api: the address is of Azure's API with an api-version",
			"End it in /openai/v1, as in api:https://NAME.openai.azure.com/openai/v1. Give the deployment as --model, and the key in "+ownKey+".")
	case u.User != nil, u.RawQuery != "", u.Fragment != "":
		return nil, fault.New("agent api: the address has a login, a query or a fragment", "Leave that out, and put the key in "+ownKey+".")
	}
	host := strings.ToLower(u.Host)
	if u.Scheme == "https" {
		host = strings.TrimSuffix(host, ":443")
	}
	path := strings.TrimRight(u.Path, "/")
	switch {
	case path == "" && host == openRouter:
		path = "/api/v1"
	case path == "":
		path = "/v1"
	}
	path = strings.TrimSuffix(strings.TrimSuffix(path, completions.path), responses.path)
	return &url.URL{Scheme: u.Scheme, Host: host, Path: path}, nil
}

func (s *server) Info() agent.Info {
	login := "no key"
	if s.key != "" {
		login = s.variable
	}
	return agent.Info{Name: "api", Login: login + " at " + s.base.Host, CanEdit: true, ReportsCost: s.service == openRouter, Caches: true}
}

func (s *server) Run(ctx context.Context, session agent.Session) (agent.Reply, error) {
	dir, err := confine.Open(session.Dir, session.Role.Edits())
	if err != nil {
		return agent.Reply{}, err
	}
	defer dir.Close()

	c := newChat(s, session, dir)
	text, err := c.run(ctx)
	reply, whole := c.journal.Reply(text, c.notes.String(), c.usage)
	reply.NoTools = c.lacks&toolCalls != 0
	switch {
	case err != nil && ctx.Err() != nil:
		reply.Text = c.journal.Said()
		return reply, ctx.Err()
	case !whole:
		return reply, failure.TooLong(c.Model)
	}
	return reply, err
}

// secrets returns the environment whose secrets are masked.
func (s *server) secrets() []string { return append(os.Environ(), ownKey+"="+s.key) }

func (s *server) mask(text string) string { return redact.With(s.secrets(), text) }
