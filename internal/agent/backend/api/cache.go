package api

import (
	"crypto/sha256"
	"fmt"
	"regexp"

	"github.com/bugbot/bugbot/internal/agent/backend/program"
)

var (
	claudeModel     = regexp.MustCompile(`(?i)(^|[/.])claude-`)
	takesBreakpoint = regexp.MustCompile(`^gpt-(5\.([6-9]|[1-9]\d)|[6-9])\b`)
)

// cacheFields returns the JSON, by path, that asks for the shared start of the prompt to be cached.
// Most servers get none: they find a shared start themselves, and may refuse what they do not know.
func (c *chat) cacheFields() map[string]string {
	const content = "messages.0.content"
	fields := map[string]string{}
	start, rest, ok := program.SplitShared(c.Session)
	switch {
	case !ok, c.lacks&cacheMarks != 0:
	case c.server.base.Host == openAI:
		fields["prompt_cache_key"] = fmt.Sprintf(`"bugbot-%.16x"`, sha256.Sum256([]byte(start)))
		if takesBreakpoint.MatchString(c.Model) {
			fields[content] = program.TextBlocks(start, `"prompt_cache_breakpoint":{"mode":"explicit"}`, rest)
		}
	case claudeModel.MatchString(c.Model):
		fields[content] = program.TextBlocks(start, program.CacheControl, rest)
	}
	return fields
}
