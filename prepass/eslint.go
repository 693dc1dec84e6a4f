package prepass

import (
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/tools/proc"
)

var (
	eslintConfigs = []string{
		"eslint.config.js", "eslint.config.mjs", "eslint.config.cjs", "eslint.config.ts", "eslint.config.mts", "eslint.config.cts",
		".eslintrc", ".eslintrc.js", ".eslintrc.cjs", ".eslintrc.json", ".eslintrc.yml", ".eslintrc.yaml",
	}
	javascript = language{
		owns:      extensions(".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".astro"),
		manifests: append([]string{"package.json"}, eslintConfigs...),
		loose:     true,
		bins:      []string{"node_modules/.bin"},
		settings:  []string{"ESLINT_USE_FLAT_CONFIG"},
	}
)

func usesESLint(p *project) bool {
	return p.has(nil, eslintConfigs...) || p.has(func(text string) bool {
		return gjson.Get(text, "eslintConfig").Exists() || gjson.Get(text, "devDependencies.eslint").Exists()
	}, "package.json")
}

// eslintCommand moves the cache, which a run without --cache would delete. Its flags suit version 8 too.
func eslintCommand(p *project, files []string) (args, env []string) {
	return append([]string{"--format", "json", "--cache-location", filepath.Join(p.temp, "eslintcache")}, files...), nil
}

func parseESLint(out proc.Output) (report, error) {
	if out.Exit != 0 && out.Exit != 1 {
		return report{}, exitError(out)
	}
	text := proc.Tail(string(out.Stdout), 1) // a config is code, and may print too
	if !gjson.Valid(text) || !gjson.Parse(text).IsArray() {
		return report{}, unreadable(out)
	}
	var r report
	for _, file := range gjson.Parse(text).Array() {
		for _, m := range file.Get("messages").Array() {
			f := Finding{
				Rule: m.Get("ruleId").Str, Message: m.Get("message").Str,
				File: file.Get("filePath").Str, Line: int(m.Get("line").Int()), Column: int(m.Get("column").Int()),
			}
			switch {
			// Sound code fails to parse too, if the config lacks the parser for its dialect.
			case m.Get("fatal").Bool(), strings.HasPrefix(f.Message, "Definition for rule "):
				r.unread = append(r.unread, f)
			case f.Rule != "" || !strings.HasPrefix(f.Message, "File ignored "):
				r.found = append(r.found, f)
			}
		}
	}
	return r.explained(out)
}
