// Package contract is the test suite that every back end must pass.
//
// A back end's test describes it in a [Backend] and calls [Run]. The suite scripts a
// mock model, and for a back end that starts a program it also puts shell scripts
// in that program's place.
package contract

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/bugbot/agent"
	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
)

// A Backend adapts an agent to the suite.
type Backend struct {
	// Open returns the agent, set up to ask model with this key, and to retry as
	// little as it can. An empty key means logged out.
	Open func(t *testing.T, model *mock.Server, key string) (agent.Agent, error)

	// The calls with which a model uses the agent's tools. Paths are absolute.
	Read  func(path string) mock.Call
	Write func(path, text string) mock.Call     // creates a file
	Edit  func(path, old, now string) mock.Call // changes a whole line of one that has been read

	// Program is what Open looks for on PATH. If it is empty the agent starts
	// nothing, and the cases about a program do not apply.
	Program string
	// OldVersion is what the program prints on stderr for a flag that it lacks.
	OldVersion string

	// WritesUnasked says that a reviewer cannot be kept from writing. The write
	// must then land in the copy, where bugbot's check after the session sees it.
	WritesUnasked bool

	// Inapplicable gives the reason for each case, by name, that the agent cannot meet.
	Inapplicable map[string]string
}

type testCase struct {
	name string
	run  func(*testing.T, Backend)
}

// Run runs every case as a subtest.
func Run(t *testing.T, b Backend) {
	cases := slices.Concat(sessionCases, failureCases(), programCases)
	for name, reason := range b.Inapplicable {
		if reason == "" || !slices.ContainsFunc(cases, func(c testCase) bool { return c.name == name }) {
			t.Errorf("%q is no case of the contract, or has no reason to be left out", name)
		}
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if reason := b.Inapplicable[c.name]; reason != "" {
				t.Skip(reason)
			}
			c.run(t, b)
		})
	}
}

// NoFindings is the answer that fits the schema of a [Session].
const NoFindings = `{"findings":[]}`

// Session returns a session whose copy holds a.go, with the line "package old".
func Session(t *testing.T, role agent.Role) agent.Session {
	t.Helper()
	const schema = `{"type":"object","properties":{"findings":{"type":"array"}},"required":["findings"],"additionalProperties":false}`
	dir := t.TempDir()
	WriteFile(t, filepath.Join(dir, "a.go"), "package old\n")
	return agent.Session{Task: agent.Task{Role: role, Schema: []byte(schema)}, Prompt: "Review a.go", Dir: dir}
}

// Call returns a call of a tool, whose input is given as names and values in turn.
func Call(tool string, pairs ...string) mock.Call {
	c := mock.Call{Tool: tool, Input: map[string]any{}}
	for pair := range slices.Chunk(pairs, 2) {
		c.Input[pair[0]] = pair[1]
	}
	return c
}

// Calls returns the response that makes these calls.
func Calls(calls ...mock.Call) mock.Response { return mock.Response{Calls: calls} }

// WriteFile writes an executable file, and the folders above it.
func WriteFile(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
		t.Fatal(err)
	}
}

// WantFailure returns err, which must be of this kind, have a remedy and say these words.
func WantFailure(t *testing.T, err error, kind agent.Kind, says string) agent.Error {
	t.Helper()
	e, ok := errors.AsType[*agent.Error](err)
	if !ok || e.Kind != kind || e.Remedy == "" || !strings.Contains(e.Error(), says) {
		t.Fatalf("got %#v, want kind %s with a remedy and the words %q", err, kind, says)
	}
	return *e
}

func (b Backend) open(t *testing.T, key string, script ...mock.Response) (agent.Agent, *mock.Server) {
	t.Helper()
	model := mock.Start(t, mock.Script(script...))
	a, err := b.Open(t, model, key)
	if err != nil {
		t.Fatal(err)
	}
	return a, model
}

// run runs a session, and checks what must be true however it ends.
func run(t *testing.T, a agent.Agent, s agent.Session) (agent.Reply, error) {
	t.Helper()
	reply, err := a.Run(t.Context(), s)
	if seen := fmt.Sprint(a.Info(), reply, err); strings.Contains(seen, mock.Key) {
		t.Errorf("the key leaked: %.2000s", seen)
	}
	if len(reply.Text) > agent.MaxAnswer {
		t.Errorf("the answer has %d bytes", len(reply.Text))
	}
	return reply, err
}
