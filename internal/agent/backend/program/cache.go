package program

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot/agent"
)

// CacheControl is the JSON member with which Anthropic's models are asked to cache up to a block.
const CacheControl = `"cache_control":{"type":"ephemeral"}`

// SplitShared cuts a prompt after the start that other sessions have too.
// It fails if a part would be blank, as servers refuse such a block.
func SplitShared(s agent.Session) (start, rest string, ok bool) {
	if s.Shared <= 0 || s.Shared >= len(s.Prompt) || !utf8.RuneStart(s.Prompt[s.Shared]) {
		return "", "", false
	}
	start, rest = s.Prompt[:s.Shared], s.Prompt[s.Shared:]
	return start, rest, strings.TrimSpace(start) != "" && strings.TrimSpace(rest) != ""
}

// TextBlocks returns a message's content in JSON: two blocks, the first with the member mark.
func TextBlocks(start, mark, rest string) string {
	return fmt.Sprintf(`[{"type":"text","text":%s,%s},{"type":"text","text":%s}]`,
		gjson.AppendJSONString(nil, start), mark, gjson.AppendJSONString(nil, rest))
}
