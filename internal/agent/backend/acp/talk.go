package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/failure"
	"github.com/bugbot/bugbot/internal/agent/backend/program"
)

// A talk is bugbot's side of one session: the requests that it makes, in order.
type talk struct {
	*adapter
	conn    *sdk.Connection
	session agent.Session
	dir     string
}

func (t *talk) run(ctx context.Context) (none sdk.PromptResponse, _ error) {
	if err := t.greet(ctx); err != nil {
		return none, err
	}
	opened, err := sdk.SendRequest[sdk.NewSessionResponse](t.conn, ctx, sdk.AgentMethodSessionNew,
		sdk.NewSessionRequest{Cwd: t.dir, McpServers: []sdk.McpServer{}, Meta: claudeMeta(t.session.Role)})
	if err != nil {
		return none, err
	}
	if err := t.setMode(ctx, &opened); err != nil {
		return none, err
	}
	// The model goes first, as it decides which efforts there are.
	if err := t.set(ctx, &opened, sdk.SessionConfigOptionCategoryModel, "model", t.session.Model); err != nil {
		return none, err
	}
	if err := t.set(ctx, &opened, sdk.SessionConfigOptionCategoryThoughtLevel, "effort", t.session.Effort); err != nil {
		return none, err
	}
	return sdk.SendRequest[sdk.PromptResponse](t.conn, ctx, sdk.AgentMethodSessionPrompt,
		sdk.PromptRequest{SessionId: opened.SessionId, Prompt: []sdk.ContentBlock{sdk.TextBlock(program.Inert(t.session.Prompt))}})
}

func (t *talk) greet(ctx context.Context) error {
	hello, err := sdk.SendRequest[sdk.InitializeResponse](t.conn, ctx, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion:    sdk.ProtocolVersionNumber,
		ClientCapabilities: sdk.ClientCapabilities{Fs: sdk.FileSystemCapabilities{ReadTextFile: true, WriteTextFile: t.session.Role.Edits()}},
	})
	switch {
	case err != nil:
		return err
	case hello.ProtocolVersion != sdk.ProtocolVersionNumber:
		return &agent.Error{
			Kind:    agent.Unusable,
			Message: fmt.Sprintf("%s speaks version %d of ACP, and bugbot version %d", t.cli.Name, hello.ProtocolVersion, sdk.ProtocolVersionNumber),
			Remedy:  "Update whichever is older.",
		}
	case t.AuthMethod == "":
		return nil
	}
	var methods choices
	for _, m := range hello.AuthMethods {
		if m.Agent != nil { // the other kind needs a terminal
			methods = append(methods, choice{string(m.Agent.Id), m.Agent.Name})
		}
	}
	id, ok := methods.find(t.AuthMethod)
	if !ok {
		return t.lacks("auth method", t.AuthMethod, methods)
	}
	_, err = sdk.SendRequest[sdk.AuthenticateResponse](t.conn, ctx, sdk.AgentMethodAuthenticate, sdk.AuthenticateRequest{MethodId: sdk.AuthMethodId(id)})
	if err != nil {
		return &loginError{err}
	}
	return nil
}

// setMode sets the user's mode, or else one in which known agents ask before they act.
func (t *talk) setMode(ctx context.Context, opened *sdk.NewSessionResponse) error {
	_, modes := optionOf(opened, sdk.SessionConfigOptionCategoryMode)
	if opened.Modes != nil {
		modes = nil
		for _, m := range opened.Modes.AvailableModes {
			modes = append(modes, choice{string(m.Id), m.Name})
		}
	}
	wanted := []string{"read-only", "default"}
	if t.Mode != "" {
		wanted = []string{t.Mode}
	} else if t.session.Role.Edits() {
		wanted = []string{"workspace-write", "default"}
	}
	for _, name := range wanted {
		if id, ok := modes.find(name); ok && opened.Modes == nil {
			return t.set(ctx, opened, sdk.SessionConfigOptionCategoryMode, "mode", id)
		} else if ok {
			_, err := sdk.SendRequest[sdk.SetSessionModeResponse](t.conn, ctx, sdk.AgentMethodSessionSetMode,
				sdk.SetSessionModeRequest{SessionId: opened.SessionId, ModeId: sdk.SessionModeId(id)})
			return err
		}
	}
	if t.Mode != "" {
		return t.lacks("mode", t.Mode, modes)
	}
	return nil
}

