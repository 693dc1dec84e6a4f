package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/api/confine"
	"github.com/bugbot/bugbot/internal/agent/backend/program"
	"github.com/bugbot/bugbot/internal/repo/source"
)

// A client follows what the agent reports in one session, and answers what it asks.
type client struct {
	dir   *confine.Dir
	edits bool

	// Only the goroutine that reads the agent's output uses these.
	journal program.Journal
	text    strings.Builder // said since the last tool call began
	cost    float64

	mu    sync.Mutex
	calls map[sdk.ToolCallId]call // those under way
}

// A call is what is known of one use of a tool. Updates and permission requests add to it.
type call struct {
	kind  sdk.ToolKind
	paths []string
	told  bool
}

// take handles a line unless it is a request or a response, and reports whether it did.
// Left to the SDK, a burst of 1,024 notifications would overflow its queue and end the session.
func (c *client) take(line []byte) bool {
	message := c.journal.Event(line)
	if message.Get("id").Exists() {
		return false
	}
	if message.Get("method").Str != sdk.ClientMethodSessionUpdate {
		return true
	}
	switch update := message.Get("params.update"); update.Get("sessionUpdate").Str {
	case "agent_message_chunk":
		if !c.overflowed() {
			c.text.WriteString(update.Get("content.text").Str)
			c.journal.Say(update.Get("content.text").Str)
		}
	case "tool_call":
		c.text.Reset()
		c.journal.Say("\n")
		c.follow(update)
	case "tool_call_update":
		c.follow(update)
	case "usage_update":
		if cost := update.Get("cost"); strings.EqualFold(cost.Get("currency").Str, "USD") {
			c.cost = max(c.cost, cost.Get("amount").Float()) // it is the session's total so far
		}
	}
	return true
}

func (c *client) overflowed() bool { return c.text.Len() > agent.MaxAnswer }

// follow reports a call once: when its target is known, or else when it ends.
func (c *client) follow(update gjson.Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	id, status := sdk.ToolCallId(update.Get("toolCallId").Str), sdk.ToolCallStatus(update.Get("status").Str)
	now, ended := c.calls[id].with(update), status == sdk.ToolCallStatusCompleted || status == sdk.ToolCallStatusFailed
	if !now.told && len(now.paths) > 0 {
		c.journal.TellTool(string(now.kind), now.paths[0])
		now.told = true
	} else if !now.told && ended {
		c.journal.TellTool(string(now.kind), update.Get("title").Str)
	}
	c.calls[id] = now
	if ended {
		delete(c.calls, id)
	}
}

func (c call) with(update gjson.Result) call {
	if kind := update.Get("kind").Str; kind != "" {
		c.kind = sdk.ToolKind(kind)
	}
	for _, where := range []string{"locations.#.path", "content.#.path", "rawInput.path", "rawInput.file_path"} {
		for _, path := range update.Get(where).Array() {
			if path.Str != "" && !slices.Contains(c.paths, path.Str) {
				c.paths = append(slices.Clip(c.paths), path.Str)
			}
		}
	}
	return c
}

func (c *client) reply(stderr string, usage *sdk.Usage) (reply agent.Reply, whole bool) {
	spent := tokens(usage)
	spent.Cost = c.cost
	reply, whole = c.journal.Reply(c.text.String(), stderr, spent)
	return reply, whole && !c.overflowed()
}

// handle answers the agent's requests. There is no terminal, and no person to ask.
func (c *client) handle(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	switch method {
	case sdk.ClientMethodSessionRequestPermission:
		return respond(params, func(r sdk.RequestPermissionRequest) (any, error) {
			return c.decide(gjson.GetBytes(params, "toolCall"), r.Options), nil
		})
	case sdk.ClientMethodFsReadTextFile:
		return respond(params, c.read)
	case sdk.ClientMethodFsWriteTextFile:
		return respond(params, func(r sdk.WriteTextFileRequest) (any, error) {
			return sdk.WriteTextFileResponse{}, c.dir.Write(r.Path, []byte(r.Content))
		})
	}
	return nil, sdk.NewMethodNotFound(method)
}

func respond[R any](params json.RawMessage, do func(R) (any, error)) (any, *sdk.RequestError) {
	const notFound, internal = -32002, -32603
	var request R
	if err := json.Unmarshal(params, &request); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	switch response, err := do(request); {
	case errors.Is(err, fs.ErrNotExist): // agents look for this code before they create a file
		return nil, sdk.NewRequestError(notFound, "Resource not found: "+err.Error(), nil)
	case err != nil:
		return nil, sdk.NewRequestError(internal, err.Error(), nil)
	default:
		return response, nil
	}
}

// decide never answers "always", which an agent may save in the user's settings.
func (c *client) decide(asked gjson.Result, options []sdk.PermissionOption) sdk.RequestPermissionResponse {
	c.mu.Lock()
	known := c.calls[sdk.ToolCallId(asked.Get("toolCallId").Str)].with(asked)
	c.mu.Unlock()
	answer := sdk.PermissionOptionKindRejectOnce
	if c.allows(known) {
		answer = sdk.PermissionOptionKindAllowOnce
	}
	if i := slices.IndexFunc(options, func(o sdk.PermissionOption) bool { return o.Kind == answer }); i >= 0 {
		return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeSelected(options[i].OptionId)}
	}
	return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}
}

// allows lets every role look and an editor change files, inside the copy. No role may run or fetch anything.
func (c *client) allows(asked call) bool {
	inside := func(check func(string) (string, error)) bool {
		return !slices.ContainsFunc(asked.paths, func(path string) bool {
			_, err := check(path)
			return err != nil || strings.HasPrefix(path, "~") // the agent would take it for the home folder
		})
	}
	switch asked.kind {
	case sdk.ToolKindRead, sdk.ToolKindSearch, sdk.ToolKindThink:
		return inside(c.dir.Local)
	case sdk.ToolKindEdit, sdk.ToolKindDelete, sdk.ToolKindMove:
		return c.edits && inside(c.dir.Changeable)
	}
	return false
}

// read keeps the bytes as they are, since an agent that edits writes them back.
func (c *client) read(r sdk.ReadTextFileRequest) (any, error) {
	data, err := c.dir.Read(r.Path)
	if err == nil && !utf8.Valid(data) {
		if c.edits {
			return nil, fmt.Errorf("%s is not UTF-8, so editing it as text would damage it", r.Path)
		}
		data = source.Normalize(data)
	}
	lines := strings.SplitAfter(string(data), "\n")
	if r.Line != nil {
		lines = lines[min(max(*r.Line-1, 0), int64(len(lines))):]
	}
	if r.Limit != nil {
		lines = lines[:min(max(*r.Limit, 0), int64(len(lines)))]
	}
	return sdk.ReadTextFileResponse{Content: strings.Join(lines, "")}, err
}
