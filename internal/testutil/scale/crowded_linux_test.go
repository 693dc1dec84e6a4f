package scale

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/repo/tree"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage/verdict/track"
	"github.com/bugbot/bugbot/state"
)

// crowded returns a state with a confirmed finding on every line that returns. Its texts are as long as a model's.
func crowded(b *testing.B, dir, cache string) (*state.State, *track.Tracker) {
	b.Setenv("XDG_CACHE_HOME", cache)
	repo, err := workspace.Open(b.Context(), dir, filepath.Join(dir, state.FileName))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { repo.Close() })
	view, err := repo.Resolve(b.Context(), workspace.Request{All: true})
	if err != nil {
		b.Fatal(err)
	}
	s, k := state.New(), &track.Tracker{Tree: tree.New(repo, view, nil)}
	prose := func(words int) string { return strings.Repeat("words ", words) }
	for _, file := range k.Tree.Files {
		for i, line := range k.Tree.Text(file.Path) {
			if !strings.Contains(line, "return") {
				continue
			}
			f := &state.Finding{
				File: file.Path, Line: i + 1, EndLine: i + 1, Title: prose(12), Description: prose(45), Snippet: line, Scenario: prose(30),
			}
			s.Add(f)
			sighting := state.Sighting{
				Angle: "open-sweep", Title: f.Title, File: f.File, Line: f.Line, EndLine: f.Line, Version: file.Version,
				Severity: state.S2, Confidence: state.C2, Hit: true, Session: fmt.Sprint("1-", file.Version), Agent: "cmd",
			}
			k.Sight(f, sighting)
			sighting.Angle, sighting.Description, sighting.Snippet, sighting.Scenario = "limits", prose(45), line, prose(30)
			k.Sight(f, sighting)
			for _, by := range []state.Decider{state.BySkeptic, state.ByReferee} {
				k.Decide(f, state.Decision{By: by, Call: state.CallReal, Certainty: 90, Severity: state.S2, Reason: prose(60), Suggestion: prose(12)})
			}
		}
	}
	return s, k
}
