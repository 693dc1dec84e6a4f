package bugbot

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/session"
)

// assignAgents returns who takes which role: the run's agents first, then those with a role of their own.
func (o *Options) assignAgents() []session.Agent {
	var team []session.Agent
	add := func(a agent.Agent, c RoleConfig, roles ...agent.Role) {
		name := a.Info().Name
		for n := 2; ; n++ {
			i := slices.IndexFunc(team, func(other session.Agent) bool { return other.Name == name })
			if i < 0 || reflect.TypeOf(a).Comparable() && team[i].Agent == a {
				break
			}
			name = fmt.Sprintf("%s#%d", a.Info().Name, n)
		}
		member := session.Agent{Agent: a, Name: name, Model: c.Model, Effort: cmp.Or(c.Effort, o.Effort), Roles: roles}
		if c.Agent == nil { // the run's model is named for the run's agents, and may mean nothing to another
			member.Model = cmp.Or(c.Model, o.Model)
		}
		team = append(team, member)
	}
	for _, a := range o.Agents {
		add(a, RoleConfig{})
	}
	for _, role := range slices.Sorted(maps.Keys(o.Roles)) {
		c := o.Roles[role]
		switch {
		case len(o.Agents) == 0:
		case c.Agent != nil:
			add(c.Agent, c, role)
		default:
			for _, a := range o.Agents {
				add(a, c, role)
			}
		}
	}
	return team
}

// replays reports whether any answers of the run will be recordings.
func (o *Options) replays() bool {
	return slices.ContainsFunc(o.assignAgents(), func(a session.Agent) bool { return a.Info().Replay })
}

func (o *Options) canEdit() bool {
	return slices.ContainsFunc(o.assignAgents(), func(a session.Agent) bool { return a.Info().CanEdit })
}
