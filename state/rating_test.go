package state

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPriorityTable(t *testing.T) {
	for severity, row := range map[Severity][3]Priority{S3: {Critical, High, Medium}, S2: {High, Medium, Low}, S1: {Medium, Low, Info}} {
		for i, confidence := range []Confidence{C3, C2, C1} {
			if got := PriorityOf(severity, confidence); got != row[i] || got.Blocks() != (got.Rank() >= High.Rank()) {
				t.Errorf("%s %s is %s (blocks: %v), want %s", severity, confidence, got, got.Blocks(), row[i])
			}
		}
	}
}

func TestConsensus(t *testing.T) {
	hit := func(angle string, c Confidence) Sighting { return Sighting{Angle: angle, Confidence: c, Hit: true} }
	for name, c := range map[string]struct {
		sightings []Sighting
		want      Confidence
		hits      int
	}{
		"none":                 {nil, C1, 0},
		"one claims C3":        {[]Sighting{hit("a", C3)}, C2, 1},
		"one possible":         {[]Sighting{hit("a", C1)}, C1, 1},
		"two possible":         {[]Sighting{hit("a", C1), hit("b", C1)}, C2, 2},
		"three possible":       {[]Sighting{hit("a", C1), hit("b", C1), hit("c", C1)}, C3, 3},
		"two probable":         {[]Sighting{hit("a", C2), hit("b", C2)}, C3, 2},
		"the same angle again": {[]Sighting{hit("a", C1), hit("a", C2)}, C1, 1},
		"a miss adds nothing":  {[]Sighting{hit("a", C2), {Angle: "b", Confidence: C1}}, C2, 1},
		"only misses":          {[]Sighting{{Angle: "a", Confidence: C3}, {Angle: "b", Confidence: C3}}, C2, 0},
	} {
		if got, hits := Consensus(c.sightings); got != c.want || hits != c.hits {
			t.Errorf("%s: %s with %d hits, want %s with %d", name, got, hits, c.want, c.hits)
		}
	}
}

func TestConsensusProperties(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var sightings []Sighting
		for _, angle := range r.Perm(6)[:1+r.IntN(5)] {
			sightings = append(sightings, Sighting{Angle: string(rune('a' + angle)), Confidence: confidences[r.IntN(3)], Hit: r.IntN(3) > 0})
		}
		sightings[0].Hit = true
		want, hits := Consensus(sightings)
		if want == C3 && hits < 2 {
			t.Fatalf("one angle confirmed %v", sightings)
		}
		if got, n := Consensus(append(slices.Clone(sightings), Sighting{Angle: sightings[0].Angle, Confidence: C3, Hit: true})); got != want || n != hits {
			t.Fatalf("an angle counted twice in %v", sightings)
		}
		if got, n := Consensus(append(slices.Clone(sightings), Sighting{Angle: "new", Confidence: C1, Hit: true})); n != hits+1 || got <= want && got != C3 {
			t.Fatalf("a further angle added no level to %v", sightings)
		}
		r.Shuffle(len(sightings), func(i, j int) { sightings[i], sightings[j] = sightings[j], sightings[i] })
		if got, n := Consensus(sightings); got != want || n != hits {
			t.Fatalf("order matters in %v", sightings)
		}
	}
}

func TestEachGateIsNeededForAllClean(t *testing.T) {
	for i, c := range []struct {
		spoil func(*Gates)
		want  Verdict
	}{
		{func(*Gates) {}, AllClean},
		{func(g *Gates) { *g = Gates{} }, Incomplete},
		{func(g *Gates) { g.Files = 0 }, Incomplete},
		{func(g *Gates) { g.Findings.Pass = false }, Incomplete},
		{func(g *Gates) { g.Triggers.Pass = false }, Incomplete},
		{func(g *Gates) { g.Angles.Pass = false }, Incomplete},
		{func(g *Gates) { g.Tests.Pass = false }, Incomplete},
		{func(g *Gates) { g.Unfinished = "a cap" }, Incomplete},
		{func(g *Gates) { g.Unfinished, g.Findings.Blockers = "a cap", []string{"b1"} }, NotClean},
		{func(g *Gates) { g.Findings.ForPerson = []string{"b1"} }, NotClean},
		{func(g *Gates) { g.Tests.Status = TestsFailed }, NotClean},
	} {
		g := Gates{Files: 1}
		g.Findings.Pass, g.Triggers.Pass, g.Angles.Pass, g.Tests.Pass = true, true, true, true
		if c.spoil(&g); g.Verdict() != c.want {
			t.Errorf("case %d: %s, want %s", i, g.Verdict(), c.want)
		}
	}
}
