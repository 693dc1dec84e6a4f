// Package find has agents report bugs: it plans which angles each batch of files is due, runs those
// sessions, and records the coverage that they earn.
package find

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/answer"
	"github.com/bugbot/bugbot/internal/agent/prompt"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage"
	"github.com/bugbot/bugbot/internal/stage/find/batch"
	"github.com/bugbot/bugbot/internal/stage/merge"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/state"
)

// maxLints is how many lint findings a finder is told of.
const maxLints = 60

// A Task is one find session: an angle on a part of a batch.
type Task struct {
	Angle     angles.Angle
	Part      batch.Part
	Rank      int
	Known     []string                           // other finders' results; a session that is shown any earns no hit
	Piecemeal bool                               // it may give its findings one at a time
	Single    bool                               // ask for the one worst bug
	Credit    func(s *state.State, noTools bool) // records the coverage that a sound answer earns
	Found     func(merge.Change)                 // is told what each report did
}

// A Finder turns tasks into jobs for a pool.
type Finder struct {
	View     *scope.View
	Store    *state.Store
	Pool     *session.Pool
	Observer stage.Observer
	Seed     int64
	Focus    string

	lints map[string][]string
}

// ReadLints takes up what the linters have said, for the prompts of later jobs.
func (f *Finder) ReadLints() error {
	return f.Store.View(func(s *state.State) { f.lints = lintsByFile(s) })
}

// Job returns the job for a task.
func (f *Finder) Job(t Task) session.Job {
	v, files := f.View, t.Part.Files()
	var shown []string
	return session.Job{
		Role: agent.Find, Angle: t.Angle.Name, Subject: t.Part.Subject(), Rank: t.Rank, Snapshot: v.Tree.Snapshot,
		Ask: func() (agent.Task, string, error) {
			part := shuffle(t.Part, f.Seed, t.Angle.Name)
			content := prompt.Find{Angle: t.Angle, Focus: f.Focus, Conventions: v.Conventions().For(files), Lints: lintsFor(f.lints, t.Part), Known: t.Known, Single: t.Single}
			content.Order, content.Purpose = part.Files(), prompt.Purpose(v.Purpose())
			var err error
			if shown, content.Closed, err = f.closedNear(part); err != nil {
				return agent.Task{}, "", err
			}
			for _, piece := range t.Part {
				file, err := piece.Show(v.Tree)
				if err != nil {
					return agent.Task{}, "", err
				}
				content.Files = append(content.Files, file)
			}
			task := agent.Task{Files: part.Files()}
			if !part[0].Whole() {
				task.Part = part.Subject()
			}
			for _, trigger := range t.Angle.Triggers {
				task.Triggers = append(task.Triggers, string(trigger))
			}
			asked, shared, err := content.Shared()
			task.Shared = shared
			return task, asked, err
		},
		Read: func(a session.Answer) (session.Reading, error) {
			parse := answer.ParseFindings
			if t.Piecemeal {
				parse = answer.ParseFindingLines
			}
			parsed, unusable := parse(a.Text)
			reports, unsound := v.Merger().Check(parsed, a.Dir, files)
			origin := merge.Origin{Session: a.Session, Angle: t.Angle.Name, Agent: a.Agent, Files: files, Told: len(t.Known) > 0, Shown: shown}
			var changes []merge.Change
			return session.Reading{
				Keep: func(s *state.State) { changes = stage.Detach(v.Merger().Add(s, origin, reports)) },
				Credit: func(s *state.State) {
					if t.Credit != nil {
						t.Credit(s, a.NoTools)
					}
				},
				Summary: func() string { return summary(len(reports), changes) },
				After: func() {
					for _, c := range changes {
						f.Observer.FindingChanged(c)
						if t.Found != nil {
							t.Found(c)
						}
					}
				},
			}, cmp.Or(unusable, unsound)
		},
	}
}

func summary(reports int, changes []merge.Change) string {
	if reports == 0 {
		return "nothing found"
	}
	fresh := 0
	for _, c := range changes {
		if c.Before == nil || c.Before.LintOnly() {
			fresh++
		}
	}
	return fmt.Sprintf("%s, %d new", text.Count(reports, "report"), fresh)
}

// shuffle orders a part for one session. The order depends only on the seed, the
// angle and the files, and so not on how sessions happen to be scheduled.
func shuffle(part batch.Part, seed int64, angle string) batch.Part {
	key := sha256.Sum256(fmt.Appendf(nil, "seed %d\nangle %q\nfiles %q\n", seed, angle, part.Files()))
	part = slices.Clone(part)
	rand.New(rand.NewChaCha8(key)).Shuffle(len(part), func(i, j int) { part[i], part[j] = part[j], part[i] })
	return part
}

// lintsByFile returns what the linters say of each file, in their own words, since a finder is shown no other finder's.
func lintsByFile(s *state.State) map[string][]string {
	byFile := map[string][]string{}
	for _, f := range s.Sorted() {
		if f.LintOnly() && f.Live() {
			byFile[f.File] = append(byFile[f.File], fmt.Sprintf("%s:%d: %s (%s)", f.File, f.Line, f.Lint.Message, cmp.Or(f.Lint.Rule, f.Lint.Linter)))
		}
	}
	return byFile
}

func lintsFor(byFile map[string][]string, part batch.Part) []string {
	var lints []string
	for _, file := range part.Files() {
		lints = append(lints, byFile[file]...)
	}
	if more := len(lints) - maxLints; more > 0 {
		lints = append(lints[:maxLints], fmt.Sprintf("and %d more", more))
	}
	return lints
}
