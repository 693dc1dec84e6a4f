package githubspec

import (
	"encoding/json"
	"testing"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator"

	"github.com/bugbot/bugbot/internal/testutil/fakegithub"
)

// A GraphQL is the schema of GitHub's GraphQL API.
type GraphQL struct {
	t      testing.TB
	schema *ast.Schema
}

// LoadGraphQL reads the file that BUGBOT_GITHUB_GRAPHQL names.
func LoadGraphQL(t testing.TB) *GraphQL {
	t.Helper()
	document, err := parser.ParseSchemas(validator.Prelude, &ast.Source{Input: string(read(t, "BUGBOT_GITHUB_GRAPHQL", "github-schema.graphql"))})
	must(t, err)
	// GitHub deprecates some fields that their interfaces do not, which the validator refuses.
	for _, definition := range document.Definitions {
		for _, field := range definition.Fields {
			field.Directives = nil
		}
	}
	schema, err := validator.ValidateSchemaDocument(document)
	must(t, err)
	return &GraphQL{t, schema}
}

// Check fails the test unless the schema allows the document and the variables of a request.
func (s *GraphQL) Check(x fakegithub.Exchange) {
	var asked struct {
		Query     string
		Variables map[string]any
	}
	must(s.t, json.Unmarshal(x.Request, &asked))
	document, faults := gqlparser.LoadQueryWithRules(s.schema, asked.Query, nil)
	if len(faults) > 0 {
		s.t.Errorf("%s: %v", asked.Query, faults)
	} else if _, err := validator.VariableValues(s.schema, document.Operations[0], asked.Variables); err != nil {
		s.t.Errorf("%s: %v", x.Request, err)
	}
}
