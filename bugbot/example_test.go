package bugbot_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/bugbot/agent"
)

// pedant stands in for a model: it reports one bug, and upholds whatever it is asked to judge.
type pedant struct{}

func (pedant) Info() agent.Info { return agent.Info{Name: "pedant"} }

func (pedant) Run(_ context.Context, s agent.Session) (agent.Reply, error) {
	if s.Role == agent.Find {
		return agent.Reply{Text: `{"findings": [{"file": "clean.sh", "line": 1, "snippet": "rm -rf $dir/", "severity": "S3",
			"title": "An unset dir removes everything", "scenario": "Run it without dir set."}]}`}, nil
	}
	return agent.Reply{Text: fmt.Sprintf(`{"verdicts": [{"id": %q, "verdict": "real", "certainty": 95}]}`, s.Findings[0].ID)}, nil
}

// A review of a folder with an agent of one's own. For an installed one, use [bugbot.NewAgent].
func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "clean.sh"), []byte("rm -rf $dir/\n"), 0o644); err != nil {
		log.Panic(err)
	}

	result, err := bugbot.Run(context.Background(), bugbot.Options{
		Dir:    dir,
		Agents: []agent.Agent{pedant{}},
		Test:   []string{bugbot.NoTests},
		Events: func(e bugbot.Event) {
			if e.Kind == bugbot.Planned {
				fmt.Println(e.Plan.FindSessions, "sessions to find")
			}
		},
	})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(result.Verdict)
	for _, f := range result.Findings {
		fmt.Println(f.Priority, f.Key(), f.Title)
	}
	// Output:
	// 16 sessions to find
	// NOT_CLEAN
	// CRITICAL clean.sh:1 An unset dir removes everything
}
