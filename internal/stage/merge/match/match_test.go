package match

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var (
	leak = Report{
		File: "client.go", Line: 40, EndLine: 44, Snippet: "resp, err := get(url)",
		Title:       "Response body is never closed",
		Description: "The early return on a bad status skips closing the body, so the connection leaks.",
	}
	leakReworded = Report{
		File: "client.go", Line: 42, Snippet: "return errStatus",
		Title:       "Connection leak: the response body is not closed",
		Description: "On a bad status fetch returns without closing it.",
	}
	leakVaguely = Report{
		File: "client.go", Line: 41,
		Title:       "Open response bodies use up sockets",
		Description: "A bad status leaves the body open and the connection is lost.",
	}
	noTimeout = Report{
		File: "client.go", Line: 40, EndLine: 44, Snippet: "resp, err := get(url)",
		Title:       "The request has no timeout",
		Description: "A server that stalls blocks the caller for ever.",
	}
)

func at(r Report, file string, line int) Report {
	r.File, r.Line, r.EndLine = file, line, line
	return r
}

func by(session string, r Report) Report {
	r.Session = session
	return r
}

func TestAssign(t *testing.T) {
	otherCode, retitled := leak, leak
	otherCode.Snippet, retitled.Title = "defer cleanup()", "Wrong URL"
	joins, apart, doubts := Result{Finding: "F"}, Result{}, Result{Doubts: []string{"F"}}
	tests := []struct {
		name    string
		reports []Report
		want    []Result
	}{
		{"other words", []Report{leakReworded}, []Result{joins}},
		{"other letter case", []Report{{File: leak.File, Line: 40, Title: strings.ToUpper(leak.Title)}}, []Result{joins}},
		{"another bug on the same lines", []Report{noTimeout}, []Result{apart}},
		{"a weak likeness", []Report{leakVaguely}, []Result{doubts}},
		{"same words, far down the file", []Report{at(otherCode, "client.go", 300)}, []Result{doubts}},
		{"same words and code in a second place", []Report{at(leak, "client.go", 300)}, []Result{apart}},
		{"same words and code in a second file", []Report{at(leak, "upload.go", 40)}, []Result{apart}},
		{"same words in an unrelated file", []Report{at(otherCode, "upload.go", 40)}, []Result{doubts}},
		{"the likelier of two takes it", []Report{leakReworded, leak}, []Result{apart, joins}},
		{"titles with nothing in common", []Report{retitled}, []Result{doubts}},
		{"its own session", []Report{by("first", leak)}, []Result{apart}},
		{"no words", []Report{{File: leak.File, Line: 40}}, []Result{apart}},
		{"a range without end", []Report{{File: leak.File, Line: 1, EndLine: 1 << 30, Title: leak.Title}}, []Result{joins}},
	}
	x := NewIndex()
	x.Add("F", by("first", leak))
	for _, tt := range tests {
		if got := x.Assign(tt.reports); !reflect.DeepEqual(got, tt.want) {
			t.Errorf("%s: got %+v, want %+v", tt.name, got, tt.want)
		}
	}
}

func TestABugWhoseCodeMovedIsKnownElsewhere(t *testing.T) {
	moved, rewritten, reworded, unlike := leak, leak, leakReworded, leakVaguely
	moved.Moved, rewritten.Snippet, reworded.Snippet = true, "r, err := get(u)", leak.Snippet
	unlike.Title, unlike.Snippet = "Sockets run out", leak.Snippet
	joins, doubts := Result{Finding: "F"}, Result{Doubts: []string{"F"}}
	tests := []struct {
		name   string
		known  []Report
		report Report
		want   Result
	}{
		{"same code and words", []Report{moved}, leak, joins},
		{"same code, other words", []Report{moved}, reworded, joins},
		{"same code, a title with nothing in common", []Report{moved}, unlike, doubts},
		{"same code, another bug", []Report{moved}, noTimeout, Result{}},
		{"other code, same words", []Report{moved}, rewritten, joins},
		{"other code and words", []Report{moved}, leakReworded, doubts},
		{"code that also stands in a third place", []Report{moved, at(leak, "third.go", 7)}, leak, doubts},
	}
	for _, tt := range tests {
		x := NewIndex()
		for _, r := range tt.known {
			x.Add("F", r)
		}
		for _, file := range []string{leak.File, "upload.go"} {
			if got := x.Assign([]Report{at(tt.report, file, 300)})[0]; !reflect.DeepEqual(got, tt.want) {
				t.Errorf("%s, in %s: got %+v, want %+v", tt.name, file, got, tt.want)
			}
		}
	}
}

