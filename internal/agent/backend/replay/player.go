package replay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/answer"
	"github.com/bugbot/bugbot/internal/base/fault"
)

type player struct {
	entries []Entry

	mu     sync.Mutex
	played map[string]int // how often each question has been asked
}

// Open returns the agent that plays the recording in a folder.
func Open(dir string) (agent.Agent, error) {
	a, err := New(os.DirFS(dir))
	if info, statErr := os.Stat(dir); statErr != nil || !info.IsDir() {
		err = errors.New("there is no such folder")
	}
	if err != nil {
		return nil, fault.Causef("cannot replay %s: %w", dir, err).Remedyf("Name a folder that `bugbot run --record DIR` wrote.")
	}
	return a, nil
}

// New returns the agent that plays a recording.
func New(recording fs.FS) (agent.Agent, error) {
	entries, err := Read(recording)
	if err != nil {
		return nil, err
	}
	return &player{entries: slices.DeleteFunc(entries, func(e Entry) bool { return e.Error != "" }), played: map[string]int{}}, nil
}

func (*player) Info() agent.Info { return agent.Info{Name: "replay", CanEdit: true, Replay: true} }

func (p *player) Run(_ context.Context, s agent.Session) (reply agent.Reply, err error) {
	files := map[string]string{}
	for _, path := range s.Files {
		data, _ := os.ReadFile(filepath.Join(s.Dir, filepath.FromSlash(path))) // a deleted file has no text
		files[path] = digest(data)
	}
	switch s.Role {
	case agent.Match:
		reply.Text, err = p.groups(s.Task)
	case agent.Skeptic, agent.Referee, agent.Vote:
		reply.Text, err = p.verdicts(s.Task, files)
	default:
		reply.Text, err = p.whole(s, files)
	}
	if err != nil {
		return reply, &agent.Error{Kind: agent.Failed, Message: err.Error(), Remedy: "A recording answers only for the code that it was made on. Use a real agent."}
	}
	return reply, nil
}

// turn returns which of n recorded answers a question gets: each in order, and then the last again.
func (p *player) turn(question string, n int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.played[question]++
	return min(p.played[question], n) - 1
}

func (s Subject) is(f agent.Finding) bool {
	return slices.Contains(s.Titles, f.Title) && slices.Contains(s.Files, f.File)
}

// about returns a finding as an entry knows it.
func (e Entry) about(f agent.Finding) (Subject, bool) {
	if i := slices.IndexFunc(e.Findings, func(s Subject) bool { return s.is(f) && s.Title == f.Title }); i >= 0 {
		return e.Findings[i], true
	}
	if i := slices.IndexFunc(e.Findings, func(s Subject) bool { return s.is(f) }); i >= 0 {
		return e.Findings[i], true
	}
	return Subject{}, false
}

func (e Entry) ids() []string {
	ids := make([]string, len(e.Findings))
	for i, s := range e.Findings {
		ids[i] = s.ID
	}
	return ids
}

// whole plays one recorded session as it was, with today's ids in place of its own.
func (p *player) whole(s agent.Session, files map[string]string) (string, error) {
	var fits []int
	for i, e := range p.entries {
		if e.Role == s.Role && e.Angle == s.Angle && e.Part == s.Part && len(e.Findings) == len(s.Findings) &&
			(s.Role.Edits() || maps.Equal(e.Files, files)) &&
			!slices.ContainsFunc(s.Findings, func(f agent.Finding) bool { _, ok := e.about(f); return !ok }) {
			fits = append(fits, i)
		}
	}
	if len(fits) == 0 {
		return "", fmt.Errorf("the recording has no %s session on this code", strings.TrimSpace(s.Angle+" "+string(s.Role)))
	}
	e := p.entries[fits[p.turn(fmt.Sprint(fits), len(fits))]]
	var ids []string
	for _, f := range s.Findings {
		subject, _ := e.about(f)
		ids = append(ids, subject.ID, f.ID)
	}
	return strings.NewReplacer(ids...).Replace(e.Reply()), apply(s.Dir, e.Edits)
}

