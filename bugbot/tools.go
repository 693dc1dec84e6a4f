package bugbot

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/prepass"
)

// tools returns the linters and test commands that a run would use, and whether they are there.
func (p *pass) tools() (tools []PlannedTool) {
	for _, outcome := range prepass.Survey(p.lintOptions(p.files())) {
		tool := PlannedTool{Name: outcome.Linter}
		if outcome.Status != prepass.Ran {
			tool.Missing = outcome.Detail
		}
		if !p.NoPrepass && !slices.Contains(tools, tool) {
			tools = append(tools, tool)
		}
	}
	for _, c := range p.suite.Commands {
		tool := PlannedTool{Name: text.Scrubbed(c.String(), p.repo.Root), Tests: true}
		dir, program := filepath.Join(p.repo.Root, c.Dir), c.Argv[0]
		places := []string{program, filepath.Join(dir, "node_modules", ".bin", program)}
		if strings.ContainsAny(program, `/\`) && !filepath.IsAbs(program) {
			places = []string{filepath.Join(dir, program)}
		}
		if !slices.ContainsFunc(places, func(name string) bool { _, err := exec.LookPath(name); return err == nil }) {
			tool.Missing = "Install " + program + ", or name another command with `test:` in .bugbot.yaml."
		}
		tools = append(tools, tool)
	}
	return tools
}

func (p *project) lintOptions(files []string) prepass.Options {
	return prepass.Options{Root: p.repo.Root, Files: files, Linters: p.config.Linters, Custom: p.config.CustomLinters}
}
