package githubspec

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/testutil/fakegithub"
)

// An OpenAPI is the description of GitHub's REST API.
type OpenAPI struct {
	t        testing.TB
	data     []byte
	compiler *jsonschema.Compiler
}

// LoadOpenAPI reads the file that BUGBOT_GITHUB_SPEC names.
func LoadOpenAPI(t testing.TB) *OpenAPI {
	t.Helper()
	s := &OpenAPI{t, read(t, "BUGBOT_GITHUB_SPEC", "github-openapi.json"), jsonschema.NewCompiler()}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(s.data))
	must(t, err)
	allowNull(document)
	s.compiler.DefaultDraft(jsonschema.Draft4)
	s.compiler.AssertFormat()
	must(t, s.compiler.AddResource("urn:github", document))
	return s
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
func (s *OpenAPI) follow(pointer []string) ([]string, gjson.Result) {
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

func (s *OpenAPI) validate(what string, pointer []string, value []byte) {
	location := "urn:github#"
	for _, part := range pointer {
		location += "/" + url.PathEscape(strings.ReplaceAll(part, "/", "~1"))
	}
	schema, err := s.compiler.Compile(location)
	must(s.t, err)
	instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(value))
	must(s.t, err)
	if err := schema.Validate(instance); err != nil {
		s.t.Errorf("%s: %.600v", what, err)
	}
}

// Check fails the test unless the description allows a request and its reply.
func (s *OpenAPI) Check(x fakegithub.Exchange) {
	what := fmt.Sprint(x.Method, " ", x.URI, " ", x.Status)
	at := func(more ...string) []string {
		return append([]string{"paths", x.Route, strings.ToLower(x.Method)}, more...)
	}
	u, err := url.Parse(x.URI)
	must(s.t, err)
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
		s.t.Errorf("%s: there are no such parameters: %v", what, query)
	}
	if x.Method != http.MethodGet {
		s.validate(what, at("requestBody", "content", "application/json", "schema"), x.Request)
	}
	place, _ := s.follow(at("responses", strconv.Itoa(x.Status)))
	s.validate(what, append(place, "content", "application/json", "schema"), x.Reply)
}
