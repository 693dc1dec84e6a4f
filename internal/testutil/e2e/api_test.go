//go:build agents

package e2e

import (
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/testutil/contract"
	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
)

// The built-in agent is not among the programs, as its name holds the mock's address.
func TestBuiltInAgentFixesABug(t *testing.T) {
	p := program{
		read: "read", path: "path",
		write: func(path, text string) mock.Call { return contract.Call("write", "path", path, "content", text) },
		edit: func(path, old, now string) mock.Call {
			return contract.Call("edit", "path", path, "old", old, "new", now)
		},
	}
	model := mock.Start(t, func(turn mock.Turn) mock.Response {
		response := p.model(turn)
		response.PromptTokens = len(turn.Body.Raw)/4 | 1 // odd, so that it is never the size of a context window
		return response
	})
	r := newRepo(t, model, nil)
	out := r.exits(0, binary, "run", "--all", "--agent", "api:"+model.URL+"/v1", "--model", "m")
	if got := r.files("."); !strings.Contains(out, "Fixed 1 bug") || got["cart.go"] != cart(fixed)["cart.go"] || got[proofFile] != proof {
		t.Errorf("the tree has this code and test:\n%s\n%s\n%s", got["cart.go"], got[proofFile], out)
	}
}
