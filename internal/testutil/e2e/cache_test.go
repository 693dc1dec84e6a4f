package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/service/demo"
	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

func TestBuiltInAgentSharesTheCode(t *testing.T) {
	testenv.OwnFolders(t.TempDir(), t.Setenv)
	t.Setenv("BUGBOT_API_KEY", mock.Key)
	model := mock.Start(t, findsNothing)
	wantShared(t, sweep(t, model, "api:"+model.URL, bugbot.Options{Model: "anthropic/claude-sonnet-4.5"}))
}

func findsNothing(turn mock.Turn) mock.Response {
	return mock.Response{Answer: `{"findings": [], "unread": []}`, PromptTokens: len(turn.Body.Raw)/4 | 1}
}

// sweep reviews the stockroom, which is one batch, and returns the finders' requests.
func sweep(t *testing.T, model *mock.Server, spec string, o bugbot.Options) []mock.Turn {
	t.Helper()
	if err := demo.Prepare(t.Context(), &o); err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(filepath.Dir(o.Dir))
	a, err := bugbot.NewAgent(spec)
	if err != nil {
		t.Fatal(err)
	}
	o.Agents, o.Prove, o.NoPrepass, o.Jobs = []agent.Agent{a}, false, true, 2
	o.NoFix, o.Test = true, []string{"git --version"}
	if _, err := bugbot.Run(t.Context(), o); err != nil {
		t.Fatal(err)
	}
	turns := model.Turns()
	if len(turns) < 2 {
		t.Fatalf("%d requests", len(turns))
	}
	return turns
}

// wantShared checks how much of the later requests is a marked prefix that an earlier one sent.
func wantShared(t *testing.T, turns []mock.Turn) {
	t.Helper()
	sent, shared, total := map[string]bool{}, 0, 0
	for i, turn := range turns {
		longest := 0
		for _, prefix := range markedPrefixes(turn.Body) {
			if sent[prefix] {
				longest = len(prefix)
			}
			sent[prefix] = true
		}
		if i > 0 {
			shared, total = shared+longest, total+len(turn.Body.Raw)
		}
	}
	percent := 100 * float64(shared) / float64(total)
	t.Logf("%d later finders share %d of %d bytes: %.1f%%", len(turns)-1, shared, total, percent)
	if percent < 85 {
		t.Error("want 85% at least")
	}
}

// markedPrefixes returns a request up to each of its cache marks, in the order in which a model reads it.
func markedPrefixes(request gjson.Result) (prefixes []string) {
	var read strings.Builder
	for _, path := range []string{"tools", "response_format", "system", "messages.#.content|@flatten"} {
		for _, block := range request.Get(path).Array() {
			read.WriteString(block.Raw)
			if block.Get("cache_control").Exists() {
				prefixes = append(prefixes, read.String())
			}
		}
	}
	return prefixes
}
