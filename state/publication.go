package state

import (
	"slices"
	"time"
)

// A PublicationStatus says how far a finding has come on its way to an issue.
type PublicationStatus string

// The statuses of a publication.
const (
	PublicationPending   PublicationStatus = "pending"   // confirmed, and not filed yet
	PublicationPosting   PublicationStatus = "posting"   // its request may be on its way
	PublicationSubmitted PublicationStatus = "submitted" // filed
	PublicationDuplicate PublicationStatus = "duplicate" // an issue already has its root cause
	PublicationUncertain PublicationStatus = "uncertain" // its request got no answer, so it is not sent again
	PublicationInvalid   PublicationStatus = "invalid"   // the operator's verify command rejected it
	PublicationDryRun    PublicationStatus = "dry_run"   // a dry run would have filed it
	PublicationStale     PublicationStatus = "stale"     // its code changed, or it was closed, before it was filed
)

// PublicationStatuses returns every status of a publication.
func PublicationStatuses() []PublicationStatus {
	return []PublicationStatus{
		PublicationPending, PublicationPosting, PublicationSubmitted, PublicationDuplicate,
		PublicationUncertain, PublicationInvalid, PublicationDryRun, PublicationStale,
	}
}

// Due reports whether a finding with this status waits to be filed.
func (s PublicationStatus) Due() bool { return s == PublicationPending || s == PublicationDryRun }

// A Publication is what has been done to file a finding as an issue.
type Publication struct {
	Status PublicationStatus `json:"status"`
	Reason string            `json:"reason,omitzero"` // why it has that status
	URL    string            `json:"url,omitzero"`    // of its issue, or of the one that it duplicates
	Commit string            `json:"commit,omitzero"` // that its permalinks name
	Time   time.Time         `json:"time,omitzero"`   // of its last post

	Requests []string   `json:"requests,omitempty"` // the ids of the posts that may have arrived
	Compared Comparison `json:"compared,omitzero"`
	Extra    Extra      `json:",embed"`
}

// A Comparison records which issues a finding has been compared with. Its size does not grow with their number.
type Comparison struct {
	Key    string    `json:"key"`              // identifies the repository and the finding's words
	Before time.Time `json:"before,omitzero"`  // every issue that was last changed before this
	Also   []string  `json:"also,omitempty"`   // and these, each as its number and a fingerprint of its text
	Unsure []int     `json:"unsure,omitempty"` // those among them that the model could not rule on
	Extra  Extra     `json:",embed"`
}

// Clone returns a copy that later changes to p do not reach. p may be nil.
func (p *Publication) Clone() *Publication {
	if p == nil {
		return nil
	}
	c := *p
	c.Requests = slices.Clone(p.Requests)
	c.Compared.Also, c.Compared.Unsure = slices.Clone(p.Compared.Also), slices.Clone(p.Compared.Unsure)
	return &c
}

// Merge returns the publication for two findings that are one bug: the one that
// speaks most against another post, with the requests of both. Either may be nil.
func (p *Publication) Merge(other *Publication) *Publication {
	if p == nil {
		return other.Clone()
	}
	if other == nil {
		return p
	}
	rising := []PublicationStatus{PublicationInvalid, PublicationDuplicate, PublicationPosting, PublicationUncertain, PublicationSubmitted}
	if slices.Index(rising, other.Status) > slices.Index(rising, p.Status) {
		p, other = other, p
	}
	p = p.Clone()
	for _, id := range other.Requests {
		if !slices.Contains(p.Requests, id) {
			p.Requests = append(p.Requests, id)
		}
	}
	return p
}

// PublicationStatus returns the status of f's publication for the code at hand, or "" if it has none.
func (f *Finding) PublicationStatus() PublicationStatus {
	switch {
	case f.Publication == nil:
		return ""
	case f.Publication.Status.Due() && (f.Changed || f.Absent || f.Status != Open && f.Status != Preexisting):
		return PublicationStale
	}
	return f.Publication.Status
}

// Publications counts the findings by [Finding.PublicationStatus], leaving out those that have none.
func (s *State) Publications() map[PublicationStatus]int {
	counts := map[PublicationStatus]int{}
	for _, f := range s.Findings {
		if status := f.PublicationStatus(); status != "" {
			counts[status]++
		}
	}
	return counts
}

// MarkStale records as stale the findings that waited to be filed and whose code has
// changed since, and returns how many. It goes by the code that s was last brought up to date with.
func (s *State) MarkStale() (n int) {
	for _, f := range s.Findings {
		if f.PublicationStatus() == PublicationStale && f.Publication.Status.Due() {
			f.Publication.Status, f.Publication.Reason = PublicationStale, "its code changed, or it was closed, before it was filed"
			n++
		}
	}
	return n
}
