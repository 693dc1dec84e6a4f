package match

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/agent/answer"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/service/demo/stockroom"
)

// A labelled report is one whose bug is known.
type labelled struct {
	Report
	bug string
}

func shuffled(sessions [][]labelled, seed uint64) [][]labelled {
	sessions = slices.Clone(sessions)
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(sessions), func(i, j int) { sessions[i], sessions[j] = sessions[j], sessions[i] })
	return sessions
}

// group merges sessions in order, leaving every doubt apart. It returns the bugs
// of each finding's reports, and the number of doubts.
func group(sessions [][]labelled) (groups map[string][]string, doubts int) {
	x := NewIndex()
	groups = map[string][]string{}
	for _, session := range sessions {
		var reports []Report
		for _, r := range session {
			reports = append(reports, r.Report)
		}
		for i, result := range x.Assign(reports) {
			id := result.Finding
			if id == "" {
				id = fmt.Sprint("F", len(groups))
			}
			x.Add(id, reports[i])
			groups[id] = append(groups[id], session[i].bug)
			doubts += len(result.Doubts)
		}
	}
	return groups, doubts
}

// score measures groups pairwise. A bug is hidden if it opens no finding of its own.
func score(groups map[string][]string) (precision, recall float64, hidden int) {
	var right, merged, alike int
	reports, shown := map[string]int{}, map[string]bool{}
	for _, bugs := range groups {
		shown[bugs[0]] = true
		here := map[string]int{}
		for i, bug := range bugs {
			right, merged, alike = right+here[bug], merged+i, alike+reports[bug]
			here[bug]++
			reports[bug]++
		}
	}
	return float64(right) / float64(merged), float64(right) / float64(alike), len(reports) - len(shown)
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// stockroomSessions returns the recorded reviews: at the lines they cite, or
// moved to where their snippets stand.
func stockroomSessions(t *testing.T, moved bool) [][]labelled {
	t.Helper()
	dir := t.TempDir()
	if err := stockroom.Unpack(dir); err != nil {
		t.Fatal(err)
	}
	var labels map[string][]string
	if err := json.Unmarshal(readFile(t, "../../../service/demo/stockroom/testdata/labels.json"), &labels); err != nil {
		t.Fatal(err)
	}
	var sessions [][]labelled
	for _, angle := range stockroom.Angles() {
		text, _ := stockroom.Answer(angle)
		found, err := answer.ParseFindings(text)
		if err != nil {
			t.Fatal(err)
		}
		var session []labelled
		for i, r := range found.Reports {
			place := source.Range{Start: r.Line, End: r.EndLine}
			if moved {
				place, _ = source.Locate(source.Lines(readFile(t, dir+"/"+r.File)), r.Snippet, place)
			}
			session = append(session, labelled{bug: labels[angle][i], Report: Report{
				Session: angle, File: r.File, Line: place.Start, EndLine: place.End,
				Title: r.Title, Description: r.Description, Scenario: r.Scenario, Snippet: r.Snippet,
			}})
		}
		sessions = append(sessions, session)
	}
	return sessions
}

func TestStockroomGivesItsFifteenBugsInAnyOrder(t *testing.T) {
	const orders = 50
	for _, moved := range []bool{false, true} {
		sessions, allDoubts := stockroomSessions(t, moved), 0
		for seed := range uint64(orders) {
			groups, doubts := group(shuffled(sessions, seed))
			if precision, recall, _ := score(groups); len(groups) != 15 || precision != 1 || recall != 1 {
				t.Fatalf("moved %v, seed %d: %v", moved, seed, groups)
			}
			allDoubts += doubts
		}
		if allDoubts > orders/5 {
			t.Errorf("moved %v: %d doubts in %d runs, want at most one in five runs", moved, allDoubts, orders)
		}
	}
}

// With one report a session, only the wording can tell neighbouring bugs apart.
func TestNoTwoStockroomBugsAreTakenForOne(t *testing.T) {
	reports := slices.Concat(stockroomSessions(t, true)...)
	for _, a := range reports {
		x := NewIndex()
		x.Add(a.bug, by("", a.Report))
		for _, b := range reports {
			if a.File != b.File && a.bug != b.bug {
				continue
			}
			if got := x.Assign([]Report{b.Report})[0]; (got.Finding != "") != (a.bug == b.bug) {
				t.Errorf("%s %q and %s %q: got %+v", a.bug, a.Title, b.bug, b.Title, got)
			}
		}
	}
}

func TestTakesOver(t *testing.T) {
	const vet = "stats passes lock by value: example.com/stockroom/internal/api.cache contains sync.Mutex"
	const code = "func (c cache) stats() map[string]int {"
	for _, message := range []string{vet, "copylocks: " + vet} {
		lint := Report{File: "internal/api/cache.go", Line: 48, Title: message}
		for _, r := range slices.Concat(stockroomSessions(t, true)...) {
			if got := TakesOver(lint, r.Report); got != (r.bug == "B11") {
				t.Errorf("%s %q: got %v", r.bug, r.Title, got)
			}
			if r.bug == "B11" && TakesOver(lint, at(r.Report, r.File, 30)) {
				t.Errorf("%q takes over from another line", r.Title)
			}
		}
		for _, title := range []string{
			"stats counts expired entries",
			"stats takes the cache's lock but returns a value that counts expired entries",
		} {
			if TakesOver(lint, Report{File: lint.File, Line: 48, EndLine: 52, Title: title, Snippet: code}) {
				t.Errorf("%q takes over", title)
			}
		}
	}
	unchecked := Report{File: "a.go", Line: 9, Title: "Error return value of `f.Close` is not checked", Snippet: "f.Close()"}
	for title, want := range map[string]bool{
		"The error from Close is dropped, so Save returns nil for a lost write": true,
		"Close runs before the buffer is flushed":                               false,
	} {
		if got := TakesOver(unchecked, Report{File: "a.go", Line: 9, Title: title}); got != want {
			t.Errorf("%q: got %v", title, got)
		}
	}
}

// TestLabelledReports measures matching on the file that BUGBOT_REPORTS names.
func TestLabelledReports(t *testing.T) {
	path := os.Getenv("BUGBOT_REPORTS")
	if path == "" {
		t.Skip("set BUGBOT_REPORTS to a file of labelled reports; see docs/matching.md")
	}
	var sessions [][]labelled
	for line := range strings.Lines(string(readFile(t, path))) {
		var row struct {
			Report
			Review, Bug string
			End         int `json:"end_line"`
		}
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatal(err)
		}
		row.Session, row.EndLine = row.Review, row.End
		i := slices.IndexFunc(sessions, func(s []labelled) bool { return s[0].Session == row.Review })
		if i < 0 {
			i, sessions = len(sessions), append(sessions, nil)
		}
		sessions[i] = append(sessions[i], labelled{row.Report, row.Bug})
	}
	for seed := range uint64(200) {
		groups, doubts := group(shuffled(sessions, seed))
		precision, recall, hidden := score(groups)
		t.Logf("seed %d: precision %.3f recall %.3f hidden %d findings %d doubts %d", seed, precision, recall, hidden, len(groups), doubts)
		if precision < 0.97 || recall < 0.90 || hidden > 1 {
			t.Errorf("seed %d misses the goal: precision 0.97, recall 0.90, at most 1 hidden", seed)
		}
	}
}
