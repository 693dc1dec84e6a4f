package proof

import (
	"encoding/xml"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/source"
)

var (
	// aboutTests matches "BUILD_TESTING" and "skipTests", but not "latest".
	aboutTests = regexp.MustCompile(`(^|[^A-Za-z])(?i:([cg]|unit|doc)?test)|[a-z]Test|(?i:junit|surefire|failsafe)`)
	section    = regexp.MustCompile(`^\s*\[+([^\]]+)\]+\s*$`)
	gradleWord = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|\w+|[^ \t]`)
)

// testParts returns what a file holds of tests or of their settings, for the kinds of file that mix those with production code.
func testParts(name string, c patch.Content) string {
	text := string(source.Normalize(c.Data))
	switch base := path.Base(name); {
	case base == "package.json":
		return gjson.Get(text, `[scripts,jest,vitest,mocha,ava]|@ugly`).Raw
	case base == "CMakePresets.json":
		return gjson.Get(text, `testPresets|@ugly`).Raw
	case path.Ext(base) == ".rs":
		return rustTestParts(c)
	case base == "pyproject.toml", base == "setup.cfg", base == "Cargo.toml":
		return sectionTestParts(text)
	case base == "pom.xml":
		return mavenTestParts(text)
	case path.Ext(base) == ".gradle", strings.HasSuffix(base, ".gradle.kts"), base == "gradle.properties":
		return gradleTestParts(text)
	case buildKindOf(name) != notBuild:
		return buildTestParts(buildKindOf(name), c)
	}
	return ""
}

func sectionTestParts(text string) string {
	var parts []string
	inTests := false
	for line := range strings.Lines(text) {
		if m := section.FindStringSubmatch(line); m != nil {
			inTests = strings.Contains(m[1], "test")
		}
		line = strings.TrimSpace(line)
		if line != "" && (inTests || strings.Contains(line, "test = ") || strings.Contains(line, "tests = ")) {
			parts = append(parts, line)
		}
	}
	return strings.Join(parts, "\n")
}

// buildTestParts returns the statements about tests and their programs, each with the conditions that it stands under.
func buildTestParts(kind buildKind, c patch.Content) string {
	all, _ := statements(kind, c)
	var programs, parts, under []string
	for _, s := range all {
		if kind == cmake && strings.EqualFold(s[0], "add_test") {
			programs = append(programs, s.names()...)
		}
	}
	leaves := 0
	for _, s := range all {
		switch command := strings.ToLower(s[0]); {
		case slices.Contains([]string{"if", "ifeq", "ifneq", "ifdef", "ifndef", "foreach", "while", "function", "macro"}, command):
			under = append(under, s.String())
		case strings.HasPrefix(command, "end") && len(under) > 0:
			under = under[:len(under)-1]
		case slices.Contains([]string{"else", "elseif", "elif"}, command) && len(under) > 0:
			under[len(under)-1] += s.String()
		case command == "return", command == "subdir_done":
			leaves++
		case command == "project", strings.HasSuffix(command, "_library") && !aboutTests.MatchString(s.subject()): // the product, whatever it is called
		case listsTests(s) && !strings.HasPrefix(command, "check_") && s[0] != ".PHONY", s[0] == "check_PROGRAMS",
			slices.Contains(programs, s.subject()), aboutTests.MatchString(strings.Join(under, " ")):
			parts = append(parts, strings.Repeat("return ", leaves)+strings.Join(under, " ")+s.String())
		}
	}
	return strings.Join(parts, "\n")
}

// mavenTestParts returns the plugins, dependencies and properties that concern tests, each with its place.
func mavenTestParts(text string) string {
	type element struct{ path, text string }
	var parts []string
	open := []element{{}}
	decoder := xml.NewDecoder(strings.NewReader(strings.ToValidUTF8(text, "?")))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for {
		token, err := decoder.Token()
		if err != nil {
			return strings.Join(parts, "\n")
		}
		top := &open[len(open)-1]
		switch t := token.(type) {
		case xml.StartElement:
			open = append(open, element{path: top.path + "/" + t.Name.Local})
		case xml.CharData:
			top.text += strings.TrimSpace(string(t))
		case xml.EndElement:
			name := t.Name.Local
			if aboutTests.MatchString(name) || slices.Contains([]string{"argLine", "groups", "excludedGroups", "module"}, name) ||
				(name == "plugin" || name == "dependency") && aboutTests.MatchString(top.text) {
				parts = append(parts, top.path+" "+top.text)
			}
			open = open[:len(open)-1]
			open[len(open)-1].text += "<" + name + ">" + top.text + "</>"
		}
	}
}

// gradleTestParts returns the lines that concern tests and all in the blocks that those open, each with the heads of its blocks.
func gradleTestParts(text string) string {
	var parts, under []string
	line := ""
	for _, word := range gradleWord.FindAllString(text+"\n", -1) {
		if !slices.Contains([]string{"{", "}", "\n", ";"}, word) {
			if !strings.HasPrefix(word, "//") && !strings.HasPrefix(word, "/*") {
				line += " " + word
			}
			continue
		}
		if whole := strings.Join(under, " {") + " {" + line; line != "" && (aboutTests.MatchString(whole) || strings.Contains(line, "ignoreFailures")) {
			parts = append(parts, whole)
		}
		if word == "{" {
			under = append(under, line)
		} else if word == "}" && len(under) > 0 {
			under = under[:len(under)-1]
		}
		line = ""
	}
	return strings.Join(parts, "\n")
}
