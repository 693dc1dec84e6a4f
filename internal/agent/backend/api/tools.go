package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/api/confine"
	"github.com/bugbot/bugbot/internal/repo/source"
)

// A result says so when one of these limits, in bytes, shortens it.
const (
	maxResult = 32 << 10
	maxLine   = 2000
)

type tool struct {
	name, description string
	params            []param
	run               func(context.Context, *confine.Dir, gjson.Result) (string, error)
}

type param struct {
	name, description string
	kind              string // a type of JSON Schema
	required          bool
}

var (
	filePath   = param{"path", "The file, from the project's root.", "string", true}
	folderPath = param{"path", "Where to look, from the project's root. Default: the root.", "string", false}

	readers = []tool{
		{"read", "Show a text file with line numbers.", []param{
			filePath,
			{"line", "The first line to show. Default: 1.", "integer", false},
			{"count", "How many lines to show. Default: as many as fit.", "integer", false},
		}, read},
		{"list", "List a folder. Names of folders end in a slash.", []param{folderPath}, list},
		{"search", "Find the lines that match a pattern, in a file or in all files below a folder.", []param{
			{"pattern", "A regular expression in RE2 syntax.", "string", true}, folderPath,
		}, search},
	}
	editors = []tool{
		{"edit", "Replace a passage that occurs exactly once in a file.", []param{
			filePath,
			{"old", "The passage as it stands, without line numbers.", "string", true},
			{"new", "What takes its place.", "string", true},
		}, edit},
		{"write", "Create a file, or replace all of one.", []param{filePath, {"content", "The whole text.", "string", true}}, write},
		{"delete", "Delete a file.", []param{filePath}, remove},
	}
)

func toolsFor(role agent.Role) []tool {
	if role.Edits() {
		return slices.Concat(readers, editors)
	}
	return readers
}

func toolNames() (names []string) {
	for _, t := range slices.Concat(readers, editors) {
		names = append(names, t.name)
	}
	return names
}

func (t tool) definition() function {
	schema := parameters{Type: "object", Properties: map[string]property{}}
	for _, p := range t.params {
		schema.Properties[p.name] = property{p.kind, p.description}
		if p.required {
			schema.Required = append(schema.Required, p.name)
		}
	}
	return function{Name: t.name, Description: t.description, Parameters: schema}
}

// use runs a call. Its result is never empty, and its error is for the model to read.
func use(ctx context.Context, tools []tool, dir *confine.Dir, call toolCall) (string, error) {
	i := slices.IndexFunc(tools, func(t tool) bool { return t.name == call.name })
	if i < 0 {
		return "", fmt.Errorf("there is no tool %q in this session", call.name)
	}
	if !json.Valid([]byte(call.arguments)) {
		return "", errors.New("the arguments are not valid JSON")
	}
	args := gjson.Parse(call.arguments)
	for _, p := range tools[i].params {
		if p.required && args.Get(p.name).Type != gjson.String {
			return "", fmt.Errorf("%s needs the string %q", call.name, p.name)
		}
	}
	result, err := tools[i].run(ctx, dir, args)
	return cmp.Or(result, "(nothing)"), err
}

// A page is a result of bounded size.
type page struct{ strings.Builder }

// add adds a line. If the page is full, it ends it with advice and returns false.
func (p *page) add(line, advice string) bool {
	if p.Len() > maxResult {
		p.WriteString("[There is more. " + advice + "]\n")
		return false
	}
	if len(line) > maxLine {
		line = strings.ToValidUTF8(line[:maxLine], "") + " [the line goes on]"
	}
	p.WriteString(line + "\n")
	return true
}

func textLines(dir *confine.Dir, name string) ([]string, error) {
	data, err := dir.Read(name)
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(source.Normalize(data), 0) >= 0 {
		return nil, fmt.Errorf("%s is not text", name)
	}
	return source.Lines(data), nil
}

func read(_ context.Context, dir *confine.Dir, args gjson.Result) (string, error) {
	lines, err := textLines(dir, args.Get("path").Str)
	if err != nil {
		return "", err
	}
	first, count := max(1, int(args.Get("line").Int())), int(args.Get("count").Int())
	if first > max(1, len(lines)) {
		return "", fmt.Errorf("the file ends at line %d", len(lines))
	}
	var p page
	for n := first; n <= len(lines) && (count <= 0 || n-first < count); n++ {
		if !p.add(fmt.Sprintf("%d\t%s", n, lines[n-1]), fmt.Sprintf("Read on from line %d.", n)) {
			break
		}
	}
	return p.String(), nil
}

func list(_ context.Context, dir *confine.Dir, args gjson.Result) (string, error) {
	name, err := dir.Local(args.Get("path").Str)
	if err != nil {
		return "", err
	}
	entries, err := fs.ReadDir(dir.FS(), name)
	var p page
	for _, e := range entries {
		name := e.Name()
		if e.IsDir() {
			name += "/"
		}
		if !p.add(name, "Use search.") {
			break
		}
	}
	return p.String(), err
}

func search(ctx context.Context, dir *confine.Dir, args gjson.Result) (string, error) {
	pattern, err := regexp.Compile(args.Get("pattern").Str)
	if err != nil {
		return "", err
	}
	top, err := dir.Local(args.Get("path").Str)
	if err != nil {
		return "", err
	}
	var p page
	err = fs.WalkDir(dir.FS(), top, func(name string, e fs.DirEntry, err error) error {
		switch {
		case err != nil && name == top:
			return err
		case e.IsDir() && e.Name() == ".git":
			return fs.SkipDir
		}
		lines, _ := textLines(dir, name) // what is no text has no lines to match
		for i, line := range lines {
			if pattern.MatchString(line) && !p.add(fmt.Sprintf("%s:%d:%s", name, i+1, line), "Narrow the pattern or the path.") {
				return fs.SkipAll
			}
		}
		return ctx.Err()
	})
	return p.String(), err
}

// edit leaves every other byte as it is. The model sees LF, so its passages take the file's line ends.
func edit(_ context.Context, dir *confine.Dir, args gjson.Result) (string, error) {
	name, old, now := args.Get("path").Str, args.Get("old").Str, args.Get("new").Str
	data, err := dir.Read(name)
	if err != nil {
		return "", err
	}
	text := string(data)
	if strings.Contains(text, "\r\n") && strings.Contains(text, crlf(old)) {
		old, now = crlf(old), crlf(now)
	}
	switch first := strings.Index(text, old); {
	case first < 0 || old == "":
		return "", errors.New("the old passage is not in the file; read it again and copy the passage exactly")
	case first != strings.LastIndex(text, old):
		return "", errors.New("the old passage occurs more than once; include the lines around it")
	}
	return "Edited.", dir.Write(name, []byte(strings.Replace(text, old, now, 1)))
}

func crlf(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
}

func write(_ context.Context, dir *confine.Dir, args gjson.Result) (string, error) {
	return "Written.", dir.Write(args.Get("path").Str, []byte(args.Get("content").Str))
}

func remove(_ context.Context, dir *confine.Dir, args gjson.Result) (string, error) {
	return "Deleted.", dir.Remove(args.Get("path").Str)
}
