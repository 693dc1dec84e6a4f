package match

import (
	"cmp"
	"slices"
)

const (
	blockLines = 16 // lines that share one key of the index
	maxBlocks  = 64 // keys for one report, however long its range
	maxDistant = 12 // findings looked at for their title alone
	maxReports = 16 // reports of one finding that are compared with
)

// An Index holds the known findings. Assign may be called from several goroutines
// at once, but not while Add or Remove runs.
type Index struct {
	findings   map[string]*finding
	postings   map[key][]*finding
	thresholds thresholds
}

type finding struct {
	id       string
	reports  []*profile
	sessions map[string]bool
	keys     map[key]bool
}

// A key leads to findings: by a block of lines in a file, by a term of a title,
// or by code that has left its place.
type key struct {
	file  string
	block int
	term  term
	code  string
}

// NewIndex returns an empty index.
func NewIndex() *Index {
	return &Index{findings: map[string]*finding{}, postings: map[key][]*finding{}, thresholds: standard}
}

// Add records r as one of the reports of a finding, which need not exist yet.
func (x *Index) Add(id string, r Report) {
	f := x.findings[id]
	if f == nil {
		f = &finding{id: id, sessions: map[string]bool{}, keys: map[key]bool{}}
		x.findings[id] = f
	}
	if r.Session != "" {
		f.sessions[r.Session] = true
	}
	if len(f.reports) == maxReports {
		return
	}
	p := newProfile(r)
	f.reports = append(f.reports, p)
	keys := slices.Concat(p.placeKeys(0), p.titleKeys())
	if p.moved && p.code != "" {
		keys = append(keys, key{code: p.code})
	}
	for _, k := range keys {
		if !f.keys[k] {
			f.keys[k] = true
			x.postings[k] = append(x.postings[k], f)
		}
	}
}

// Remove forgets a finding and all its reports.
func (x *Index) Remove(id string) {
	f := x.findings[id]
	if f == nil {
		return
	}
	delete(x.findings, id)
	for k := range f.keys {
		x.postings[k] = slices.DeleteFunc(x.postings[k], func(g *finding) bool { return g == f })
	}
}

// placeKeys returns the keys of p's lines, widened by margin at both ends.
func (p *profile) placeKeys(margin int) []key {
	var keys []key
	for block := (p.start - margin) / blockLines; block <= (p.end+margin)/blockLines && len(keys) < maxBlocks; block++ {
		keys = append(keys, key{file: p.file, block: block})
	}
	return keys
}

func (p *profile) titleKeys() []key {
	keys := make([]key, len(p.titleTerms))
	for i, t := range p.titleTerms {
		keys[i] = key{term: t}
	}
	return keys
}

// candidates returns the findings worth comparing with p: all that are near it or
// have lost its code, and a fixed number of others, those that share its rarest
// title words first. So the cost of a report does not grow with the index.
func (x *Index) candidates(p *profile) []*finding {
	var found []*finding
	seen := map[*finding]bool{}
	take := func(list []*finding) {
		for _, f := range list {
			if !seen[f] && !f.sessions[p.session] {
				seen[f] = true
				found = append(found, f)
			}
		}
	}
	for _, k := range p.placeKeys(reach) {
		take(x.postings[k])
	}
	if p.code != "" {
		take(x.postings[key{code: p.code}])
	}
	var lists [][]*finding
	for _, k := range p.titleKeys() {
		lists = append(lists, x.postings[k])
	}
	slices.SortStableFunc(lists, func(a, b []*finding) int { return cmp.Compare(len(a), len(b)) })
	limit := len(found) + maxDistant
	for _, list := range lists {
		take(list[:min(len(list), limit-len(found))])
	}
	return found
}
