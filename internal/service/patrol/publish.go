package patrol

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/forge/github"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

// Files reports whether there is a GitHub repository to file the checkout's issues in.
func (s *Checkout) Files(po bugbot.PublishOptions) bool {
	_, err := github.Locate(po.Host, po.Repo, s.remote.name)
	return err == nil
}

// resolveTarget decides where issues go, and fails before anything is spent if they could not get there.
// It returns the names of the repository, for its lock.
func (p *patrol) resolveTarget(ctx context.Context) (names []string, err error) {
	names = []string{p.remote.id()}
	target, err := github.Locate(p.Publish.Host, p.Publish.Repo, p.remote.name)
	switch {
	case err != nil && p.Publish.Repo == "" && (p.Publish.Host == "" || p.remote.host == ""):
		p.notef("%s is not known to be on GitHub, so no issue is filed; see `bugbot patrol report`, or pass --host and --repo", p.remote.name)
		return names, nil
	case err != nil:
		return nil, err
	case slices.Contains(p.Publish.Labels, ""):
		return nil, fault.New("--label is empty", "Give it a value, or leave it out.")
	}
	p.files = true
	_, err = github.Connect(ctx, target)
	return slices.Compact(append(names, strings.ToLower(target.Host+"/"+target.Owner+"/"+target.Name))), err
}

// publish files what is confirmed. A finding that cannot be filed does not fail the scan,
// or one such finding would halt the patrol; each is returned, as its id and the reason.
func (p *patrol) publish(ctx context.Context) (unfiled []string, err error) {
	if !p.files {
		return nil, nil
	}
	if err := p.enter(Publishing, unchanged); err != nil {
		return nil, err
	}
	result, err := bugbot.Publish(ctx, p.Options(p.Scan), p.Publish)
	if err != nil {
		return nil, &Failure{Err: err}
	}
	for _, f := range result.Publish.Findings {
		if f.Blocked {
			unfiled = append(unfiled, f.ID+" ("+text.FirstLine(f.Reason)+")")
		}
	}
	if len(unfiled) > 0 {
		p.notef("to settle a finding of this patrol, give `bugbot publish --settle` also %s", proc.Join([]string{"--state", p.StateFile}))
	}
	if why := result.Publish.Stopped; why != "" && !result.Capped {
		return nil, &Failure{Err: fmt.Errorf("publishing stopped: %s", why)}
	}
	return unfiled, nil
}