// set gives an option a value that the agent offers. It would spend at its default after ignoring any other.
func (t *talk) set(ctx context.Context, opened *sdk.NewSessionResponse, category sdk.SessionConfigOptionCategory, what, value string) error {
	if value == "" {
		return nil
	}
	option, values := optionOf(opened, category)
	id, ok := values.find(value)
	if !ok {
		return t.lacks(what, value, values)
	}
	now, err := sdk.SendRequest[sdk.SetSessionConfigOptionResponse](t.conn, ctx, sdk.AgentMethodSessionSetConfigOption, sdk.SetSessionConfigOptionRequest{
		ValueId: &sdk.SetSessionConfigOptionValueId{SessionId: opened.SessionId, ConfigId: option, Value: sdk.SessionConfigValueId(id)},
	})
	if len(now.ConfigOptions) > 0 {
		opened.ConfigOptions = now.ConfigOptions
	}
	return err
}

// optionOf goes by category, since agents name their options differently.
func optionOf(opened *sdk.NewSessionResponse, category sdk.SessionConfigOptionCategory) (id sdk.SessionConfigId, values choices) {
	i := slices.IndexFunc(opened.ConfigOptions, func(o sdk.SessionConfigOption) bool {
		return o.Select != nil && (o.Select.Category != nil && *o.Select.Category == category || string(o.Select.Id) == string(category))
	})
	if i < 0 {
		return "", nil
	}
	option := opened.ConfigOptions[i].Select
	var all []sdk.SessionConfigSelectOption
	if option.Options.Ungrouped != nil {
		all = *option.Options.Ungrouped
	} else if option.Options.Grouped != nil {
		for _, group := range *option.Options.Grouped {
			all = append(all, group.Options...)
		}
	}
	for _, o := range all {
		values = append(values, choice{string(o.Value), o.Name})
	}
	return option.Id, values
}

type choice struct{ id, name string }

type choices []choice

// find returns the id of the choice that is so called, in any letter case.
func (cs choices) find(wanted string) (id string, ok bool) {
	i := slices.IndexFunc(cs, func(c choice) bool { return strings.EqualFold(c.id, wanted) })
	if i < 0 {
		i = slices.IndexFunc(cs, func(c choice) bool { return strings.EqualFold(c.name, wanted) })
	}
	if i < 0 {
		return "", false
	}
	return cs[i].id, true
}

func (t *talk) lacks(what, value string, offered choices) error {
	what = fmt.Sprintf("%s offers no %s %q", t.cli.Name, what, value)
	if len(offered) == 0 {
		return &agent.Error{Kind: agent.Unusable, Message: what + ", nor any other", Remedy: "Leave that setting out, or put it in the agent's own command."}
	}
	var ids []string
	for _, c := range offered {
		ids = append(ids, c.id)
	}
	return failure.WithRemedy(failure.New(agent.Unusable, what+", only", strings.Join(ids, ", ")),
		"Choose one of those, or leave that setting out.")
}

// claudeEnvironment makes Claude's adapter report a bad key in seconds, and not attach a file for an @path in the code.
var claudeEnvironment = []string{"CLAUDE_CODE_MAX_RETRIES=2", "CLAUDE_CODE_DISABLE_ATTACHMENTS=1"}

// claudeMeta gives Claude's adapter only the role's tools, and turns off its history, hooks, MCP
// servers and the repository's settings. The user's stay, as they may name a login or gateway.
// Without a title it would pay for a request to make one up. Other agents ignore all this.
func claudeMeta(role agent.Role) sdk.Meta {
	tools := `"Read","Grep","Glob"`
	if role.Edits() {
		tools += `,"Edit","Write"`
	}
	return sdk.Meta{"claudeCode": json.RawMessage(fmt.Sprintf(`{"options":{"tools":[%s],"settingSources":["user"],"persistSession":false,`+
		`"title":"bugbot","promptSuggestions":false,"maxTurns":100,"extraArgs":{"safe-mode":null,"strict-mcp-config":null}}}`, tools))}
}
