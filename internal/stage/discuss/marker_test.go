package discuss

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/state"
)

func TestAMarkerFitsAndCountsWhatItLeavesOut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noise := func(words int) (s string) {
		for range words {
			s += fmt.Sprintf("%04x ", random.IntN(1<<16))
		}
		return s
	}
	for _, n := range []int{1, 100, 300} {
		m := marker{Kind: summaryKind}
		for i := range n {
			m.Findings = append(m.Findings, record{
				ID: fmt.Sprint("b", i), File: "a.go", Severity: state.S2, Title: noise(14) + "-->", Description: noise(160), Snippet: noise(20),
				Version: noise(4), Print: noise(4), Code: []state.Mark{{Print: noise(4)}}, Shown: pin{Owner: noise(4)},
			})
		}
		lost := m.fit()
		line := m.line()
		read, ok := readMarker(line + "\n\ntext")
		if !ok || len(line) > maxMarker || strings.Count(line, "-->") != 1 || len(read.Findings)+lost != n || lost > 0 != (n > 100) {
			t.Errorf("of %d findings, %d were read and %d left out, in %d bytes", n, len(read.Findings), lost, len(line))
		}
		if _, ok := readMarker("> " + line); ok {
			t.Error("a quoted marker was read")
		}
	}
}
