package match

import (
	"math"
	"slices"
	"strings"
)

// How alike two wordings must be, as a cosine, to be one bug.
const (
	needNearby   = 0.5 // on the same lines, or within reach of them
	needLinked   = 0.6 // in two files, when one is named in the report on the other
	needSameFile = 0.7 // elsewhere in the file, where names are shared anyway

	restated = 0.85 // so alike that one report only repeats the other
	slack    = 0.1  // how far one of a finding's reports may fall short
	doubtful = 0.2  // how far short a pair may fall and still be worth asking about

	reach = 3 // lines
)

// A profile is a report made ready for comparing.
type profile struct {
	session, file string
	start, end    int
	code          string   // the snippet without white space
	fileNames     []string // those its text mentions
	titleTerms    []term
	title, all    vector
	bare          bool // it has only a title
}

func newProfile(r Report) *profile {
	title, description, scenario := terms(r.Title), terms(r.Description), terms(r.Scenario)
	return &profile{
		session:    r.Session,
		file:       r.File,
		start:      r.Line,
		end:        max(r.Line, r.EndLine),
		code:       strings.Join(strings.Fields(r.Snippet), ""),
		fileNames:  fileNames(r.Title + " " + r.Description + " " + r.Scenario),
		titleTerms: title,
		title:      newVector(title),
		all:        newVector(title, description, scenario),
		bare:       len(description)+len(scenario) == 0,
	}
}

func (p *profile) likeness(q *profile) float64 {
	if p.bare || q.bare {
		return p.title.cosine(q.title)
	}
	return p.all.cosine(q.all)
}

// gap is the distance in lines between two reports on one file: 0 if they overlap.
func (p *profile) gap(q *profile) int { return max(0, p.start-q.end, q.start-p.end) }

// names reports whether p's text mentions another file, by a name that cannot mean its own.
func (p *profile) names(file string) bool {
	for _, name := range p.fileNames {
		if standsFor(name, file) && !standsFor(name, p.file) {
			return true
		}
	}
	return false
}

// standsFor reports whether name is file, or its end from some folder on.
func standsFor(name, file string) bool {
	folder, ok := strings.CutSuffix(file, name)
	return ok && (folder == "" || strings.HasSuffix(folder, "/"))
}

// fileNames returns the words of text that have a dot in them, as "pkg/a.go" has.
func fileNames(text string) []string {
	var names []string
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !inWord(r) && !strings.ContainsRune("./_-", r) }) {
		if name := strings.TrimRight(word, "."); strings.Contains(name, ".") {
			names = append(names, name)
		}
	}
	return names
}

// A fit says how well a report suits a finding.
type fit struct {
	same   bool
	doubt  bool
	margin float64 // likeness beyond what is needed; ranks the findings
	gap    int     // ranks the findings that tie
}

// compare compares p with each report of f, and not just the most similar, so that a
// report which resembles two bugs cannot join them together.
func compare(p *profile, f *finding) fit {
	var (
		sum, count            float64
		best, worst           = math.Inf(-1), math.Inf(1)
		gap                   = math.MaxInt
		linked, twin, repeats bool
		titled                bool // some title shares a word with p's
	)
	hasText := slices.ContainsFunc(f.reports, func(q *profile) bool { return !q.bare })
	for _, q := range f.reports {
		likeness, need := p.likeness(q), needLinked
		if p.file == q.file {
			need = needSameFile
			if p.gap(q) <= reach {
				need = needNearby
			}
			gap = min(gap, p.gap(q))
			repeats = repeats || p.gap(q) == 0 && likeness >= restated
		}
		linked = linked || p.file == q.file || p.names(q.file) || q.names(p.file)
		titled = titled || p.title.dot(q.title) > 0
		twin = twin || p.code != "" && p.code == q.code
		best = max(best, likeness-need)
		// A title alone says too little to speak against a fuller report.
		if !q.bare || !hasText {
			sum, count, worst = sum+likeness-need, count+1, min(worst, likeness-need)
		}
	}
	if repeats && titled {
		return fit{same: true, doubt: true, margin: best}
	}
	// The same code in a second place is a second bug: fixing one leaves the other.
	twin = twin && gap > 0
	margin := sum / count
	return fit{
		same:   linked && titled && !twin && margin >= 0 && worst >= -slack,
		doubt:  !twin && (best >= 0 || linked && margin >= -doubtful),
		margin: margin,
		gap:    gap,
	}
}
