package testrun

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/bugbot/bugbot/internal/base/text"
)

// A junitSuite is a testsuites or testsuite element.
type junitSuite struct {
	Name   string         `xml:"name,attr"`
	File   string         `xml:"file,attr"`
	Suites []junitSuite   `xml:"testsuite"`
	Cases  []junitCase    `xml:"testcase"`
	Errors []junitProblem `xml:"error"`
}

type junitCase struct {
	Name     string         `xml:"name,attr"`
	Class    string         `xml:"classname,attr"`
	File     string         `xml:"file,attr"`
	Status   string         `xml:"status,attr"`
	Failures []junitProblem `xml:"failure"`
	Errors   []junitProblem `xml:"error"`
	Skipped  *junitProblem  `xml:"skipped"`
	// These are the earlier tries of a test that passed in the end.
	FlakyFailures []junitProblem `xml:"flakyFailure"`
	FlakyErrors   []junitProblem `xml:"flakyError"`
}

type junitProblem struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
}

var (
	xmlDeclaration = regexp.MustCompile(`^\s*<\?xml[^>]*\?>`)
	xmlEncoding    = regexp.MustCompile(`encoding\s*=\s*["']([^"']+)`)
	// xmlForbidden matches the characters that XML forbids and runners copy from a test's output.
	xmlForbidden = regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]|&#0*(?:[12]?\d|3[01]);|&#x0*1?[[:xdigit:]];`)
)

// parseJUnit returns no suite and no error for a document of another kind.
func parseJUnit(data []byte) (*junitSuite, error) {
	decoded := text.Decode(data)
	declaration := xmlDeclaration.Find(decoded)
	body := decoded[len(declaration):]
	// A byte order mark outranks the declaration, and a declaration that can be read is not in UTF-16.
	if m := xmlEncoding.FindSubmatch(declaration); m != nil && bytes.Equal(data, decoded) && !bytes.HasPrefix(bytes.ToLower(m[1]), []byte("utf")) {
		if encoding, err := htmlindex.Get(string(m[1])); err == nil {
			if body, err = encoding.NewDecoder().Bytes(body); err != nil {
				return nil, err
			}
		}
	}
	d := xml.NewDecoder(bytes.NewReader(xmlForbidden.ReplaceAll(bytes.ToValidUTF8(body, []byte("\uFFFD")), []byte(" "))))
	for token, err := d.Token(); err == nil; token, err = d.Token() {
		if start, ok := token.(xml.StartElement); ok {
			if start.Name.Local != "testsuite" && start.Name.Local != "testsuites" {
				break
			}
			var suite junitSuite
			return &suite, d.DecodeElement(&suite, &start)
		}
	}
	return nil, nil
}

// each visits the cases at every depth, with the class and the file that they inherit.
// An error of a suite itself is given as a case without a name.
func (s junitSuite) each(visit func(junitCase)) {
	if len(s.Errors) > 0 {
		visit(junitCase{Class: s.Name, File: s.File, Errors: s.Errors})
	}
	for _, c := range s.Cases {
		c.Class, c.File = cmp.Or(c.Class, s.Name), cmp.Or(c.File, s.File)
		visit(c)
	}
	for _, inner := range s.Suites {
		inner.File = cmp.Or(inner.File, s.File)
		inner.each(visit)
	}
}

var (
	// setupNames are what Java's runners call a failure of a whole class.
	setupNames = []string{"", "initializationError", "classMethod", "executionError"}
	notSetUp   = regexp.MustCompile(`^\s*(?:java\.lang\.(?:NoClassDefFoundError|ClassNotFoundException|NoSuchMethodError)|ModuleNotFoundError|LoadError)\b` +
		`|^\s*(?:collection failure|failed on setup)|Unresolved compilation problem`)
)

// result returns a case's status, and the reason if that is Broken. An error element is
// an unexpected exception, which fails a test as an assertion does, unless the test never got going.
func (c junitCase) result(strict bool) (Status, string) {
	problems := slices.Concat(c.Failures, c.Errors)
	for _, p := range problems {
		if slices.Contains(setupNames, c.Name) || notSetUp.MatchString(p.Type) || notSetUp.MatchString(p.Message) {
			return Broken, strings.TrimSpace(fmt.Sprintf("%s %s", p.Type, p.Message))
		}
	}
	switch {
	case len(problems) > 0, c.Status == "fail", c.Status == "failed", strict && len(c.FlakyFailures)+len(c.FlakyErrors) > 0:
		return Failed, ""
	case c.Status == "notrun" && c.Skipped != nil && c.Skipped.Message != "" && !strings.HasPrefix(c.Skipped.Message, "SKIP_"):
		return Broken, c.Skipped.Message // ctest lacked the program, a file or a fixture
	case c.Skipped != nil, slices.Contains([]string{"notrun", "disabled", "skipped"}, c.Status):
		return Skipped, ""
	}
	return Passed, ""
}