// verdicts answers for each finding apart, since findings may be grouped otherwise than they were.
// A verdict on the very same file is preferred to one on a file that another fix had yet to reach.
func (p *player) verdicts(task agent.Task, files map[string]string) (string, error) {
	var all []map[string]any
	fixed := false
	for _, f := range task.Findings {
		if !strings.Contains(f.ID, "-") { // the other claims of a finding follow it
			fixed = f.Fix != ""
		}
		var exact, near []answer.Verdict
		for _, e := range p.entries {
			subject, ok := e.about(f)
			if !ok || e.Role != task.Role {
				continue
			}
			verdicts, err := answer.ParseVerdicts(e.Reply(), e.ids())
			if err != nil {
				continue
			}
			if v := verdicts[slices.Index(e.ids(), subject.ID)]; e.Files[f.File] == files[f.File] {
				exact = append(exact, v)
			} else if subject.Changed == f.Changed || near == nil && v.Verdict == "real" {
				near = []answer.Verdict{v}
			}
		}
		if fixed && !p.judgedFix(f) {
			exact = []answer.Verdict{{Verdict: "gone", Certainty: 100, Evidence: "The recorded run took this fix as final."}}
		}
		if len(exact) == 0 {
			exact = near
		}
		if len(exact) == 0 {
			return "", fmt.Errorf("the recording has no %s's verdict on %s:%d", task.Role, f.File, f.Line)
		}
		v := exact[p.turn(fmt.Sprint(task.Role, f.ID, files[f.File]), len(exact))]
		verdict := map[string]any{"id": f.ID, "verdict": v.Verdict, "certainty": v.Certainty, "evidence": v.Evidence, "suggestion": v.Suggestion}
		if v.Severity != "" {
			verdict["severity"] = v.Severity
		}
		if v.HasOdds {
			verdict["odds"] = v.Odds
		}
		all = append(all, verdict)
	}
	data, err := json.Marshal(map[string]any{"verdicts": all, "groups": p.mends(task)})
	return string(data), err
}

// mends returns the groups that recorded referees made of these findings.
func (p *player) mends(task agent.Task) [][]string {
	groups, taken := [][]string{}, map[string]bool{}
	for _, e := range p.entries {
		if e.Role != agent.Referee || task.Role != agent.Referee {
			continue
		}
		recorded, _ := answer.ParseMends(e.Reply(), e.ids())
		for _, members := range recorded {
			var ids []string
			for _, f := range task.Findings {
				if subject, ok := e.about(f); ok && !taken[f.ID] && slices.Contains(members, subject.ID) {
					ids, taken[f.ID] = append(ids, f.ID), true
				}
			}
			if len(ids) > 1 {
				groups = append(groups, ids)
			}
		}
	}
	return groups
}

// judgedFix reports whether the recording has a judge on the fix of a finding. The first release asked none.
func (p *player) judgedFix(f agent.Finding) bool {
	return slices.ContainsFunc(p.entries, func(e Entry) bool {
		return slices.ContainsFunc(e.Findings, func(s Subject) bool { return s.Fixed && s.is(f) })
	})
}

// groups joins the findings that the recording has as one: by a match session, or by their reports. Any others stay apart.
// A session that was to sum them up also gets the last summary that was written of any of them.
func (p *player) groups(task agent.Task) (string, error) {
	findings, reply := task.Findings, map[string]any{}
	groups, taken := [][]string{}, map[string]bool{}
	join := func(subjects []Subject) {
		var ids []string
		for _, f := range findings {
			if !taken[f.ID] && slices.ContainsFunc(subjects, func(s Subject) bool { return s.is(f) }) {
				ids = append(ids, f.ID)
			}
		}
		if len(ids) > 1 {
			groups = append(groups, ids)
			for _, id := range ids {
				taken[id] = true
			}
		}
	}
	for _, e := range p.entries {
		for _, s := range e.Findings {
			join([]Subject{s})
		}
		if e.Role == agent.Match {
			summary := answer.ParseSummary(e.Reply())
			if summary != "" && e.Angle == task.Angle && slices.ContainsFunc(findings, func(f agent.Finding) bool { _, ok := e.about(f); return ok }) {
				reply["summary"] = summary
			}
			recorded, _ := answer.ParseGroups(e.Reply(), e.ids())
			for _, ids := range recorded {
				join(slices.DeleteFunc(slices.Clone(e.Findings), func(s Subject) bool { return !slices.Contains(ids, s.ID) }))
			}
		}
	}
	reply["groups"] = groups
	data, err := json.Marshal(reply)
	return string(data), err
}

// NeedsAnglesFirst reports whether an agent plays a recording in which all the finders saw the code before any fix.
func NeedsAnglesFirst(a agent.Agent) bool {
	p, plays := a.(*player)
	return plays && slices.ContainsFunc(p.entries, func(e Entry) bool { return e.Role == agent.Find && !e.SweepsFirst })
}
