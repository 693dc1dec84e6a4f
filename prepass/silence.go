package prepass

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/repo/source"
)

// filters are the ways in which a linter can be kept from reporting a fault in a file that it reads.
type filters struct {
	configs []string       // patterns for its settings files, in a file's folder or above
	inline  *regexp.Regexp // text in the code that turns checks off for more than a line; may be nil
	parents []string       // source files, in a file's folder or above, whose inline filters cover it
	extra   func(*project) string
	opaque  bool // nothing tells which files it read
	// applies reports whether the settings have a finding's rule on for its file. It may be nil.
	applies func(context.Context, *linter, *project, Finding) bool
}

// fingerprint returns what [Finding.Settings] holds: sums of the settings, of the inline filters
// and, for an opaque linter, of the file. The last two may be empty.
func (l *linter) fingerprint(p *project, file string) string {
	if l.filters == nil {
		return ""
	}
	settings := []string{file} // settings go by path, so a file that moves is under others
	for _, name := range l.language.settings {
		settings = append(settings, os.Getenv(name))
	}
	if l.filters.extra != nil {
		settings = append(settings, l.filters.extra(p))
	}
	settings = append(settings, p.textsAbove(file, l.filters.configs)...)

	var inline, content []string
	code := readText(filepath.Join(p.root, file))
	if l.filters.inline != nil {
		for _, text := range append(p.textsAbove(file, l.filters.parents), code) {
			inline = append(inline, l.filters.inline.FindAllString(text, -1)...)
		}
	}
	if l.filters.opaque {
		content = []string{code}
	}
	return sum(settings) + "." + sum(inline) + "." + sum(content)
}

func sum(texts []string) string {
	if len(texts) == 0 {
		return ""
	}
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q", texts)))
}

// textsAbove returns the text of the files that match a pattern in a file's folder or above.
func (p *project) textsAbove(file string, patterns []string) (texts []string) {
	for _, dir := range paths.Upwards(path.Dir(file)) {
		for _, pattern := range patterns {
			for _, name := range paths.Glob(filepath.Join(p.root, dir), pattern) {
				if paths.IsFile(name) {
					texts = append(texts, readText(name))
				}
			}
		}
	}
	return texts
}

// readText returns "" for what is not a readable file.
func readText(name string) string {
	if !paths.IsFile(name) {
		return ""
	}
	data, _ := os.ReadFile(name)
	return string(source.Normalize(data))
}

// weighSilence stamps what a linter found in the files that it checked, and records
// the open findings there on which its silence would prove little or nothing.
func (r *Result) weighSilence(ctx context.Context, l *linter, p *project, checked []string, found []Finding) {
	if l.filters == nil {
		return
	}
	prints := map[string]string{}
	fingerprint := func(file string) string {
		if prints[file] == "" {
			prints[file] = l.fingerprint(p, file)
		}
		return prints[file]
	}
	applies := map[[2]string]bool{} // by file and rule
	known, troubled := map[[2]string]bool{}, map[string]bool{}
	for _, f := range p.open {
		known[[2]string{f.File, f.Message}] = true
	}
	for i, f := range found {
		// A new complaint may be that it could not parse the file, and went no further.
		troubled[f.File] = troubled[f.File] || l.filters.opaque && !known[[2]string{f.File, f.Message}]
		found[i].Settings, applies[[2]string{f.File, f.Rule}] = fingerprint(f.File), true
	}
	for _, f := range p.open {
		if _, ok := slices.BinarySearch(checked, f.File); !ok || f.Linter != l.name {
			continue
		}
		then, now := strings.Split(f.Settings+"..", "."), strings.Split(fingerprint(f.File), ".")
		rule := [2]string{f.File, f.Rule}
		if _, asked := applies[rule]; !asked && then[0] != now[0] {
			applies[rule] = l.filters.applies == nil || l.filters.applies(ctx, l, p, f)
		}
		switch {
		case now[1] != "" && now[1] != then[1], then[0] != now[0] && !applies[rule]:
			r.Unchecked = append(r.Unchecked, f)
		case then[0] != now[0], now[2] != "" && now[2] == then[2], troubled[f.File]:
			r.Unsure = append(r.Unsure, f)
		}
	}
}

// recheck runs a stand-in for the sake of its own open findings, since the linter
// that it once replaced may lack their rules. What that linter now says itself is dropped.
func (r *Result) recheck(ctx context.Context, standIn, replaced *linter, p *project) {
	open := map[[2]string]bool{} // by file and rule
	part := *p
	part.files = nil
	for _, f := range p.open {
		if _, ok := slices.BinarySearch(p.files, f.File); ok && f.Linter == standIn.name {
			open[[2]string{f.File, f.Rule}], part.files = true, append(part.files, f.File)
		}
	}
	if len(open) == 0 {
		return
	}
	part.files = slices.Compact(slices.Sorted(slices.Values(part.files)))
	part.targets = part.goPatterns()
	var again Result
	again.lint(ctx, standIn, &part, replaced.name)
	r.Outcomes = append(r.Outcomes, again.Outcomes...)
	for _, f := range again.Findings {
		repeated := slices.ContainsFunc(r.Findings, func(g Finding) bool {
			return g.Linter == replaced.name && g.File == f.File && g.Line == f.Line && strings.HasSuffix(g.Message, f.Message)
		})
		if open[[2]string{f.File, f.Rule}] && !repeated && !p.suppressed(f) {
			r.Findings = append(r.Findings, f)
		}
	}
}

var nolintVet = regexp.MustCompile(`//\s*nolint(?:\s|$|:[\w, ]*\b(?:govet|all)\b)`)

// suppressed reports whether the line of one of go vet's findings tells golangci-lint to overlook it.
func (p *project) suppressed(f Finding) bool {
	lines := strings.Split(readText(filepath.Join(p.root, f.File)), "\n")
	return f.Line <= len(lines) && nolintVet.MatchString(lines[f.Line-1])
}
