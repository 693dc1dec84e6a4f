package discuss

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/config"
	"github.com/bugbot/bugbot/internal/forge"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/state"
)

// A reply is a comment that starts with a command. Nothing is known yet of its author's rights.
type reply struct {
	forge.Comment
	reopens  bool
	findings []string // ids
	reason   string
}

// command also takes a mistyped id for one, which must not dismiss a whole thread.
var command = regexp.MustCompile("(?is)^\\s*/bugbot[ \t]+(dismiss|reopen)\\b:?\\s*(?:[(`*]*(b[0-9a-f]{4,8})\\b[)`*]*:?)?(.*)")

// readReply takes a command to be about the finding that it names, or else those of the thread that it is in, which may be nil.
func readReply(c forge.Comment, in *post) (reply, bool) {
	parts := command.FindStringSubmatch(c.Body)
	if parts == nil {
		return reply{}, false
	}
	r := reply{Comment: c, reopens: strings.EqualFold(parts[1], "reopen"), reason: text.Stored(strings.TrimSpace(parts[3]), "")}
	if parts[2] != "" {
		r.findings = []string{strings.ToLower(parts[2])}
	} else if in != nil {
		for _, f := range in.Findings {
			r.findings = append(r.findings, f.ID)
		}
	}
	return r, true
}

const sourcePrefix = "reply "

func fromReply(d state.Decision) bool { return strings.HasPrefix(d.Source, sourcePrefix) }

// pinReplies ties each dismissal to the code that bugbot's comment showed when it was first seen, so that it lapses with that code.
func (d *Discussion) pinReplies() {
	for _, r := range d.records() {
		for id, p := range r.Pins {
			d.pin(r.ID, id, p)
		}
		for _, said := range d.replies {
			if !said.reopens && slices.Contains(said.findings, r.ID) {
				d.pin(r.ID, said.ID, r.Shown)
			}
		}
	}
}

// pin returns the code that a reply is about. That is p, unless other code is known.
func (d *Discussion) pin(finding, reply string, p pin) pin {
	if d.pins == nil {
		d.pins = map[string]map[string]pin{}
	}
	if d.pins[finding] == nil {
		d.pins[finding] = map[string]pin{}
	}
	if _, known := d.pins[finding][reply]; !known {
		d.pins[finding][reply] = p
	}
	return d.pins[finding][reply]
}

// pinsOf returns those of f's dismissals that have been obeyed, so that an outsider's reply changes no comment.
func (d *Discussion) pinsOf(f *state.Finding) map[string]pin {
	pins := map[string]pin{}
	for _, id := range append([]string{f.ID}, f.Aliases...) {
		maps.Copy(pins, d.pins[id])
	}
	maps.DeleteFunc(pins, func(reply string, _ pin) bool { return d.ignored[reply] })
	return pins
}

// Obey gives a restored state the dismissals of those who may write to the repository. The last word on a finding counts.
func (d *Discussion) Obey(ctx context.Context, v *scope.View, s *state.State) error {
	whyNot, last := map[forge.User]string{}, map[*state.Finding]state.Decision{}
	d.ignored, d.authors = map[string]bool{}, map[string]string{}
	for _, r := range d.replies {
		problem, asked := whyNot[r.Author]
		if !asked {
			var err error
			if problem, err = d.mayNotDecide(ctx, r.Author, v.Settings.Writers); err != nil {
				return err
			}
			whyNot[r.Author] = problem
		}
		findings := lookUp(s, r.findings)
		switch {
		case problem != "":
		case len(findings) == 0:
			problem = "it names no finding. Reply in a finding's thread, or give its id: /bugbot dismiss ID REASON"
		case !r.reopens && r.reason == "":
			problem = "it gives no reason. Write /bugbot dismiss REASON"
		}
		if problem != "" {
			d.ignored[r.ID] = true
			if len(d.ignored) <= maxNotices {
				d.Notice(fmt.Sprintf("ignored the command of %s at %s: %s", r.Author.Login, r.URL, problem))
			}
			continue
		}
		d.authors[sourcePrefix+r.URL] = r.Author.Login
		for id, f := range findings {
			delete(last, f)
			if !r.reopens {
				p := d.pin(id, r.ID, pinOf(v.Tracker, f))
				last[f] = state.Decision{
					By: state.ByPerson, Call: state.CallDismissed, Reason: r.reason, Time: r.Created.UTC(), Source: sourcePrefix + r.URL,
					Sightings: len(f.Sightings), Print: p.Print, Owner: p.Owner,
				}
			}
		}
	}
	for f, decision := range last {
		f.Decisions = append(f.Decisions, decision)
		v.Tracker.Rate(f)
	}
	return nil
}

const maxNotices = 10

func lookUp(s *state.State, ids []string) map[string]*state.Finding {
	findings := map[string]*state.Finding{}
	for _, id := range ids {
		if f := s.Lookup(id); f != nil {
			findings[id] = f
		}
	}
	return findings
}

// mayNotDecide returns why a user's commands do not count, or "".
func (d *Discussion) mayNotDecide(ctx context.Context, u forge.User, writers []string) (string, error) {
	may, err := Retry(ctx, func(ctx context.Context) (bool, error) { return d.Forge.MayWrite(ctx, u) })
	switch {
	case may && err == nil:
		return "", nil
	case !errors.Is(err, forge.ErrCannot):
		return "its author may not write to the repository", err
	case u.Login != "" && slices.ContainsFunc(writers, func(w string) bool { return strings.EqualFold(strings.TrimPrefix(w, "@"), u.Login) }):
		return "", nil
	}
	return "the token cannot see who may write. List those people under `writers:` in the base's " + config.RepoFile, nil
}
