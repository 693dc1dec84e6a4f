package bugbot

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/answer"
	"github.com/bugbot/bugbot/internal/agent/prompt"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/find/batch"
	"github.com/bugbot/bugbot/internal/stage/merge"
	"github.com/bugbot/bugbot/state"
)

// maxLints is how many lint findings a finder is told of.
const maxLints = 60

// A finder is one find session to be held.
type finder struct {
	iteration
	rank      int
	lints     []string
	known     []string           // other finders' results; a session that is shown any earns no hit
	piecemeal bool               // it may give its findings one at a time
	single    bool               // ask for the one worst bug
	credit    func(*state.State) // records the coverage that a sound answer earns
	found     func(merge.Change) // is told what each report did
}

// find returns the job for a finder.
func (r *run) find(p *pass, f finder) session.Job {
	files := f.page.Files()
	return session.Job{
		Role: agent.Find, Angle: f.angle.Name, Subject: f.page.Subject(), Rank: f.rank, Snapshot: p.tree.Snapshot,
		Ask: func() (agent.Task, string, error) {
			page := shuffle(f.page, r.Seed, f.angle.Name)
			content := prompt.Find{Angle: f.angle, Focus: r.Focus, Conventions: p.conventions().For(files), Lints: f.lints, Known: f.known, Single: f.single}
			for _, piece := range page {
				file, err := piece.Show(p.tree)
				if err != nil {
					return agent.Task{}, "", err
				}
				content.Files = append(content.Files, file)
			}
			task := agent.Task{Files: page.Files()}
			if !page[0].Whole() {
				task.Part = page.Subject()
			}
			for _, t := range f.angle.Triggers {
				task.Triggers = append(task.Triggers, string(t))
			}
			text, err := content.Text()
			return task, text, err
		},
		Read: func(a session.Answer) (session.Reading, error) {
			parse := answer.ParseFindings
			if f.piecemeal {
				parse = answer.ParseFindingLines
			}
			parsed, unusable := parse(a.Text)
			reports, unsound := p.intake().Check(parsed, a.Dir, files)
			origin := merge.Origin{Session: a.Session, Angle: f.angle.Name, Agent: a.Agent, Files: files, Told: len(f.known) > 0}
			var changes []merge.Change
			return session.Reading{
				Keep:    func(s *state.State) { changes = detach(p.intake().Add(s, origin, reports)) },
				Credit:  f.credit,
				Summary: func() string { return yield(len(reports), changes) },
				After: func() {
					for _, c := range changes {
						r.finding(c)
						if f.found != nil {
							f.found(c)
						}
					}
				},
			}, cmp.Or(unusable, unsound)
		},
	}
}

func yield(reports int, changes []merge.Change) string {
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

// shuffle orders a page for one session. The order depends only on the seed, the
// angle and the files, and so not on how sessions happen to be scheduled.
func shuffle(page batch.Part, seed int64, angle string) batch.Part {
	key := sha256.Sum256(fmt.Appendf(nil, "seed %d\nangle %q\nfiles %q\n", seed, angle, page.Files()))
	page = slices.Clone(page)
	rand.New(rand.NewChaCha8(key)).Shuffle(len(page), func(i, j int) { page[i], page[j] = page[j], page[i] })
	return page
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

func lintsFor(byFile map[string][]string, page batch.Part) []string {
	var lints []string
	for _, file := range page.Files() {
		lints = append(lints, byFile[file]...)
	}
	if more := len(lints) - maxLints; more > 0 {
		lints = append(lints[:maxLints], fmt.Sprintf("and %d more", more))
	}
	return lints
}
