package api

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/bugbot/bugbot/internal/agent/backend/program"
)

var (
	claudeModel     = regexp.MustCompile(`(?i)(^|[/.])claude-`)
	takesBreakpoint = regexp.MustCompile(`^gpt-(5\.([6-9]|[1-9]\d)|[6-9])\b`)
)

// sharedStart splits the prompt for a cache. Most servers are not told of it: they
// find a shared start themselves, and may refuse what they do not know.
func (c *chat) sharedStart() (start, rest string, ok bool) {
	start, rest, ok = program.SplitShared(c.Session)
	return start, rest, ok && c.lacks&cacheMarks == 0
}

// claudeCache returns the prompt with its shared start marked, if the model is Claude.
func (c *chat) claudeCache() (content json.RawMessage, ok bool) {
	start, rest, ok := c.sharedStart()
	if !ok || !claudeModel.MatchString(c.Model) {
		return nil, false
	}
	return json.RawMessage(program.TextBlocks(start, program.CacheControl, rest)), true
}

type inputText struct {
	Type       string          `json:"type"`
	Text       string          `json:"text"`
	Breakpoint json.RawMessage `json:"prompt_cache_breakpoint,omitzero"`
}

// openAICache returns a key for the shared start, and the prompt as the model takes it, if the server is OpenAI's.
func (c *chat) openAICache() (key string, content json.RawMessage, ok bool) {
	start, rest, ok := c.sharedStart()
	if !ok || c.server.service != openAI {
		return "", nil, false
	}
	content = encode(c.Prompt)
	if takesBreakpoint.MatchString(c.Model) {
		content = encode([]inputText{{"input_text", start, json.RawMessage(`{"mode":"explicit"}`)}, {"input_text", rest, nil}})
	}
	return fmt.Sprintf("bugbot-%.16x", sha256.Sum256([]byte(start))), content, true
}
