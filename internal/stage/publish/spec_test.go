package publish_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/testutil/fakegithub"
)

// A spec is GitHub's OpenAPI description.
type spec struct {
	*rig
	data     []byte
	compiler *jsonschema.Compiler
}

// allowNull rewrites OpenAPI's "nullable" as JSON Schema has it.
func allowNull(node any) {
	switch n := node.(type) {
	case []any:
		for _, item := range n {
			allowNull(item)
		}
	case map[string]any:
		for _, member := range n {
			allowNull(member)
		}
		if kind, ok := n["type"].(string); ok && n["nullable"] == true {
			n["type"] = []any{kind, "null"}
		}
	}
}

// follow returns the place that a pointer leads to through references, and what is there.
func (s spec) follow(pointer []string) ([]string, gjson.Result) {
	var path []string
	for _, part := range pointer {
		path = append(path, gjson.Escape(part))
	}
	found := gjson.GetBytes(s.data, strings.Join(path, "."))
	if ref := found.Get("$ref").Str; ref != "" {
		return s.follow(strings.Split(ref, "/")[1:])
	}
	return pointer, found
}

func (s spec) validate(what string, pointer []string, value []byte) {
	location := "urn:github#"
	for _, part := range pointer {
		location += "/" + url.PathEscape(strings.ReplaceAll(part, "/", "~1"))
	}
	schema, err := s.compiler.Compile(location)
	s.check(err)
	instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(value))
	s.check(err)
	if err := schema.Validate(instance); err != nil {
		s.Errorf("%s: %.600v", what, err)
	}
}

func (s spec) conforms(x fakegithub.Exchange) {
	what := fmt.Sprint(x.Method, " ", x.URI, " ", x.Status)
	at := func(more ...string) []string {
		return append([]string{"paths", x.Route, strings.ToLower(x.Method)}, more...)
	}
	u, err := url.Parse(x.URI)
	s.check(err)
	query := u.Query()
	_, parameters := s.follow(at("parameters"))
	for i := range parameters.Array() {
		place, p := s.follow(at("parameters", strconv.Itoa(i)))
		if name := p.Get("name").Str; query.Has(name) {
			value := query.Get(name)
			if p.Get("schema.type").Str == "string" {
				value = strconv.Quote(value)
			}
			s.validate(what, append(place, "schema"), []byte(value))
			query.Del(name)
		}
	}
	if len(query) > 0 {
		s.Errorf("%s: there are no such parameters: %v", what, query)
	}
	if x.Method == http.MethodPost {
		s.validate(what, at("requestBody", "content", "application/json", "schema"), x.Request)
	}
	place, _ := s.follow(at("responses", strconv.Itoa(x.Status)))
	s.validate(what, append(place, "content", "application/json", "schema"), x.Reply)
}

func TestRequestsAndRepliesFitGitHubsDescription(t *testing.T) {
	file := os.Getenv("BUGBOT_GITHUB_SPEC")
	if file == "" {
		t.Skip("run .ci/install-github-spec, and set BUGBOT_GITHUB_SPEC to the path of .tools/github-openapi.json")
	}
	r := newRig(t, total).scan()
	data, err := os.ReadFile(file)
	r.check(err)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	r.check(err)
	allowNull(document)
	s := spec{r, data, jsonschema.NewCompiler()}
	s.compiler.DefaultDraft(jsonschema.Draft4)
	s.compiler.AssertFormat()
	r.check(s.compiler.AddResource("urn:github", document))

	r.fill(101)
	r.hub.Add(fakegithub.Issue{Title: "A pull request", PullRequest: true})
	r.hub.Add(fakegithub.Issue{Title: "Talk", Comments: []fakegithub.Comment{{Body: "Hm."}}})
	r.commit() // one that the remote lacks
	r.publish.Labels = []string{"bug"}
	faults := []fakegithub.Fault{{Request: "/issues/comments", Times: 1, Status: http.StatusUnprocessableEntity}}
	rejections := []int{http.StatusForbidden, http.StatusGone, http.StatusUnprocessableEntity}
	for _, status := range rejections {
		faults = append(faults, fakegithub.Fault{Request: "POST", Times: 1, Status: status})
	}
	r.hub.Fail(faults...)
	for _, status := range rejections {
		r.contains(r.expect("pending", 0).Publish.Findings[0].Reason, strconv.Itoa(status))
	}
	r.expect("submitted", 1)

	kinds := map[string]bool{}
	for _, x := range r.hub.Exchanges() {
		if kind := fmt.Sprint(x.Method, x.Route, x.Status, strings.Count(x.URI, "=")); !kinds[kind] {
			kinds[kind] = true
			s.conforms(x)
		}
	}
	if len(kinds) < 12 {
		t.Errorf("only these kinds of exchange were checked: %v", kinds)
	}
}
