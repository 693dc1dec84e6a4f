package publish

import (
	"fmt"
	"net/url"

	"github.com/bugbot/bugbot/state"
)

// Settle records a person's word on a finding's publication: that it is filed or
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
		return fmt.Errorf("--as %s needs the issue's address\nAdd --url URL.", as)
	case linked:
		pub.Compared = state.Comparison{}
	case as != state.PublicationPending:
		return fmt.Errorf("a publication cannot be settled as %q\nUse --as submitted, duplicate or pending.", as)
	case address != "":
		return fmt.Errorf("--as %s means that there is no issue\nLeave out --url.", as)
	case pub.Status == state.PublicationSubmitted:
		return fmt.Errorf("%s is already filed, as %s\nbugbot files no finding twice.", f.ID, pub.URL)
	case pub.Status == "":
		return fmt.Errorf("%s has no publication to settle\nRun `bugbot publish` to file it.", f.ID)
	}
	pub.Status, pub.URL, pub.Reason, pub.Compared.Unsure = as, address, "settled by a person", nil
	f.Publication = pub
	return nil
}
