package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/api/confine"
	"github.com/bugbot/bugbot/internal/agent/backend/failure"
	"github.com/bugbot/bugbot/internal/agent/backend/program"
)

const (
	maxTurns = 50
	maxCalls = 32 // in one turn

	lastTurn = "You have no tool calls left. Give your answer now."
)

// A chat is one session's conversation.
type chat struct {
	agent.Session
	server *server
	dir    *confine.Dir
	tools  []tool

	lacks   features
	history []json.RawMessage // what follows the prompt, in the format of the first answer
	gauge   gauge
	usage   agent.Usage
	journal program.Journal
	notes   strings.Builder // for the transcript
}

func newChat(s *server, session agent.Session, dir *confine.Dir) *chat {
	return &chat{
		Session: session, server: s, dir: dir, tools: toolsFor(session.Role),
		journal: program.Journal{Dir: dir.Path(), Activity: session.Activity, Env: s.secrets()},
	}
}

// run returns the model's last words, even with an error.
func (c *chat) run(ctx context.Context) (text string, err error) {
	if c.Model == "" {
		if c.Model, err = c.server.soleModel(ctx); err != nil {
			return "", err
		}
	}
	c.lacks = c.server.lacking(c.Model)
	c.gauge.add(c.Prompt)
	for turn := 1; ; turn++ {
		m, err := c.askWhole(ctx)
		if err != nil {
			return "", err
		}
		c.journal.Say(m.text + "\n")
		switch err := c.check(m); {
		case err != nil:
			return m.text, err
		case len(m.calls) == 0:
			return m.text, nil
		case turn == maxTurns:
			return "", failure.New(agent.Failed, fmt.Sprintf("%s had no answer after %d turns", c.Model, maxTurns), "")
		}
		c.serve(ctx, m)
		if turn == maxTurns-1 {
			c.history = append(c.history, userMessage(encode(lastTurn)))
		}
	}
}

// askWhole is ask, but fails if the server did not read the whole conversation.
func (c *chat) askWhole(ctx context.Context) (message, error) {
	m, spent, err := c.ask(ctx)
	if err != nil {
		return m, err
	}
	counted := spent.InputTokens
	if counted == 0 {
		fmt.Fprintln(&c.notes, "The server counts no tokens, so a prompt that it cut would go unnoticed.")
		return m, nil
	}
	cut := c.gauge.rulesOut(counted)
	if !cut && c.gauge.doubts(counted) {
		fmt.Fprintf(&c.notes, "Asking again with a longer task, as a count of %d tokens may mean a cut.\n", counted)
		c.Prompt += padding
		if m, spent, err = c.ask(ctx); err != nil {
			return m, err
		}
		cut = spent.InputTokens <= counted
	}
	if cut {
		return m, &agent.Error{
			Kind:    agent.Overflow,
			Message: fmt.Sprintf("%s cut the prompt short: it read only %d tokens", c.server.base.Host, counted),
			Remedy:  "Lower batch_lines in .bugbot.yaml, or give the model a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH).",
		}
	}
	c.gauge.accept(spent)
	return m, nil
}

// ask gets the model's next message, going without any feature that the server turns down.
func (c *chat) ask(ctx context.Context) (message, agent.Usage, error) {
	for {
		if err := c.mayAsk(); err != nil {
			return message{}, agent.Usage{}, err
		}
		wire := c.lacks.format()
		request, used := wire.request(c)
		x := c.server.post(ctx, wire.path, request)
		spent := usageOf(x.body)
		c.usage.InputTokens += spent.InputTokens
		c.usage.CachedTokens += spent.CachedTokens
		c.usage.OutputTokens += spent.OutputTokens
		c.usage.Cost += spent.Cost
		if e := x.failure(); e != nil {
			lack := x.turnedDown(used, e.Kind)
			if lack == 0 || len(c.history) > 0 {
				return message{}, spent, e
			}
			c.lacks |= lack
			fmt.Fprintf(&c.notes, "Asking in another way, as %s\n", e.Message)
			continue
		}
		m, ok := wire.read(x.body, len(c.history))
		if !ok {
			return m, spent, failure.WithRemedy(c.server.fail(agent.Failed, c.server.base.Host+" sent something other than one answer", x.raw), urlRemedy)
		}
		if c.lacks != 0 { // only now is it known that going without was the cure
			c.server.lacks.Store(c.Model, c.lacks|c.server.lacking(c.Model))
		}
		return m, spent, nil
	}
}

