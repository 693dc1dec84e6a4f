package bugbot

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/stage/verdict/regress"
	"github.com/bugbot/bugbot/internal/tools/testrun"
)

// detectBaseTests finds the test commands of the trusted tree, in CI and when none is given.
func (p *project) detectBaseTests(ctx context.Context) error {
	if !p.CI || len(p.Test)+len(p.config.Test) > 0 {
		return nil
	}
	base, err := p.repo.Scratch(ctx, p.trusted, p.config.Link)
	if err != nil {
		return fmt.Errorf("--ci: find the tests of the base: %w", err)
	}
	defer base.Close()
	suite, err := regress.NewSuite(nil, base.Dir, p.trusted)
	p.trustedSuite = &suite
	return err
}

// heldToBase returns a detected suite as CI runs it. A change can add test commands to those of
// the base, but cannot bring the only ones, or drop one without removing its whole folder.
func (p *pass) heldToBase(suite regress.Suite) regress.Suite {
	base := p.trustedSuite
	if len(base.Commands) == 0 {
		return suite.KnownAs("")
	}
	paths := p.tree.Paths()
	for _, c := range base.Commands {
		kept := slices.ContainsFunc(suite.Commands, func(o testrun.Command) bool { return o.Dir == c.Dir && slices.Equal(o.Argv, c.Argv) })
		if !kept && (c.Dir == "." || slices.ContainsFunc(paths, func(file string) bool { return strings.HasPrefix(file, c.Dir+"/") })) {
			suite.Commands, suite.Key = append(suite.Commands, c), suite.Key+"+"+base.Key
		}
	}
	return suite
}
