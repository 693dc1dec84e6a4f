package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"

	"github.com/sashabaranov/go-openai"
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

	lacks    features
	messages []openai.ChatCompletionMessage
	echoes   map[string]string // what the server wants back with its own messages, by JSON path
	usage    agent.Usage
	journal  program.Journal
	notes    strings.Builder // for the transcript
}

func newChat(s *server, session agent.Session, dir *confine.Dir) *chat {
	return &chat{
		Session: session, server: s, dir: dir, tools: toolsFor(session.Role), echoes: map[string]string{},
		journal:  program.Journal{Dir: dir.Path(), Activity: session.Activity, Env: s.secrets()},
		messages: []openai.ChatCompletionMessage{{Role: openai.ChatMessageRoleUser, Content: session.Prompt}},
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
	for turn := 1; ; turn++ {
		choice, body, err := c.ask(ctx)
		if err != nil {
			return "", err
		}
		text, calls := textOf(choice.Message), choice.Message.ToolCalls
		c.journal.Say(text + "\n")
		switch err := c.check(choice, text); {
		case err != nil:
			return text, err
		case len(calls) == 0:
			return text, nil
		case turn == maxTurns:
			return "", failure.New(agent.Failed, fmt.Sprintf("%s had no answer after %d turns", c.Model, maxTurns), "")
		case c.MaxCost > 0 && c.usage.Cost >= c.MaxCost:
			return "", &agent.Error{Kind: agent.Failed, Message: c.Model + " reached the cost limit before it answered", Remedy: "Raise --max-cost."}
		}
		c.keepEchoes(body.Get("choices.0.message"))
		c.serve(ctx, choice.Message)
		if turn == maxTurns-1 {
			c.messages = append(c.messages, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleUser, Content: lastTurn})
		}
	}
}

// ask gets the model's next message, going without any feature that the server turns down.
func (c *chat) ask(ctx context.Context) (none openai.ChatCompletionChoice, body gjson.Result, _ error) {
	for {
		if c.Role.Edits() && c.lacks&toolCalls != 0 {
			return none, body, &agent.Error{
				Kind: agent.Failed, Message: c.Model + " cannot call tools on this server, so it cannot edit files",
				Remedy: "Choose a model that has tool calls, or review with --no-fix.",
			}
		}
		request, used := c.request()
		extra := c.cacheFields()
		if len(extra) > 0 {
			used |= cacheMarks
		}
		maps.Copy(extra, c.echoes)
		x := &exchange{server: c.server, extra: extra}
		response, err := x.client().CreateChatCompletion(ctx, request)
		spent := usageOf(x.body)
		c.usage.InputTokens += spent.InputTokens
		c.usage.CachedTokens += spent.CachedTokens
		c.usage.OutputTokens += spent.OutputTokens
		c.usage.Cost += spent.Cost
		if e := x.failure(err); e != nil {
			lack := x.turnedDown(used, e.Kind, err)
			if lack == 0 || len(c.messages) > 1 {
				return none, body, e
			}
			c.lacks |= lack
			fmt.Fprintf(&c.notes, "Asking for less, as %s\n", e.Message)
			continue
		}
		if c.lacks != 0 { // only now is it known that going without was the cure
			c.server.lacks.Store(c.Model, c.lacks|c.server.lacking(c.Model))
		}
		switch {
		case len(response.Choices) != 1:
			return none, body, failure.New(agent.Failed, fmt.Sprintf("%s sent %d answers in place of one", c.server.base.Host, len(response.Choices)), "")
		case spent.InputTokens == 0:
			fmt.Fprintln(&c.notes, "The server counts no tokens, so a prompt that it cut would go unnoticed.")
		case wasCut(spent.InputTokens, c.messages):
			return none, body, &agent.Error{
				Kind:    agent.Overflow,
				Message: fmt.Sprintf("%s cut the prompt short: it read only %d tokens", c.server.base.Host, spent.InputTokens),
				Remedy:  "Lower batch_lines in .bugbot.yaml, or give the model a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH).",
			}
		}
		return response.Choices[0], x.body, nil
	}
}

func (c *chat) request() (r openai.ChatCompletionRequest, used features) {
	r = openai.ChatCompletionRequest{Model: c.Model, Messages: c.messages, ReasoningEffort: strings.ToLower(c.Effort)}
	if c.lacks&toolCalls == 0 {
		used |= toolCalls
		for _, t := range c.tools {
			r.Tools = append(r.Tools, t.definition())
		}
	}
	// Local servers enforce a schema on every message, so that no tool can be called, and Gemini refuses the two together.
	if c.lacks&structuredOutput == 0 && len(c.Schema) > 0 && len(r.Tools) == 0 {
		used |= structuredOutput
		r.ResponseFormat = &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "answer", Schema: c.Schema, Strict: true},
		}
	}
	return r, used
}

