package report

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"github.com/bugbot/bugbot/internal/base/markdown"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/state"
)

const (
	sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

	// Code scanning refuses more results than this, and descriptions over 1,024 characters.
	maxResults     = 25_000
	maxDescription = 1000
)

var (
	// sarifMarkup escapes what SARIF reads as a link or a placeholder in plain text.
	sarifMarkup = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")
	tagStart    = regexp.MustCompile(`<([A-Za-z/!?])`)
)

// asSARIF gives each finding a rule of its own, because an alert takes its title from
// the rule. Closed findings are left out: code scanning would open alerts for them, suppressed or not.
func asSARIF(r *Report) ([]byte, error) {
	rules, results := []object{}, []object{}
	for _, f := range r.findings {
		if !f.placed() || f.Status != state.Open && f.Status != state.Preexisting || len(results) == maxResults {
			continue
		}
		id, level := "bugbot/"+f.ID, [...]string{"note", "warning", "error"}[f.level()]
		title := cmp.Or(text.Line(f.Title), f.ID)
		message := object{"text": sarifText(f.message()), "markdown": strings.NewReplacer("{", "{{", "}", "}}").Replace(markdown.Block(f.message()))}
		results = append(results, object{
			"ruleId": id, "ruleIndex": len(rules), "level": level, "message": message,
			"locations": []object{{"physicalLocation": object{
				"artifactLocation": object{"uri": uri(f.File), "uriBaseId": "%SRCROOT%"},
				"region":           object{"startLine": f.Line, "startColumn": 1, "endLine": f.lastLine(), "endColumn": f.endColumn},
			}}},
			"partialFingerprints": object{"primaryLocationLineHash": f.ID + ":1"},
			"properties":          object{"id": f.ID, "priority": f.Priority, "severity": f.Severity, "confidence": f.Confidence, "status": f.Status},
		})
		rules = append(rules, object{
			"id": id, "help": message, "defaultConfiguration": object{"level": level},
			"shortDescription": description(title), "fullDescription": description(cmp.Or(strings.TrimSpace(f.Description), title)),
		})
	}
	driver := object{"name": "bugbot", "version": r.Version, "rules": rules}
	if len(rules) == 0 { // code scanning wants a rule even when nothing was found
		about := description("A bug that a reviewer or a linter reported.")
		driver["rules"] = []object{{"id": "bugbot/finding", "shortDescription": about, "fullDescription": about, "help": about}}
	}
	// An upload closes the alerts of its category that it lacks, so a part of the code gets another category.
	g, category := r.state.Gates, "bugbot/part/"
	if g.ScopeKind == state.ScopeEverything {
		category = "bugbot/all/"
	}
	return encode(object{"$schema": sarifSchema, "version": "2.1.0", "runs": []object{{
		"tool": object{"driver": driver}, "results": results, "columnKind": "utf16CodeUnits",
		"automationDetails": object{"id": category, "description": object{"text": sarifText(r.headline())}},
		"properties":        object{"verdict": r.state.Verdict, "scope": g.Scope, "notes": g.Notes},
	}}})
}

// sarifText returns text for a plain message, which code scanning renders as Markdown all the same.
func sarifText(text string) string {
	return sarifMarkup.Replace(tagStart.ReplaceAllString(markdown.Unlinked(markdown.Plain(text)), "<\u200b$1"))
}

// description cuts text before it is escaped, so that no escape is cut in two.
func description(s string) object {
	for size := maxDescription; ; size = size * 3 / 4 {
		if escaped := sarifText(render.Safe(text.Clip(strings.Join(strings.Fields(s), " "), size))); len(escaped) <= maxDescription+len("…") {
			return object{"text": escaped}
		}
	}
}

// uri returns a relative path as a URI reference. A colon would make a scheme of what precedes it.
func uri(path string) string {
	return strings.NewReplacer("%2F", "/", ":", "%3A").Replace(url.PathEscape(path))
}
