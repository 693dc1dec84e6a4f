package publish

import (
	"net/url"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/state"
)

// Settle records a person's decision on a finding's publication: that it is filed or
// duplicated at an address, or that it is neither and may be filed.
//
// The ids of its requests are kept, so that a post that arrives late is still recognised.
func Settle(f *state.Finding, as state.PublicationStatus, address string) error {
	pub := f.Publication.Clone()
	if pub == nil {
		pub = &state.Publication{}
	}
	u, err := url.Parse(address)
	switch linked := as == state.PublicationSubmitted || as == state.PublicationDuplicate; {
	case linked && (err != nil || u.Host == "" || u.User != nil || u.Scheme != "https" && u.Scheme != "http"):
		return fault.Causef("--as %s needs the issue's address", as).Remedyf("Add --url URL.")
	case linked:
		pub.Compared = state.Comparison{}
	case as != state.PublicationPending:
		return fault.Causef("a publication cannot be settled as %q", as).Remedyf("Use --as submitted, duplicate or pending.")
	case address != "":
		return fault.Causef("--as %s means that there is no issue", as).Remedyf("Leave out --url.")
	case pub.Status == state.PublicationSubmitted:
		return fault.Causef("%s is already filed, as %s", f.ID, pub.URL).Remedyf("bugbot files no finding twice.")
	case pub.Status == "":
		return fault.Causef("%s has no publication to settle", f.ID).Remedyf("Run `bugbot publish` to file it.")
	}
	pub.Status, pub.URL, pub.Reason, pub.Compared.Unsure = as, address, "settled by a person", nil
	f.Publication = pub
	return nil
}
