package prompt

import "github.com/bugbot/bugbot/bugbot/agent"

// A Comparison is the content of a prompt that asks which findings have been filed before.
type Comparison struct {
	Claims []agent.Finding
	Issues []agent.Issue
}

// Text returns the prompt.
func (c Comparison) Text() (string, error) { return render(string(agent.Duplicate), c) }
