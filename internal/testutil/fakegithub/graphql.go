package fakegithub

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strconv"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
)

// A resolver is a field that takes arguments.
type resolver func(args object) (any, *graphError)

type graphError struct {
	Type    string `json:"type,omitempty"`
	Message string `json:"message"`
}

var notFound = &graphError{"NOT_FOUND", "Could not resolve to a node"}

func (f *Forge) graphQL(c call) {
	var asked struct {
		Query     string
		Variables object
	}
	if json.NewDecoder(c.Body).Decode(&asked) != nil {
		refuse(c.w, http.StatusBadRequest)
		return
	}
	document, err := parser.ParseQuery(&ast.Source{Input: asked.Query})
	if err != nil || len(document.Operations) != 1 {
		refuse(c.w, http.StatusBadRequest)
		return
	}
	data, failure := pick(f.graphRoot(c.as), document.Operations[0].SelectionSet, asked.Variables)
	if failure != nil {
		send(c.w, http.StatusOK, object{"data": nil, "errors": []*graphError{failure}})
		return
	}
	send(c.w, http.StatusOK, object{"data": data})
}

// pick returns the fields of o that a query selects.
func pick(o object, selections ast.SelectionSet, variables object) (picked object, failure *graphError) {
	picked = object{}
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.Field:
			picked[s.Alias], failure = field(o, s, variables)
		case *ast.InlineFragment:
			if s.TypeCondition == o["__typename"] {
				var more object
				more, failure = pick(o, s.SelectionSet, variables)
				maps.Copy(picked, more)
			}
		}
		if failure != nil {
			return nil, failure
		}
	}
	return picked, nil
}

func field(o object, f *ast.Field, variables object) (value any, failure *graphError) {
	value, known := o[f.Name]
	if !known {
		return nil, &graphError{Message: "the fake has no field " + f.Name}
	}
	if resolve, ok := value.(resolver); ok {
		args := object{}
		for _, a := range f.Arguments {
			args[a.Name], _ = a.Value.Value(variables) // one that is malformed counts as missing
		}
		if value, failure = resolve(args); failure != nil {
			return nil, failure
		}
	}
	switch v := value.(type) {
	case object:
		return pick(v, f.SelectionSet, variables)
	case []object:
		for i := range v {
			if v[i], failure = pick(v[i], f.SelectionSet, variables); failure != nil {
				return nil, failure
			}
		}
	}
	return value, nil
}

// connection serves a list in pages.
func connection[T any](items []T, show func(T) object) resolver {
	return func(args object) (any, *graphError) {
		size := integer(args["first"])
		if size < 1 || size > 100 {
			return nil, &graphError{"EXCESSIVE_PAGINATION", "first must be from 1 to 100"}
		}
		start := min(integer(args["after"]), len(items))
		end := min(start+size, len(items))
		nodes := []object{}
		for _, item := range items[start:end] {
			nodes = append(nodes, show(item))
		}
		return object{"nodes": nodes, "pageInfo": object{"hasNextPage": end < len(items), "endCursor": strconv.Itoa(end)}}, nil
	}
}

// integer reads a number, whether from the document, the variables or a cursor. Anything else is 0.
func integer(value any) int {
	n, _ := strconv.Atoi(fmt.Sprint(value))
	return max(n, 0)
}
