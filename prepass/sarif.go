package prepass

import (
	"cmp"
	"errors"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

func parseSARIF(out proc.Output) ([]Finding, error) {
	data := source.Normalize(out.Stdout)
	runs := gjson.GetBytes(data, "runs")
	if !gjson.ValidBytes(data) || !runs.IsArray() || len(runs.Array()) == 0 {
		return nil, unreadable(out)
	}
	var found []Finding
	for _, run := range runs.Array() {
		// SARIF omits the results when the tool did not run its analysis.
		if failed := run.Get("invocations.#(executionSuccessful==false)"); failed.Exists() || !run.Get("results").IsArray() {
			return nil, errors.New(cmp.Or(failed.Get("toolExecutionNotifications.0.message.text").Str, "its report says that it did not finish"))
		}
		for _, result := range run.Get("results").Array() {
			if stands(result) {
				found = append(found, sarifFinding(run, result))
			}
		}
	}
	return found, nil
}

// stands reports whether a result is a complaint that is neither suppressed nor gone.
func stands(result gjson.Result) bool {
	for _, s := range result.Get("suppressions").Array() {
		if cmp.Or(s.Get("status").Str, "accepted") == "accepted" {
			return false
		}
	}
	kind := result.Get("kind").Str
	return kind != "pass" && kind != "notApplicable" && kind != "informational" && result.Get("baselineState").Str != "absent"
}

func sarifFinding(run, result gjson.Result) Finding {
	place := result.Get("locations.0.physicalLocation")
	f := Finding{
		Rule: cmp.Or(result.Get("ruleId").Str, result.Get("rule.id").Str), Message: result.Get("message.text").Str,
		File: sarifPath(run, place.Get("artifactLocation")), Line: int(place.Get("region.startLine").Int()), Column: int(place.Get("region.startColumn").Int()),
	}
	if f.Rule == "" || f.Message == "" {
		for i, rule := range run.Get("tool.driver.rules").Array() {
			if index := result.Get("ruleIndex"); index.Exists() && index.Int() == int64(i) || f.Rule != "" && rule.Get("id").Str == f.Rule {
				f.Rule = cmp.Or(f.Rule, rule.Get("id").Str)
				f.Message = cmp.Or(f.Message, rule.Get("messageStrings").Map()[result.Get("message.id").Str].Get("text").Str, rule.Get("shortDescription.text").Str)
			}
		}
	}
	for i, argument := range result.Get("message.arguments").Array() {
		const maxArguments = 10 // each may multiply the length of the message
		if i < maxArguments {
			f.Message = strings.Replace(f.Message, "{"+strconv.Itoa(i)+"}", argument.String(), 1)
		}
	}
	f.Message = cmp.Or(f.Message, f.Rule)
	return f
}

func sarifPath(run, artifact gjson.Result) string {
	if index := artifact.Get("index"); index.Exists() && !artifact.Get("uri").Exists() {
		artifact = run.Get("artifacts." + strconv.FormatInt(index.Int(), 10) + ".location")
	}
	file := uriPath(artifact.Get("uri").Str)
	bases := run.Get("originalUriBaseIds").Map()
	for range len(bases) { // a base may have a base of its own, or lead back to itself
		artifact = bases[artifact.Get("uriBaseId").Str]
		file = paths.From(uriPath(artifact.Get("uri").Str), file)
	}
	return file
}

// uriPath also takes the plain paths that many tools write in place of a URI.
func uriPath(uri string) string {
	if rest, ok := strings.CutPrefix(uri, "file:"); ok {
		uri = strings.TrimPrefix(strings.TrimPrefix(rest, "//localhost"), "//")
		if drive := strings.TrimPrefix(uri, "/"); filepath.VolumeName(drive) != "" {
			uri = drive
		}
	}
	if decoded, err := url.PathUnescape(uri); err == nil {
		uri = decoded
	}
	return filepath.FromSlash(uri)
}
