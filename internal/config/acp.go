package config

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ACP holds the settings of every acp: agent.
type ACP struct {
	Mode, AuthMethod string
	Environment      map[string]string
}

var acpKeys = []key[ACP]{
	field("mode", line, func(a *ACP) *string { return &a.Mode }),
	field("auth_method", line, func(a *ACP) *string { return &a.AuthMethod }),
	field("environment", environment, func(a *ACP) *map[string]string { return &a.Environment }),
}

func acp(v value) (a ACP, err error) {
	err = fields(v, &a, acpKeys)
	return a, err
}

// environment keeps values as they are written, empty ones too, and never quotes one, as it may be a key.
func environment(v value) (map[string]string, error) {
	entries, err := v.entries()
	if err != nil {
		return nil, err
	}
	env := map[string]string{}
	for _, e := range entries {
		name, _, _ := strings.Cut(e.name, "=")
		switch node := e.value.node; {
		case strings.ContainsAny(e.name, "= \t"), node.Kind != yaml.ScalarNode:
			return nil, &problem{e.line, fmt.Sprintf("the variable %s is not a name with one value", quote(name)), `Write each as "NAME: value".`}
		case node.ShortTag() != "!!null":
			env[name] = node.Value
		}
	}
	return env, nil
}
