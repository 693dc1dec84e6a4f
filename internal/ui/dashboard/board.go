package dashboard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/stage/verdict/order"
	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/state"
)

// A board is what the events have said so far.
type board struct {
	root, branch, commit string

	gates    state.Gates
	verdict  state.Verdict // only of a result, and only until something newer is known
	findings map[string]*state.Finding
	sorted   []*state.Finding // nil when out of date
	watch    *bugbot.WatchStatus
	lastRun  state.Run
	spent    state.Spend // of a watcher since it began, or of a saved state

	scan
}

// A scan is the part of a board that a plan of round 1 starts afresh.
type scan struct {
	plan       *bugbot.Plan
	began      time.Time
	stage      string
	proving    bool // the stage fixes nothing, so its steps are results and start no task
	progress   bugbot.Progress
	estimated  time.Time // when progress was
	angles     []*angleCount
	running    []*task
	iterations []string // the find sessions that have answered, in order
}

type angleCount struct {
	name                          string
	queued, running, done, failed int
}

// A task is a session or a fix that is under way.
type task struct {
	id, name, subject, doing string
	since                    time.Time
}

var stages = map[bugbot.Stage]string{
	bugbot.StagePrepass: "linting", bugbot.StageReview: "reviewing", bugbot.StageProve: "proving",
	bugbot.StageFix: "proving and fixing", bugbot.StageTests: "testing",
}

func (b *board) apply(e bugbot.Event) {
	if e.Progress != nil {
		b.progress, b.estimated = *e.Progress, e.Time
	}
	switch e.Kind {
	case bugbot.Planned:
		b.planned(e)
	case bugbot.StageBegan:
		b.stage, b.running = cmp.Or(stages[e.Stage], string(e.Stage)), nil
		b.proving = e.Stage == bugbot.StageProve
		if e.Message != "" {
			b.stage += ", " + e.Message
		}
	case bugbot.Queued:
		for _, name := range e.Angles {
			b.angle(name).queued++
		}
	case bugbot.SessionStarted, bugbot.SessionActive, bugbot.SessionFinished:
		b.session(e)
	case bugbot.FindingChanged:
		b.put(e.Finding)
	case bugbot.FixStepped:
		if f := e.Finding; f != nil && b.proving {
			b.put(f)
		} else if f != nil {
			b.task(f.ID, "fixing", f.Key(), e.Time).doing = e.Message
		}
	case bugbot.FixEnded:
		b.endTask(e.Fix.ID)
		if e.Finding != nil {
			b.put(e.Finding)
		}
	case bugbot.GatesChanged:
		b.gates, b.verdict = *e.Gates, ""
		b.setFindings(e.Findings)
	case bugbot.Finished:
		b.stage, b.running, b.progress.SecondsLeft = "finished", nil, 0
		b.result(e.Result)
	case bugbot.Watching:
		b.watch = e.Watch
		if b.watch.Activity != bugbot.WatchReviewing {
			b.rest()
		}
		if e.Result != nil {
			b.result(e.Result)
			b.verdict, b.spent = e.Result.Verdict, e.Result.Spend
		}
	}
}

func (b *board) planned(e bugbot.Event) {
	p := e.Plan
	if p.Round == 1 {
		b.scan = scan{began: e.Time}
	}
	if b.watch == nil {
		b.verdict = ""
	}
	b.plan, b.angles, b.stage = p, nil, "planning"
	b.root, b.branch, b.commit = p.Root, p.Branch, p.Commit
}

// rest forgets the work that a watcher's review left undone.
func (b *board) rest() {
	b.running, b.progress.SecondsLeft = nil, 0
	for _, a := range b.angles {
		a.queued, a.running = 0, 0
	}
	b.angles = slices.DeleteFunc(b.angles, func(a *angleCount) bool { return a.done+a.failed == 0 })
}

