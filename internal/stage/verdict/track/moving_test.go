package track_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
	"github.com/bugbot/bugbot/state"
)

// TestVerdictHoldsWhileCodeMoves plays random histories against an oracle.
// BUGBOT_SOAK=N plays N of them, and BUGBOT_SEED=N starts at seed N, alone unless BUGBOT_SOAK is set too.
func TestVerdictHoldsWhileCodeMoves(t *testing.T) {
	first, count := 0, 6
	if n, err := strconv.Atoi(os.Getenv("BUGBOT_SEED")); err == nil {
		first, count = n, 1
	}
	if n, err := strconv.Atoi(os.Getenv("BUGBOT_SOAK")); err == nil {
		count = n
	}
	root, err := os.MkdirTemp("/dev/shm", "bugbot-test-") // every save is synced, which is slow on a disk
	if err != nil {
		root = t.TempDir()
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	testenv.OwnFolders(root, t.Setenv)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)

	played := make([]*history, count)
	var group sync.WaitGroup
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	for i := range played {
		slots <- struct{}{}
		group.Go(func() {
			played[i] = playHistory(t.Context(), root, first+i)
			<-slots
		})
	}
	group.Wait()

	failed, judged, seeds := 0, 0, map[string][]int{}
	for i, h := range played {
		judged += h.judged
		failed += min(1, len(h.faults))
		for kind, story := range h.faults {
			if seeds[kind] = append(seeds[kind], first+i); len(seeds[kind]) <= 2 {
				t.Errorf("BUGBOT_SEED=%d: %s\n%s", first+i, kind, story)
			}
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(seeds)) {
		t.Logf("%d seeds: %s, such as %v", len(seeds[kind]), kind, seeds[kind][:min(12, len(seeds[kind]))])
	}
	t.Logf("%d of %d histories failed; a history took %.2f judge sessions on average", failed, count, float64(judged)/float64(count))
}

// A history is a repository that changes step by step, with the truth about it.
type history struct {
	*oracle
	*rand.Rand
	ctx    context.Context
	dir    string
	hasGit bool

	past, completed []tree // every tree so far, and those on which a run has completed
	base, parked    tree   // where the branches parted, and the other branch
	branch          int

	dismissed map[bugID]string // the wording that was dismissed, or "" once that has changed
	resolved  map[bugID]bool   // by a person in this very tree, where a guard elsewhere is all that stops it
	steps     int              // since the last run
	moves     int              // those of them that only moved or reformatted code

	judged int
	faults map[string]string // the story up to the first fault of each kind
}

func playHistory(ctx context.Context, root string, seed int) *history {
	h := &history{
		oracle: &oracle{reported: map[bugID]bool{}, wasAlive: map[bugID]bool{}},
		Rand:   rand.New(rand.NewPCG(uint64(seed), 0)),
		ctx:    ctx, dir: filepath.Join(root, fmt.Sprint("seed", seed)), hasGit: seed%8 == 3,
		dismissed: map[bugID]string{}, resolved: map[bugID]bool{}, faults: map[string]string{},
	}
	defer func() { _ = os.RemoveAll(h.dir) }()
	h.citesGuards = h.IntN(2) == 0
	h.become(firstTree(h.Rand), fmt.Sprintf("start (git: %t, judges cite guards: %t)", h.hasGit, h.citesGuards))
	h.base, h.parked = h.tree, h.tree
	h.git("init", "-q", "-b", "branch0")
	h.commit()
	h.git("branch", "branch1")
	h.run()
	const length = 12
	for i := 1; i <= length; i++ {
		// Each step has dice of its own, so that a seed tells much the same story under other rules.
		h.Rand = rand.New(rand.NewPCG(uint64(seed), uint64(i)))
		runs, repeats := h.IntN(2) == 0, h.IntN(6) == 0
		for made := false; !made; {
			made = h.step()
		}
		h.steps++
		// A check saves nothing, so it can only be at fault while there is a bug to miss.
		if len(h.blockers()) > 0 {
			h.command("check", bugbot.Check)
		}
		if runs || i == length {
			if h.run(); repeats {
				h.run()
			}
		}
	}
	return h
}

// step reports whether the step that it drew was possible.
func (h *history) step() bool {
	edits := []func(tree) string{
		h.rearrange, h.rearrange, h.rearrange, h.rearrange, h.rearrange, h.touch, h.touch, h.touch,
		h.fix, h.fix, h.fix, h.fix, h.fix, h.fix, h.unguard, h.unguard, h.unguard, h.plant, h.plant, h.erase, h.revert, h.revert, h.revert,
	}
	others := []func() bool{h.switchBranch, h.switchBranch, h.rebase, h.dismiss, h.resolve, h.resolve, h.resolve}
	n := h.IntN(len(edits) + len(others))
	if n >= len(edits) {
		return others[n-len(edits)]()
	}
	t := h.tree.clone()
	did := edits[n](t)
	if did == "" || t.equal(h.tree) {
		return false
	}
	if n < 5 {
		h.moves++
	}
	h.become(t, did)
	return true
}

// become makes t the working tree.
func (h *history) become(t tree, did string) {
	for file := range h.tree {
		if t[file] == nil {
			h.ok(os.RemoveAll(filepath.Join(h.dir, file)))
		}
	}
	for file := range t {
		if path := filepath.Join(h.dir, file); !slices.Equal(t[file], h.tree[file]) {
			h.ok(os.MkdirAll(filepath.Dir(path), 0o755))
			h.ok(os.WriteFile(path, []byte(strings.Join(t.lines(file), "\n")), 0o644))
		}
	}
	h.tree = t
	h.tell("tree %d: %s\n        %v", len(h.past), did, t)
	h.past = append(h.past, t)
	for b := range h.reported {
		h.wasAlive[b] = h.wasAlive[b] || t.alive(b)
		h.resolved[b] = false
		if wording, ok := h.dismissed[b]; ok && wording != h.wording(b) {
			h.dismissed[b] = ""
		}
	}
}

// wording is what a dismissal is promised to last for: the bug's own lines, in a function with the same first line.
func (h *history) wording(b bugID) string {
	r, _ := h.tree.routine(int(b / 2))
	if r == nil {
		return ""
	}
	return r.header() + strings.Join(r.own(int(b%2)), "\n")
}

func (h *history) git(args ...string) {
	if !h.hasGit {
		return
	}
	out, err := exec.CommandContext(h.ctx, "git", append([]string{"-C", h.dir, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "maintenance.auto=false"}, args...)...).CombinedOutput()
	if err != nil {
		h.fault("an error", fmt.Sprintf("git %v: %v\n%s", args, err, out), nil)
	}
}

func (h *history) commit() {
	h.git("add", "-A", "--", ".", ":!"+state.FileName)
	h.git("commit", "-q", "--allow-empty", "-m", "step")
}

func (h *history) switchBranch() bool {
	left := h.tree
	h.branch = 1 - h.branch
	h.commit()
	h.git("switch", "-q", fmt.Sprint("branch", h.branch))
	h.become(h.parked, "switch branches")
	h.parked = left
	return true
}

func (h *history) rebase() bool {
	if h.parked.equal(h.base) {
		return false
	}
	h.git("reset", "-q", "--soft", fmt.Sprint("branch", 1-h.branch))
	h.become(rebased(h.base, h.tree, h.parked), "rebase on the other branch")
	h.commit()
	h.base = h.parked
	return true
}

func (h *history) dismiss() bool {
	b, ok := h.decide("dismisses", bugbot.Dismiss, h.tree.alive)
	if ok {
		h.dismissed[b] = h.wording(b)
	}
	return ok
}

func (h *history) resolve() bool {
	b, ok := h.decide("resolves", bugbot.Resolve, func(b bugID) bool { return !h.tree.alive(b) })
	if ok {
		h.resolved[b] = h.tree.heldElsewhere(b)
	}
	return ok
}

// decide has a person close an open finding whose bug fits.
func (h *history) decide(verb string, command func(context.Context, bugbot.Options, string, string) (*state.Finding, error), fits func(bugID) bool) (bugID, bool) {
	if len(bugsWhere(func(b bugID) bool { return h.reported[b] && fits(b) })) == 0 {
		return 0, false
	}
	r, err := bugbot.Check(h.ctx, h.options())
	if !h.ok(err) {
		return 0, false
	}
	for _, f := range r.Findings {
		if b, known := bugTitled(f.Title); known && f.Live() && fits(b) {
			h.tell("a person %s bug%d at %s", verb, b, f.Key())
			_, err := command(h.ctx, h.options(), f.ID, "I looked")
			return b, h.ok(err)
		}
	}
	return 0, false
}

func (h *history) options() bugbot.Options {
	return bugbot.Options{Dir: h.dir, Scope: bugbot.Scope{All: true}, Agents: []agent.Agent{h.oracle}, Test: []string{"none"}, NoPrepass: true, NoFix: true, Jobs: 1}
}

// blockers returns the bugs that were reported, are alive, and were never dismissed.
func (h *history) blockers() []bugID {
	return bugsWhere(func(b bugID) bool {
		_, dismissed := h.dismissed[b]
		return h.reported[b] && h.tree.alive(b) && !dismissed
	})
}

// command holds the property that matters most. It returns nil after an error.
func (h *history) command(name string, command func(context.Context, bugbot.Options) (*bugbot.Result, error)) *bugbot.Result {
	h.sessions = map[agent.Role]int{}
	r, err := command(h.ctx, h.options())
	if !h.ok(err) {
		return nil
	}
	h.tell("  %s: %s, with sessions %v", name, r.Verdict, h.sessions)
	if bugs := h.blockers(); r.Passed && len(bugs) > 0 {
		h.fault("a false pass of "+name, fmt.Sprintf("bugs %v are alive", bugs), r)
	}
	return r
}

func (h *history) run() {
	reports := len(h.reported)
	r := h.command("run", bugbot.Run)
	if r == nil {
		return
	}
	judges := h.sessions[agent.Skeptic] + h.sessions[agent.Referee]
	h.judged += judges
	switch pairs := (len(r.State.Findings) + 7) / 8; {
	case len(h.completed) == 0:
	case h.steps == 0 && len(h.sessions) > 0:
		h.fault("no change cost sessions", "", r)
	case h.sessions[agent.Find] > 0 && slices.ContainsFunc(h.completed, h.tree.equal) && !h.nameReused():
		h.fault("going back cost find sessions", "", r)
	case h.steps == h.moves && len(h.reported) == reports && judges > 2*pairs:
		h.fault("a move or reformat cost too many judges", "", r)
	}
	h.steps, h.moves = 0, 0

	if r.Verdict == state.Incomplete {
		h.fault("a sound run was incomplete", "", r)
		return
	}
	h.completed = append(h.completed, h.tree)
	if !r.Passed && len(h.blockers()) == 0 && !h.waitsForPerson(r) {
		h.fault("clean code did not pass", "", r)
	}
}

// waitsForPerson reports whether all that stands in the way needs a person's word:
// a bug that was fixed outside its function, or a dismissed one whose wording has changed.
func (h *history) waitsForPerson(r *bugbot.Result) bool {
	ids := slices.Concat(r.Gates.Findings.Blockers, r.Gates.Findings.ForPerson, r.Gates.Findings.ForJudge)
	for _, id := range ids {
		b, known := bugTitled(r.State.Lookup(id).Title)
		fixedElsewhere := h.wasAlive[b] && h.tree.heldElsewhere(b) && !h.resolved[b]
		if lapsed := h.tree.alive(b) && h.dismissed[b] == ""; !known || !fixedElsewhere && !lapsed {
			return false
		}
	}
	return len(ids) > 0
}

func (h *history) ok(err error) bool {
	if err != nil {
		h.fault("an error", err.Error(), nil)
	}
	return err == nil
}

func (h *history) fault(kind, detail string, r *bugbot.Result) {
	if h.faults[kind] != "" {
		return
	}
	story := append(slices.Clone(h.story), "FAULT: "+kind+". "+detail)
	if r != nil {
		for _, f := range r.State.Sorted() {
			b, _ := bugTitled(f.Title)
			story = append(story, fmt.Sprintf("  bug%d is %s at %s (absent: %t, waits for: %q)", b, f.Status, f.Key(), f.Absent, f.Waits))
			for _, d := range f.Decisions {
				if d.Binding() {
					story = append(story, fmt.Sprintf("      %s: %s (overruled: %t, exact: %t, lapsed: %t), on %v", d.By, d.Call, d.Overruled, d.Exact, d.Lapsed, d.RestsOn))
				}
			}
		}
		story = append(story, "  "+strings.TrimSpace(r.Gates.Findings.Detail+". "+r.Gates.Angles.Detail+". "+r.Gates.Unfinished))
	}
	h.faults[kind] = strings.Join(story, "\n")
}

// nameReused reports whether one of two files that now stand side by side may once have been renamed to the other.
// The reviews went along, so the file that was left without them is swept again.
func (h *history) nameReused() bool {
	names := func(t tree) []string { return slices.Collect(maps.Keys(t)) }
	for i, before := range h.past {
		for _, after := range h.past[i+1:] {
			for _, from := range names(before) {
				for _, to := range names(after) {
					together := func(t tree) bool { return t[from] != nil && t[to] != nil }
					if after[from] == nil && before[from][0].name == after[to][0].name && slices.ContainsFunc(h.past, together) {
						return true
					}
				}
			}
		}
	}
	return false
}
