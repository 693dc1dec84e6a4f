package report

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/bugbot/bugbot/internal/base/markdown"
	"github.com/bugbot/bugbot/internal/ui/render"
)

// The escapes of a workflow command: in its message, and in the value of a property.
var (
	commandData     = strings.NewReplacer("%", "%25", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// asAnnotations writes workflow commands of GitHub Actions, one a line. The verdict
// comes first, because GitHub shows only the first few of each level.
func asAnnotations(r *Report) ([]byte, error) {
	var b bytes.Buffer
	property := func(text string) string { return commandProperty.Replace(markdown.Plain(text)) }
	fmt.Fprintf(&b, "::notice title=bugbot::%s\n", commandData.Replace(render.Safe(r.headline())+"\n"+r.tally()))
	for _, f := range r.findings {
		place := ""
		if f.placed() {
			place = fmt.Sprintf("file=%s,line=%d,endLine=%d,", property(f.File), f.Line, f.lastLine())
		}
		fmt.Fprintf(&b, "::%s %stitle=%s::%s\n", [...]string{"notice", "warning", "error"}[f.level()], place,
			property("bugbot "+string(f.Priority)+" "+f.ID), commandData.Replace(markdown.Plain(f.message())))
	}
	return b.Bytes(), nil
}

// asRDJSON writes reviewdog's format, whose messages become comments in Markdown.
// It has no place for a verdict but the name of the whole source. Each diagnostic names its own
// source, since reviewdog finds its earlier comments by that name.
func asRDJSON(r *Report) ([]byte, error) {
	diagnostics := []object{}
	for _, f := range r.findings {
		if !f.placed() {
			continue
		}
		diagnostics = append(diagnostics, object{
			"message":  markdown.Block(f.message()),
			"location": object{"path": f.File, "range": object{"start": object{"line": f.Line}, "end": object{"line": f.lastLine()}}},
			"severity": [...]string{"INFO", "WARNING", "ERROR"}[f.level()],
			"code":     object{"value": markdown.Inline(f.ID)},
			"source":   object{"name": "bugbot"},
		})
	}
	return encode(object{"source": object{"name": "bugbot, " + markdown.Inline(r.headline())}, "diagnostics": diagnostics})
}
