package acp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
)

// isolate is set when real programs are tested.
var isolate = func() {}

// TestMain lets the test binary stand in for an ACP agent.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "agent" {
		a := &smallAgent{ready: make(chan struct{})}
		a.conn = sdk.NewConnection(a.handle, os.Stdout, os.Stdin)
		close(a.ready)
		<-a.conn.Done()
		return
	}
	isolate()
	m.Run()
}

type object = map[string]any

// smallAgent is driven by the chat model at MODEL_URL. It tells the model its settings in the system message.
type smallAgent struct {
	conn     *sdk.Connection
	ready    chan struct{}
	settings []string
}

const (
	hello  = `{"protocolVersion":1,"authMethods":[{"id":"api-key","name":"Key"},{"id":"broken","name":"Broken"}]}`
	opened = `{"sessionId":"s","modes":{"currentModeId":"yolo","availableModes":[{"id":"yolo","name":"Y"},{"id":"default","name":"D"},{"id":"read-only","name":"R"}]},
		"configOptions":[
		{"id":"llm","name":"M","category":"model","type":"select","currentValue":"small",
		 "options":[{"group":"g","name":"G","options":[{"value":"small","name":"S"},{"value":"x/big","name":"Big"}]}]},
		{"id":"depth","name":"E","category":"thought_level","type":"select","currentValue":"low","options":[{"value":"low","name":"L"},{"value":"high","name":"H"}]}]}`
)

func (a *smallAgent) handle(ctx context.Context, method string, raw json.RawMessage) (any, *sdk.RequestError) {
	<-a.ready
	switch params := gjson.ParseBytes(raw); method {
	case sdk.AgentMethodInitialize:
		fmt.Println("Welcome! This line is not JSON.")
		return json.RawMessage(hello), nil
	case sdk.AgentMethodSessionNew:
		if os.Getenv("MODEL_KEY") == "" {
			return nil, sdk.NewAuthRequired(nil)
		}
		return json.RawMessage(opened), nil
	case sdk.AgentMethodSessionPrompt:
		return a.prompt(ctx, params.Get("prompt.0.text").Str)
	default:
		if params.Get("methodId").Str == "broken" {
			return nil, sdk.NewInternalError("no browser")
		}
		a.settings = append(a.settings, params.Get("[methodId,modeId,configId,value]").Raw)
		return object{}, nil
	}
}

func (a *smallAgent) update(ctx context.Context, u any) {
	_ = a.conn.SendNotification(ctx, sdk.ClientMethodSessionUpdate, object{"sessionId": "s", "update": u})
}

func (a *smallAgent) prompt(ctx context.Context, prompt string) (any, *sdk.RequestError) {
	messages := []any{object{"role": "system", "content": strings.Join(a.settings, "")}, object{"role": "user", "content": prompt}}
	for turns := int64(1); ; turns++ {
		request, _ := json.Marshal(object{"messages": messages})
		response, err := http.Post(os.Getenv("MODEL_URL")+"/v1/chat/completions", "application/json", bytes.NewReader(request))
		if err != nil {
			return nil, sdk.NewInternalError(err.Error())
		}
		data, _ := io.ReadAll(response.Body)
		response.Body.Close()
		body := gjson.ParseBytes(data)
		if response.StatusCode != http.StatusOK {
			return nil, sdk.NewInternalError(object{"details": fmt.Sprintf("status %d: %s", response.StatusCode, body.Get("error.message"))})
		}
		message := body.Get("choices.0.message")
		for chunk := range strings.Lines(message.Get("content").Str) {
			a.update(ctx, sdk.UpdateAgentMessageText(chunk))
		}
		a.update(ctx, object{"sessionUpdate": "usage_update", "used": 1, "size": 2, "cost": sdk.Cost{Amount: float64(turns), Currency: "USD"}})
		stops := map[string]sdk.StopReason{"stop": sdk.StopReasonEndTurn, "length": sdk.StopReasonMaxTokens, "content_filter": sdk.StopReasonRefusal}
		if stop, ok := stops[body.Get("choices.0.finish_reason").Str]; ok {
			return sdk.PromptResponse{StopReason: stop, Usage: &sdk.Usage{InputTokens: turns * mock.InputTokens, OutputTokens: turns * mock.OutputTokens}}, nil
		}
		messages = append(messages, message.Value())
		for _, c := range message.Get("tool_calls").Array() {
			result := a.use(ctx, sdk.ToolCallId(c.Get("id").Str), c.Get("function.name").Str, gjson.Parse(c.Get("function.arguments").Str))
			messages = append(messages, object{"role": "tool", "content": result})
		}
	}
}

// use has three tools: "read" and "write" go to the client unasked, and any other
// asks permission for the kind of that name and returns the option chosen.
func (a *smallAgent) use(ctx context.Context, id sdk.ToolCallId, tool string, args gjson.Result) string {
	path := args.Get("path").Str
	kind := sdk.ToolKind(strings.TrimPrefix(tool, "ask-"))
	a.update(ctx, sdk.StartToolCall(id, tool, sdk.WithStartKind(kind), sdk.WithStartLocations([]sdk.ToolCallLocation{{Path: path}})))
	method, params := sdk.ClientMethodFsReadTextFile, args.Value().(object)
	if tool == "write" {
		method = sdk.ClientMethodFsWriteTextFile
	} else if tool != "read" {
		method, params = sdk.ClientMethodSessionRequestPermission, object{"toolCall": object{"toolCallId": id}, "options": []sdk.PermissionOption{
			{OptionId: "always", Name: "A", Kind: sdk.PermissionOptionKindAllowAlways},
			{OptionId: "yes", Name: "Y", Kind: sdk.PermissionOptionKindAllowOnce},
			{OptionId: "no", Name: "N", Kind: sdk.PermissionOptionKindRejectOnce},
		}}
	}
	params["sessionId"] = "s"
	result, err := sdk.SendRequest[json.RawMessage](a.conn, ctx, method, params)
	if err != nil {
		return err.Error()
	}
	return gjson.GetBytes(result, "[content,outcome.optionId].0").Str
}
