package fakeagent

import (
	"go.yaml.in/yaml/v3"
)

// YAML returns the script as FAKE_SCRIPT must hold it.
func (s Script) YAML() string {
	data, _ := yaml.Marshal(s) // it holds only strings, numbers and times
	return string(data)
}
