package config

import (
	"cmp"

	"github.com/bugbot/bugbot/bugbot/agent"
)

// A RoleConfig says who plays one role. An empty field is not set for that role.
type RoleConfig struct{ Agent, Model, Effort string }

// judge stands for the roles that rule on a finding.
const judge agent.Role = "judge"

var (
	judges      = []agent.Role{agent.Skeptic, agent.Referee, agent.Vote}
	castingKeys = []key[RoleConfig]{
		field("agent", agentSpec, func(c *RoleConfig) *string { return &c.Agent }),
		field("model", line, func(c *RoleConfig) *string { return &c.Model }),
		field("effort", word, func(c *RoleConfig) *string { return &c.Effort }),
	}
)

func roles(v value) (map[agent.Role]RoleConfig, error) {
	cast := map[agent.Role]RoleConfig{}
	var keys []key[map[agent.Role]RoleConfig]
	for _, role := range append([]agent.Role{agent.Find, agent.Match, agent.Prove, agent.Fix, agent.Duplicate, judge}, judges...) {
		keys = append(keys, key[map[agent.Role]RoleConfig]{name: string(role), set: func(cast *map[agent.Role]RoleConfig, v value) error {
			var c RoleConfig
			err := fields(v, &c, castingKeys)
			if c != (RoleConfig{}) {
				(*cast)[role] = c
			}
			return err
		}})
	}
	if err := fields(v, &cast, keys); err != nil || len(cast) == 0 {
		return nil, err
	}
	if shared, ok := cast[judge]; ok {
		delete(cast, judge)
		for _, role := range judges {
			// One agent's model would mean nothing to another.
			if own := cast[role]; cmp.Or(own.Agent, shared.Agent) == shared.Agent {
				cast[role] = over(own, shared)
			}
		}
	}
	return cast, nil
}
