package scope

import (
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/stage/verdict/regress"
	"github.com/bugbot/bugbot/internal/tools/testrun"
)

func (v *View) findSuites() error {
	lines := v.Settings.Test
	if len(v.Test) > 0 {
		lines = v.Test
	}
	suite, err := regress.NewSuite(lines, v.Repo.Root, v.Snapshot)
	if v.TrustedSuite != nil {
		suite = v.withBaseTests(suite)
	}
	suite.KnownFailing, suite.PassEnv = v.Settings.KnownFailing, v.PassEnv
	if v.Base != nil {
		suite.Changed, suite.Base = v.Selection.Changed, v.Base
	}
	v.Suite, v.ProofSuite = suite, suite
	if v.TestKey != "" && v.TestKey != suite.Key {
		v.Suite = suite.KnownAs(v.TestKey)
	}
	return err
}

// withBaseTests returns a detected suite as CI runs it. A change can add test commands to those of
// the base, but cannot bring the only ones, or drop one without removing its whole folder.
func (v *View) withBaseTests(suite regress.Suite) regress.Suite {
	base := v.TrustedSuite
	if len(base.Commands) == 0 {
		return suite.KnownAs("")
	}
	paths := v.Tree.Paths()
	for _, c := range base.Commands {
		kept := slices.ContainsFunc(suite.Commands, func(o testrun.Command) bool { return o.Dir == c.Dir && slices.Equal(o.Argv, c.Argv) })
		if !kept && (c.Dir == "." || slices.ContainsFunc(paths, func(file string) bool { return strings.HasPrefix(file, c.Dir+"/") })) {
			suite.Commands, suite.Key = append(suite.Commands, c), suite.Key+"+"+base.Key
		}
	}
	return suite
}