func TestNoChainThroughAReportOfTwoBugs(t *testing.T) {
	both := leak
	both.Title += "; " + noTimeout.Title
	both.Description += " " + noTimeout.Description
	for _, order := range [][]Report{{leak, both, noTimeout}, {both, leak, noTimeout}, {both, noTimeout, leak}} {
		x := NewIndex()
		x.Add("F", order[0])
		x.Add("F", order[1])
		if got := x.Assign(order[2:]); got[0].Finding != "" {
			t.Errorf("%q joined by way of a third report", order[2].Title)
		}
	}
}

func TestARepeatJoinsAFindingThatWasMergedFromUnlikeReports(t *testing.T) {
	x := NewIndex()
	x.Add("F", leak)
	x.Add("F", noTimeout)
	if got := x.Assign([]Report{noTimeout}); got[0].Finding != "F" {
		t.Errorf("got %+v", got)
	}
}

func TestALinterMessageDoesNotKeepReportsOut(t *testing.T) {
	x := NewIndex()
	x.Add("F", Report{File: leak.File, Line: 40, Title: "bodyclose: missing call"})
	x.Add("F", leak)
	if got := x.Assign([]Report{leakReworded}); got[0].Finding != "F" {
		t.Errorf("got %+v", got)
	}
}

func TestLikeBugsOnNeighbouringLinesKeepTheirOwnFindings(t *testing.T) {
	first, second := at(leak, "a.go", 10), at(leak, "a.go", 12)
	second.Snippet = "resp, err = get(mirror)"
	x := NewIndex()
	x.Add("A", first)
	x.Add("B", second)
	want := []Result{{Finding: "B"}, {Finding: "A"}}
	if got := x.Assign([]Report{second, first}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestAReportWithNoRealWordsIsLikeItself(t *testing.T) {
	x, r := NewIndex(), Report{File: "a.go", Line: 1, Title: "x != y"}
	x.Add("F", r)
	if got := x.Assign([]Report{r}); got[0].Finding != "F" {
		t.Errorf("got %+v", got)
	}
}

func TestRemove(t *testing.T) {
	x := NewIndex()
	x.Add("F", leak)
	x.Remove("F")
	x.Remove("never added")
	if got := x.Assign([]Report{leak}); !reflect.DeepEqual(got, []Result{{}}) {
		t.Errorf("got %+v", got)
	}
}

func TestWords(t *testing.T) {
	want := []string{"max", "Retries", "is", "über", "2xx", "泄", "漏", "fd"}
	if got := words("maxRetries is_über (2xx) 泄漏fd"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// generated returns n labelled reports, five to a bug, in sessions of ten. A
// hundred bugs share a file, and common words are far more common than rare ones.
func generated(n int) [][]labelled {
	random := rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.05, 8, 5000)
	phrase := func(words int) string {
		var b strings.Builder
		for range words {
			fmt.Fprintf(&b, "w%d ", zipf.Uint64())
		}
		return b.String()
	}
	sessions := make([][]labelled, n/10)
	for bug := range n / 5 {
		title, description := phrase(7), phrase(30)
		for i := range 5 {
			s := bug/10*5 + i
			sessions[s] = append(sessions[s], labelled{bug: fmt.Sprint(bug), Report: Report{
				Session: fmt.Sprint(s), File: fmt.Sprintf("f%d.go", bug/100), Line: 1 + bug%100*5 + random.IntN(3),
				Title: title + phrase(2), Description: description + phrase(10), Scenario: phrase(10),
			}})
		}
	}
	return shuffled(sessions, 1)
}

// BenchmarkScale fails if ten times the reports cost more than 15 times as much.
func BenchmarkScale(b *testing.B) {
	var cost [2]float64
	for i, n := range []int{1000, 10000} {
		sessions := generated(n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			var piles []*pile
			for b.Loop() {
				piles = group(standard, sessions)
			}
			for _, set := range matchSessions(piles) {
				settle(set)
			}
			findings := len(slices.DeleteFunc(piles, func(p *pile) bool { return p.into != nil }))
			if findings != n/5 {
				b.Errorf("%d findings, want %d", findings, n/5)
			}
			cost[i] = b.Elapsed().Seconds() / float64(b.N)
		})
	}
	if cost[0] > 0 && cost[1] > 15*cost[0] {
		b.Errorf("10,000 reports cost %.1f times as much as 1,000; the goal is 15", cost[1]/cost[0])
	}
}