func (b *board) session(e bugbot.Event) {
	s, a := e.Session, &angleCount{}
	finds := s.Role == string(agent.Find) && s.Angle != ""
	if finds {
		a = b.angle(s.Angle)
	}
	switch e.Kind {
	case bugbot.SessionStarted:
		a.queued, a.running = max(0, a.queued-1), a.running+1
		b.task(s.ID, cmp.Or(s.Angle, s.Role), s.Subject, e.Time)
	case bugbot.SessionActive:
		if i := slices.IndexFunc(b.running, func(t *task) bool { return t.id == s.ID }); i >= 0 {
			b.running[i].doing = e.Message
		}
	default:
		b.endTask(s.ID)
		a.running = max(0, a.running-1)
		if s.Error != "" {
			a.failed++
			return
		}
		a.done++
		if finds {
			b.iterations = append(b.iterations, s.ID)
		}
	}
}

func (b *board) angle(name string) *angleCount {
	for _, a := range b.angles {
		if a.name == name {
			return a
		}
	}
	b.angles = append(b.angles, &angleCount{name: name})
	return b.angles[len(b.angles)-1]
}

func (b *board) task(id, name, subject string, now time.Time) *task {
	for _, t := range b.running {
		if t.id == id {
			return t
		}
	}
	b.running = append(b.running, &task{id: id, name: name, subject: subject, since: now})
	return b.running[len(b.running)-1]
}

func (b *board) endTask(id string) {
	b.running = slices.DeleteFunc(b.running, func(t *task) bool { return t.id == id })
}

func (b *board) result(r *bugbot.Result) {
	b.root, b.branch, b.commit, b.gates = r.Root, r.Branch, r.Commit, r.Gates
	b.verdict = ""
	if render.EndsInVerdict(r) {
		b.verdict = r.Verdict
	}
	if r.State != nil {
		b.lastRun = r.State.LastRun
	}
	b.setFindings(r.Findings)
}

// load shows a saved state, with the chart of the last run that looked for bugs.
func (b *board) load(r *bugbot.Result) {
	b.result(r)
	b.verdict, b.spent, b.iterations = r.Verdict, r.State.Spent(), nil
	run := 0
	for _, s := range r.State.Sessions {
		if s.Role != string(agent.Find) || s.Error != "" {
			continue
		}
		if s.Run != run {
			run, b.iterations = s.Run, nil
		}
		b.iterations = append(b.iterations, s.ID)
	}
}

func (b *board) setFindings(findings []*state.Finding) {
	b.findings, b.sorted = make(map[string]*state.Finding, len(findings)), nil
	for _, f := range findings {
		b.findings[f.ID] = f
	}
}

// put takes in one finding. Gates that are older than a finding that could fail them no longer pass.
func (b *board) put(f *state.Finding) {
	if b.findings == nil {
		b.findings = map[string]*state.Finding{}
	}
	for _, id := range f.Aliases {
		delete(b.findings, id)
	}
	b.findings[f.ID], b.sorted = f, nil
	if g := &b.gates.Findings; f.Live() && (f.Priority.Blocks() || f.Waits != "") && len(g.Blockers)+len(g.ForPerson) == 0 {
		g.Pass, g.Detail, b.verdict = false, "new reports are being weighed", ""
	}
}

// all returns the findings, in the order of every view.
func (b *board) all() []*state.Finding {
	if b.sorted == nil {
		b.sorted = slices.SortedFunc(maps.Values(b.findings), func(x, y *state.Finding) int {
			return cmp.Or(order.Compare(x, y), cmp.Compare(x.ID, y.ID))
		})
	}
	return b.sorted
}

// yields returns how many findings each iteration was the first to report.
func (b *board) yields() []int {
	first := map[string]int{}
	for _, f := range b.findings {
		if i := slices.IndexFunc(f.Sightings, func(s state.Sighting) bool { return s.Session != "" }); i >= 0 {
			first[f.Sightings[i].Session]++
		}
	}
	counts := make([]int, len(b.iterations))
	for i, id := range b.iterations {
		counts[i] = first[id]
	}
	return counts
}

// clock writes a time as a stopwatch does.
func clock(d time.Duration) string {
	s := max(0, int(d.Round(time.Second).Seconds()))
	if s >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
	}
	return fmt.Sprintf("%d:%02d", s/60, s%60)
}
