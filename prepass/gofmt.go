package prepass

import (
	"context"
	"go/format"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/source"
)

// unformatted is a formatter's finding at the first of some adjacent lines that it would change.
func unformatted(file string, line int) Finding {
	return Finding{Rule: "format", File: file, Line: line, Message: "the formatter would change this code"}
}

// checkGofmt formats in memory, where line endings and a byte order mark can be overlooked.
func checkGofmt(ctx context.Context, _ *linter, p *project) (report, error) {
	var r report
	for _, file := range p.files {
		if err := ctx.Err(); err != nil {
			return report{}, err
		}
		file = filepath.Join(p.root, file)
		before, err := os.ReadFile(file)
		before = source.Normalize(before)
		var after []byte
		if err == nil {
			after, err = format.Source(before)
		}
		if err != nil {
			r.unread = append(r.unread, Finding{File: file, Message: err.Error()})
			continue
		}
		lines := slices.Collect(strings.Lines(string(before)))
		for _, h := range source.Diff(lines, slices.Collect(strings.Lines(string(after)))) {
			r.found = append(r.found, unformatted(file, min(h.OldStart, len(lines))))
		}
	}
	return r, nil
}

// withoutRepeatedFormatting drops what gofmt says of a file whose formatting golangci-lint has reported.
func withoutRepeatedFormatting(found []Finding) []Finding {
	reported := map[string]bool{}
	for _, f := range found {
		if f.Linter == "golangci-lint" && slices.Contains([]string{"gofmt", "gofumpt", "goimports", "golines"}, f.Rule) {
			reported[f.File] = true
		}
	}
	return slices.DeleteFunc(found, func(f Finding) bool { return f.Linter == "gofmt" && reported[f.File] })
}
