package track

import (
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/state"
)

const (
	// similarEnough is the share of its tokens that rewritten code must have in common with a finding's snippet.
	similarEnough = 0.6
	// comparedLines bounds the lines around which a snippet is compared: those that share its rarest tokens.
	// Code that is missed is still reviewed, and an open finding still waits for its judge.
	comparedLines = 256
)

// A tokenIndex is the tokens of some stretches of a file.
type tokenIndex struct {
	ofLine map[int][]string
	lines  map[string][]int // by token, in order
}

func newTokenIndex(lines []string, ranges []source.Range) *tokenIndex {
	x := &tokenIndex{ofLine: map[int][]string{}, lines: map[string][]int{}}
	for _, r := range ranges {
		for n := r.Start; n <= r.End; n++ {
			x.ofLine[n] = tokens(lines[n-1 : n])
			for _, t := range slices.Compact(slices.Clone(x.ofLine[n])) {
				x.lines[t] = append(x.lines[t], n)
			}
		}
	}
	return x
}

func (x *tokenIndex) in(r source.Range) (all []string) {
	if r.Len() == 1 {
		return x.ofLine[r.Start]
	}
	for n := r.Start; n <= r.End; n++ {
		all = append(all, x.ofLine[n]...)
	}
	slices.Sort(all)
	return all
}

// A spot is where a run of lines starts, in one of a list of writings.
type spot struct{ home, line int }

func (s spot) before(o spot) bool { return s.home < o.home || s.home == o.home && s.line < o.line }

// A comparison looks for the lines that are most like a finding's snippet.
type comparison struct {
	finding *state.Finding
	homes   []*writing
	wanted  []string
	tried   map[spot]bool

	best  Place
	at    spot
	score float64
}

// mostSimilar returns the lines that are most like f's snippet, or the first of several. For a closed finding they must have its shape.
func mostSimilar(f *state.Finding, homes []*writing) (Place, bool) {
	c := &comparison{finding: f, homes: homes, wanted: tokens(strings.Split(f.Snippet, "\n")), tried: map[spot]bool{}, score: similarEnough}
	budget, rarest := comparedLines, rarestFirst(c.wanted, homes)
	for i, t := range rarest {
		left := len(rarest) - i // the most tokens that lines not yet tried can share
		if budget == 0 || 2*float64(left)/float64(len(rarest)+left) < c.score {
			break
		}
		if i > 0 && t == rarest[i-1] {
			continue
		}
		for home := 0; home < len(homes) && budget > 0; home++ {
			lines := homes[home].tokens().lines[t]
			for _, line := range lines[:min(len(lines), budget)] {
				c.tryAround(home, line)
				budget--
			}
		}
	}
	return c.best, c.best.File != ""
}

func rarestFirst(wanted []string, homes []*writing) []string {
	counts := map[string]int{}
	for _, t := range slices.Compact(slices.Clone(wanted)) {
		count := 0
		for i := 0; i < len(homes) && count <= comparedLines; i++ {
			count += len(homes[i].tokens().lines[t])
		}
		counts[t] = count
	}
	return slices.SortedStableFunc(slices.Values(wanted), func(a, b string) int { return counts[a] - counts[b] })
}

// tryAround compares each run of lines that holds a line.
func (c *comparison) tryAround(home, line int) {
	f, w, size := c.finding, c.homes[home], Lines(c.finding).Len()
	stretch := w.ranges[sort.Search(len(w.ranges), func(i int) bool { return w.ranges[i].End >= line })]
	for start := max(stretch.Start, line-size+1); start <= line; start++ {
		at, r := spot{home, start}, source.Range{Start: start, End: min(start+size-1, stretch.End)}
		if c.tried[at] {
			continue
		}
		c.tried[at] = true
		likeness := shared(c.wanted, w.tokens().in(r))
		better := likeness > c.score || likeness == c.score && at.before(c.at)
		if better && (f.Status == state.Open || hasShape(f, slice(w.lines, source.Range{Start: start - size, End: r.End + size}))) {
			c.best, c.at, c.score = Place{w.file, r}, at, likeness
		}
	}
}

var token = regexp.MustCompile(`[\pL\pN]+|\S`)

func tokens(lines []string) (all []string) {
	for _, line := range lines {
		all = append(all, token.FindAllString(uncommented(line), -1)...)
	}
	slices.Sort(all)
	return all
}

// shared returns how much of two sorted lists is in both, from 0 to 1.
func shared(a, b []string) float64 {
	both := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		order := strings.Compare(a[i], b[j])
		if order == 0 {
			both++
		}
		if order <= 0 {
			i++
		}
		if order >= 0 {
			j++
		}
	}
	return 2 * float64(both) / float64(max(1, len(a)+len(b)))
}
