package find

import (
	"slices"
	"strings"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/internal/repo/glob"
	"github.com/bugbot/bugbot/state"
)

// Split parts a plan into what gives a first answer, the sweeps and the rechecks, and the other angles.
func (p *Planner) Split(s *state.State, batches []PlannedBatch) (first, rest []PlannedBatch) {
	for _, b := range batches {
		if b.Pending[0].Recheck > 0 {
			first = append(first, b)
			continue
		}
		sweep, others := b, b
		sweep.only = func(a angles.Angle) bool { return a.Name == angles.OpenSweep }
		others.only = func(a angles.Angle) bool { return a.Name != angles.OpenSweep }
		if sweep.Sessions = len(p.unseen(s, b.Batch, sweep.due(p, nil))); sweep.Sessions > 0 {
			first = append(first, sweep)
		}
		if others.Sessions -= sweep.Sessions; others.Sessions > 0 || sweep.Sessions == 0 {
			rest = append(rest, others)
		}
	}
	return first, rest
}

// due returns the angles that are to run on the batch.
func (b PlannedBatch) due(p *Planner, fit angles.Fit) []angles.Angle {
	return slices.DeleteFunc(slices.Clone(p.dueOn(b.Batch, fit)), func(a angles.Angle) bool { return b.only != nil && !b.only(a) })
}

// setUp matches the files that configure, build or deploy a product.
var setUp = glob.Parse(strings.Fields(`.* *.yaml *.yml *.json *.toml *.ini *.cfg *.conf *.properties *.xml *.txt *.mod *.mk *.cmake *.gradle
	*.gradle.kts *.bazel *.bzl *.tf *.config.* *.dockerfile Dockerfile* Containerfile* Makefile* GNUmakefile Jenkinsfile Vagrantfile
	Gemfile Rakefile Procfile justfile BUILD WORKSPACE setup.py noxfile.py build.rs gradlew* mvnw*`))

// productFirst sorts batches of product source ahead of those that have some, and those ahead of set-up, so that a cap falls on that.
func productFirst(batches []PlannedBatch) {
	var classes [3][]PlannedBatch
	for _, b := range batches {
		others := 0
		for _, n := range b.Pending {
			if setUp.Match(n.Path) {
				others++
			}
		}
		class := 2 * others / len(b.Pending)
		classes[class] = append(classes[class], b)
	}
	copy(batches, slices.Concat(classes[:]...))
}