func (c *chat) mayAsk() error {
	switch {
	case c.MaxCost > 0 && c.usage.Cost >= c.MaxCost:
		return &agent.Error{Kind: agent.Failed, Message: c.Model + " reached the cost limit before it answered", Remedy: "Raise --max-cost."}
	case c.Role.Edits() && c.lacks&toolCalls != 0:
		return &agent.Error{
			Kind: agent.Failed, Message: c.Model + " cannot call tools on this server, so it cannot edit files",
			Remedy: "Choose a model that has tool calls, or review with --no-fix.",
		}
	}
	return nil
}

// offer returns the tools or the answer's schema, never both: local servers enforce a schema
// on every message, so that no tool can be called, and Gemini refuses the two together.
func (c *chat) offer() (tools []function, schema *answerSchema, used features) {
	switch {
	case c.lacks&toolCalls == 0:
		for _, t := range c.tools {
			tools = append(tools, t.definition())
		}
		return tools, nil, toolCalls
	case c.lacks&structuredOutput == 0 && len(c.Schema) > 0:
		return nil, &answerSchema{Name: "answer", Schema: c.Schema, Strict: true}, structuredOutput
	}
	return nil, nil, 0
}

// check returns the failure, if any, that a message amounts to.
func (c *chat) check(m message) error {
	m.end = strings.ToLower(m.end)
	switch {
	case m.refusal != "", m.end == "content_filter", m.end == "refusal":
		return failure.Of(agent.Refused, c.Model, c.server.mask(m.refusal))
	case m.end == "length", m.end == "model_length", m.end == "max_tokens", m.end == "max_output_tokens":
		return failure.WithRemedy(failure.New(agent.Failed, "the answer of "+c.Model+" was cut off", ""),
			"Lower batch_lines in .bugbot.yaml, or let the server give longer answers.")
	case m.broken, m.end == "error", m.end == "abort", m.end == "insufficient_system_resource":
		return c.server.fail(agent.Failed, c.server.base.Host+" broke off the answer", m.end)
	case len(m.calls) == 0 && c.lacks&toolCalls == 0 && m.meantCall():
		return failure.WithRemedy(failure.New(agent.Failed, c.server.base.Host+" did not pass on a tool call of "+c.Model+", so its answer rests on nothing that it read", ""),
			"Have the server parse this model's tool calls: --tool-call-parser for vLLM, --jinja for llama.cpp.")
	case len(m.calls) > maxCalls:
		return failure.New(agent.Failed, fmt.Sprintf("%s made more than %d tool calls at once", c.Model, maxCalls), "")
	case len(m.calls) == 0 && strings.TrimSpace(m.text) == "":
		return failure.Empty(c.Model, "")
	}
	return nil
}

// serve adds a message to the conversation, with the results of its tool calls.
func (c *chat) serve(ctx context.Context, m message) {
	c.history = append(c.history, m.items...)
	for _, call := range m.calls {
		args := gjson.Parse(call.arguments)
		c.journal.TellTool(call.name, cmp.Or(args.Get("pattern").Str, args.Get("path").Str))
		result, err := use(ctx, c.tools, c.dir, call)
		if err != nil {
			result = "Error: " + err.Error()
			fmt.Fprintf(&c.notes, "%.200s\n", c.journal.Mask(result))
		}
		c.history = append(c.history, c.lacks.format().result(call, result))
		c.gauge.add(result)
	}
}
