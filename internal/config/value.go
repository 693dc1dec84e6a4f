package config

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// value is a YAML node, never an alias, with the name that errors call it by.
type value struct {
	node *yaml.Node
	what string
}

// entry is one key of a mapping.
type entry struct {
	name  string
	line  int
	value value
}

func child(n *yaml.Node, what string) value {
	if n.Alias != nil {
		n = n.Alias
	}
	return value{n, what}
}

// empty reports whether v is null, blank, [] or {}, all of which mean "not set".
func (v value) empty() bool {
	return len(v.node.Content) == 0 && (v.node.ShortTag() == "!!null" || strings.TrimSpace(v.node.Value) == "")
}

// want reports that v is not what it must be.
func (v value) want(expected, remedy string) error {
	found := quote(v.node.Value)
	switch v.node.Kind {
	case yaml.SequenceNode:
		found = "a list"
	case yaml.MappingNode:
		found = "a mapping"
	}
	return &problem{v.node.Line, fmt.Sprintf("%s must be %s, not %s", v.what, expected, found), remedy}
}

// scalar returns v's text without surrounding space, or "" for a list or mapping.
func (v value) scalar() string { return strings.TrimSpace(v.node.Value) }

// items returns the items of a list that are not empty. Any other value is a list of one.
func (v value) items() []value {
	if v.node.Kind != yaml.SequenceNode {
		return []value{v}
	}
	var items []value
	for _, n := range v.node.Content {
		if item := child(n, "each item of "+v.what); !item.empty() {
			items = append(items, item)
		}
	}
	return items
}

// entries returns the keys of a mapping in order, refusing two that differ at most in letter case.
func (v value) entries() ([]entry, error) {
	if v.empty() {
		return nil, nil
	}
	if v.node.Kind != yaml.MappingNode {
		// The text is not quoted, since the file may be a link to something private.
		return nil, &problem{v.node.Line, v.what + " must hold keys and values", `Write each as "key: value", with a space after the colon.`}
	}
	var entries []entry
	first := map[string]int{}
	for i := 0; i < len(v.node.Content); i += 2 {
		at := v.node.Content[i].Line
		name, err := line(child(v.node.Content[i], "a key"))
		if err != nil {
			return nil, err
		}
		folded := strings.ToLower(name)
		if earlier, ok := first[folded]; ok {
			return nil, &problem{at, fmt.Sprintf("%s is already set on line %d", quote(name), earlier), "Keep one of the two."}
		}
		first[folded] = at
		entries = append(entries, entry{name, at, child(v.node.Content[i+1], quote(name))})
	}
	return entries, nil
}

// listOf makes a decoder for a list, or for one item standing alone.
func listOf[V any](decode func(value) (V, error)) func(value) ([]V, error) {
	return func(v value) ([]V, error) {
		var list []V
		for _, item := range v.items() {
			x, err := decode(item)
			if err != nil {
				return nil, err
			}
			list = append(list, x)
		}
		return list, nil
	}
}