// check returns the failure, if any, that a message amounts to.
func (c *chat) check(choice openai.ChatCompletionChoice, text string) error {
	switch reason := choice.FinishReason; {
	case choice.Message.Refusal != "", reason == openai.FinishReasonContentFilter, reason == "refusal":
		return failure.Of(agent.Refused, c.Model, c.server.mask(choice.Message.Refusal))
	case reason == openai.FinishReasonLength, reason == "model_length", reason == "max_tokens":
		return failure.WithRemedy(failure.New(agent.Failed, "the answer of "+c.Model+" was cut off", ""),
			"Lower batch_lines in .bugbot.yaml, or let the server give longer answers.")
	case reason == "error", reason == "abort", reason == "insufficient_system_resource":
		return failure.New(agent.Failed, c.server.base.Host+" broke off the answer", string(reason))
	case len(choice.Message.ToolCalls) > maxCalls:
		return failure.New(agent.Failed, fmt.Sprintf("%s made more than %d tool calls at once", c.Model, maxCalls), "")
	case len(choice.Message.ToolCalls) == 0 && strings.TrimSpace(text) == "":
		return failure.Empty(c.Model, "")
	}
	return nil
}

// textOf leaves out the thinking that some local models put first, as it may hold drafts of the answer.
func textOf(m openai.ChatCompletionMessage) string {
	text := m.Content
	for _, part := range m.MultiContent {
		text += part.Text
	}
	if strings.HasPrefix(strings.TrimSpace(text), "<think>") {
		_, text, _ = strings.Cut(text, "</think>")
	}
	return text
}

// keepEchoes notes the signed reasoning without which some services refuse to go on after a tool call.
func (c *chat) keepEchoes(message gjson.Result) {
	paths := []string{"reasoning_details"}
	for i := range message.Get("tool_calls.#").Int() {
		paths = append(paths, fmt.Sprintf("tool_calls.%d.extra_content", i))
	}
	for _, path := range paths {
		if value := message.Get(path); value.Type == gjson.JSON {
			c.echoes[fmt.Sprintf("messages.%d.%s", len(c.messages), path)] = value.Raw
		}
	}
}

// serve adds a message to the conversation, with the results of its tool calls.
func (c *chat) serve(ctx context.Context, m openai.ChatCompletionMessage) {
	m.Role, m.Content, m.MultiContent = openai.ChatMessageRoleAssistant, textOf(m), nil
	c.messages = append(c.messages, m)
	for i := range m.ToolCalls {
		call := &m.ToolCalls[i]
		call.ID, call.Type, call.Index = cmp.Or(call.ID, fmt.Sprintf("call%05d", len(c.messages))), openai.ToolTypeFunction, nil
		call.Function.Arguments = cmp.Or(call.Function.Arguments, "{}")
		args := gjson.Parse(call.Function.Arguments)
		c.journal.TellTool(call.Function.Name, cmp.Or(args.Get("pattern").Str, args.Get("path").Str))
		result, err := use(ctx, c.tools, c.dir, call.Function)
		if err != nil {
			result = "Error: " + err.Error()
			fmt.Fprintf(&c.notes, "%.200s\n", c.journal.Mask(result))
		}
		c.messages = append(c.messages, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleTool, ToolCallID: call.ID, Content: result})
	}
}

// features is a set of the things that not every server or model has.
type features int

const (
	structuredOutput features = 1 << iota
	toolCalls
	cacheMarks
)

var (
	aboutSchema = regexp.MustCompile(`(?i)response[_ ]?format|json[_ ](schema|mode)|structured[_ -]output|grammar|guided`)
	aboutTools  = regexp.MustCompile(`(?i)\btool(s\b|[_ -](choice|use|call))|function[_ ]call`)
)

// lacking returns what a model has turned down in earlier sessions.
func (s *server) lacking(model string) features {
	known, _ := s.lacks.Load(model)
	set, _ := known.(features)
	return set
}

// turnedDown returns the one of the used features that a failed exchange objects to, or 0.
func (x *exchange) turnedDown(used features, kind agent.Kind, err error) features {
	status, words, _ := x.complaint()
	switch {
	case errors.Is(err, openai.ErrReasoningToolsRequireResponses):
		return used & toolCalls
	case kind != agent.Failed && kind != agent.Unusable, status < http.StatusBadRequest, status > http.StatusNotImplemented:
		return 0
	case x.body.Get("error.code").Str == "tool_use_failed": // the model's slip, not the server's lack
		return 0
	case used&structuredOutput != 0 && aboutSchema.MatchString(words):
		return structuredOutput
	case used&toolCalls != 0 && aboutTools.MatchString(words):
		return toolCalls
	case used&cacheMarks != 0: // servers have too many ways to say that they do not know a field
		return cacheMarks
	}
	return 0
}
