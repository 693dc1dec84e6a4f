package prepass

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/tools/proc"
)

func vetCommand(p *project, _ []string) (args, env []string) {
	return append([]string{"vet", "-json"}, p.targets...), nil
}

// parseVet reads a stream of objects, {package: {analyzer: [diagnostic]}}. Before Go 1.26 it comes on stderr, among headings.
func parseVet(out proc.Output) (report, error) {
	if out.Exit != 0 {
		return report{}, exitError(out)
	}
	var found []Finding
	var object strings.Builder
	for line := range strings.Lines(string(out.Stdout) + "\n" + string(out.Stderr)) {
		if object.Len() == 0 && !strings.HasPrefix(line, "{") {
			continue
		}
		object.WriteString(line)
		if line[0] != '{' && line[0] != '}' || !gjson.Valid(object.String()) {
			continue
		}
		for _, analyzers := range gjson.Parse(object.String()).Map() {
			for analyzer, diagnostics := range analyzers.Map() {
				if !diagnostics.IsArray() {
					return report{}, fmt.Errorf("%s: %s", analyzer, diagnostics.Get("error").Str)
				}
				for _, d := range diagnostics.Array() {
					if f, ok := parsePosition(d.Get("posn").Str); ok {
						f.Rule, f.Message = analyzer, d.Get("message").Str
						found = append(found, f)
					}
				}
			}
		}
		object.Reset()
	}
	if object.Len() > 0 {
		return report{}, errUnreadable
	}
	return report{found: found}, nil
}
