package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/repo/source"
)

// problem is a mistake at one line of a file.
type problem struct {
	line          int
	cause, remedy string
}

func (p *problem) Error() string { return fmt.Sprintf("%d: %v", p.line, p.Unwrap()) }
func (p *problem) Unwrap() error { return fault.New(p.cause, p.remedy) }

// problemAt gives another package's error a line.
func problemAt(line int, err error) error {
	cause, remedy := fault.Split(err)
	return &problem{line, cause, remedy}
}

// quote makes text from the file short and safe for a terminal.
func quote(s string) string { return fmt.Sprintf("%.60q", s) }

// document parses data as one YAML document. Empty documents beside it are ignored.
func document(data []byte) (value, error) {
	data = source.Normalize(data)
	lines := strings.Split(string(data), "\n")
	if err := checkText(lines); err != nil {
		return value{}, err
	}
	root := value{node: &yaml.Node{}, what: "the file"}
	decoder := yaml.NewDecoder(bytes.NewReader(requote(data)))
	for {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return value{}, syntaxProblem(err, lines)
		}
		if err := checkNodes(&doc); err != nil {
			return value{}, err
		}
		if v := child(doc.Content[0], root.what); !v.empty() {
			if !root.empty() {
				return value{}, &problem{doc.Line, "a second YAML document starts here", "Remove the --- line and keep all keys in one document."}
			}
			root = v
		}
	}
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// requote rewrites the strings of a JSON file, keeping its lines, because the
// YAML parser knows neither \/ nor surrogate pairs. Other data is left alone.
func requote(data []byte) []byte {
	if !json.Valid(data) {
		return data
	}
	return jsonString.ReplaceAllFunc(data, func(quoted []byte) []byte {
		var s string
		if json.Unmarshal(quoted, &s) != nil {
			return quoted
		}
		return strconv.AppendQuoteToASCII(nil, s)
	})
}

// checkText finds the bytes that the YAML parser would refuse without saying where.
func checkText(lines []string) error {
	control := func(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\r' }
	for i, l := range lines {
		if !utf8.ValidString(l) || strings.ContainsFunc(l, control) {
			return &problem{i + 1, "this line has a control character or is not UTF-8", "Save the file as plain text in UTF-8."}
		}
	}
	return nil
}

// checkNodes refuses tags, which would swallow text, and aliases that expand past maxSize or without end.
func checkNodes(doc *yaml.Node) error {
	const deepest = 100
	size := 0
	var walk func(n *yaml.Node, depth, aliasLine int) error
	walk = func(n *yaml.Node, depth, aliasLine int) error {
		size += 1 + len(n.Value)
		if aliasLine > 0 && (size > maxSize || depth > deepest) {
			return &problem{aliasLine, "this alias expands to too much", "Write the values out instead of using * and &."}
		}
		if n.Style&yaml.TaggedStyle != 0 && n.Tag != "!!str" {
			return &problem{n.Line, "YAML reads " + quote(n.Tag) + " as a tag", "Put the value in quotes, or remove the tag."}
		}
		if n.Alias != nil {
			return walk(n.Alias, depth+1, cmp.Or(aliasLine, n.Line))
		}
		for _, c := range n.Content {
			if err := walk(c, depth+1, aliasLine); err != nil {
				return err
			}
		}
		return nil
	}
	return walk(doc, 0, 0)
}

var (
	yamlPrefix = regexp.MustCompile(`^(yaml: )?(line \d+: )?`)
	tabIndent  = regexp.MustCompile(`^[ -]*\t\s*[\w-]`)
	bareStar   = regexp.MustCompile(`(^\s*-|[:\[,])\s*\*`)
)

// pasteSlips come with copied text, and make the parser fail with a message that hides them.
var pasteSlips = []struct {
	line          *regexp.Regexp
	cause, remedy string
}{
	{regexp.MustCompile("^```"), "this line is a Markdown fence", "Remove it."},
	{regexp.MustCompile(`^\s*//`), "// does not start a comment", "Start comments with #."},
	{regexp.MustCompile(`^[ -]*(\w+:)?\x{A0}`), "this line has a no-break space", "Type an ordinary space in its place."},
}

// syntaxProblem gives a parser error its line and its likely remedy. The parser's own line numbers are
// often wrong or missing, so it looks for the shortest start of the file that fails in the same way.
func syntaxProblem(err error, lines []string) error {
	at := sort.Search(len(lines)-1, func(i int) bool {
		decoder := yaml.NewDecoder(strings.NewReader(strings.Join(lines[:i+1], "\n") + "\n"))
		for {
			if got := decoder.Decode(new(yaml.Node)); got != nil {
				return got.Error() == err.Error()
			}
		}
	})
	cause := fmt.Sprintf("invalid YAML: %.100s", yamlPrefix.ReplaceAllString(err.Error(), ""))
	switch {
	case tabIndent.MatchString(lines[at]):
		return &problem{at + 1, "this line is indented with a tab", "Indent YAML with spaces."}
	case bareStar.MatchString(lines[at]):
		return &problem{at + 1, cause, "Put a pattern that starts with * in quotes."}
	}
	for _, s := range pasteSlips {
		if i := slices.IndexFunc(lines, s.line.MatchString); i >= 0 {
			return &problem{i + 1, s.cause, s.remedy}
		}
	}
	return &problem{at + 1, cause, `Check the indentation and brackets from this line on, and quote a value that holds ": " or starts with a symbol.`}
}
