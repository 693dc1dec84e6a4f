package prompt

import "github.com/bugbot/bugbot/bugbot/agent"

// A Fix is the content of a prover's or a fixer's prompt.
type Fix struct {
	Claim       agent.Finding
	Files       []File
	Conventions []Convention
	Earlier     string // why the last try was refused

	Suite []string // for the prover: the project's test commands

	// For the fixer:
	Suggestion      string
	Paths           []string // the only places that it may change, if any
	Test            string   // the regression test, as a diff
	Command, Output string   // of its failing run
}

// Text returns the prompt for a role.
func (f Fix) Text(role agent.Role) (string, error) { return render(string(role), f) }
