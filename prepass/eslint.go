package prepass

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/repo/source"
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
	r := report{listed: true}
	for _, file := range gjson.Parse(text).Array() {
		ignored := false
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
			default:
				ignored = true
			}
		}
		if !ignored {
			r.checked = append(r.checked, file.Get("filePath").Str)
		}
	}
	return r.explained(out)
}

var eslintFilters = filters{
	configs: append([]string{"package.json"}, eslintConfigs...), applies: eslintApplies,
	inline: regexp.MustCompile(`(?s)/\*\s*eslint(?:-disable)?(?:\s.*?)?\*/`),
}

func eslintApplies(ctx context.Context, l *linter, p *project, f Finding) bool {
	if f.Rule == "" {
		return true
	}
	ask := *l
	ask.command = func(_ *project, files []string) (args, env []string) {
		return append([]string{"--print-config"}, files...), nil
	}
	ask.parse = func(out proc.Output) (r report, _ error) {
		_, config, _ := strings.Cut("\n"+string(source.Normalize(out.Stdout)), "\n{\n") // a config is code, and may print too
		for rule, setting := range gjson.Get("{"+config, "rules").Map() {
			if level := setting.Array(); len(level) > 0 && level[0].String() != "0" && level[0].Str != "off" {
				r.rules = append(r.rules, rule)
			}
		}
		return r, nil
	}
	one := *p
	one.files = []string{f.File}
	r, _ := ask.execute(ctx, &one)
	return slices.Contains(r.rules, f.Rule)
}
