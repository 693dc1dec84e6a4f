package match

import (
	"encoding/json"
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
func stockroomSessions(t *testing.T, located bool) [][]labelled {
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
			if located {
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
	for _, located := range []bool{false, true} {
		var all tally
		all.measure(standard, stockroomSessions(t, located), 50, everyReport)
		t.Logf("located %v: %v", located, all)
		if all.alone.precision() != 1 || all.asked.precision() != 1 || all.asked.recall() != 1 {
			t.Errorf("located %v: %v", located, all)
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
			got := x.Assign([]Report{b.Report})[0]
			wrong := a.bug != b.bug && got.Finding != ""
			missed := a.bug == b.bug && got.Finding == "" && got.Doubts == nil
			if wrong || missed {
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

// labelledSessions reads the file that BUGBOT_REPORTS names.
func labelledSessions(t *testing.T) [][]labelled {
	t.Helper()
	path := os.Getenv("BUGBOT_REPORTS")
	if path == "" {
		t.Skip("set BUGBOT_REPORTS to a file of labelled reports; see docs/measurements.md")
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
	return sessions
}

func checkGoal(t *testing.T, all tally) {
	t.Helper()
	t.Log(all)
	if all.alone.precision() < 0.98 || all.asked.recall() < 0.90 {
		t.Error("the goal is precision 0.98 alone, and recall 0.90 after a perfect match role")
	}
}

func TestLabelledReports(t *testing.T) {
	sessions := labelledSessions(t)
	t.Logf("recall can reach %.3f", bestRecall(sessions))
	var all tally
	all.measure(standard, sessions, 20, everyReport)
	checkGoal(t, all)
}

// Each part in turn is scored with thresholds that were chosen on the other parts.
func TestLabelledReportsHeldOut(t *testing.T) {
	sessions := labelledSessions(t)
	reports := slices.Concat(sessions...)
	t.Logf("all reports give %+v", choose(reports))
	for _, split := range []struct {
		name  string
		parts int // at most
		key   func(labelled) string
	}{
		{"file", 5, func(r labelled) string { return r.File }},
		{"bug", 5, func(r labelled) string { return r.bug }},
		{"review", 10, func(r labelled) string { return r.Session }},
	} {
		t.Run(split.name, func(t *testing.T) {
			partOf := map[string]int{}
			for _, r := range reports {
				if _, ok := partOf[split.key(r)]; !ok {
					partOf[split.key(r)] = len(partOf) % split.parts
				}
			}
			var all tally
			for part := range min(split.parts, len(partOf)) {
				held := func(r labelled) bool { return partOf[split.key(r)] == part }
				chosen := choose(slices.DeleteFunc(slices.Clone(reports), held))
				var one tally
				one.measure(chosen, sessions, 5, held)
				t.Logf("part %d, %+v: %v", part, chosen, one)
				all.add(one)
			}
			checkGoal(t, all)
		})
	}
}
