package filekind

import (
	"slices"
	"strings"
)

var (
	agentDirs = set(`.claude .claude-plugin .codex .agents .gemini .cursor .opencode .windsurf .continue .roo .kiro
		.qwen .junie .amazonq .augment .clinerules`)
	agentFiles = set(`claude.md claude.local.md agents.md agents.override.md agent.md gemini.md qwen.md .mcp.json .claude.json
		opencode.json opencode.jsonc .cursorrules .cursorignore .windsurfrules .roorules .roomodes .goosehints
		.geminiignore .aiexclude .aider.conf.yml .aiderignore .bugbot.yaml`)
	// agentPaths are settings inside folders that serve other purposes too.
	agentPaths = set(`.github/copilot-instructions.md .github/instructions .github/prompts .github/agents .github/chatmodes
		.github/skills .github/hooks .vscode/mcp.json`)
)

// IsAgentSetting reports whether a coding agent that works in the tree might
// obey the file: its settings, hooks, skills, tool servers and instructions, at
// any depth and in any letter case. A link named as such a folder counts too.
func IsAgentSetting(file string) bool { return parse(file).isAgentSetting() }

func (n name) isAgentSetting() bool {
	parts := append(slices.Clip(n.dirs), n.base)
	for i, part := range parts {
		if agentDirs[part] || i > 0 && strings.HasPrefix(parts[i-1], ".") && agentPaths[parts[i-1]+"/"+part] {
			return true
		}
	}
	return agentFiles[n.base]
}
