package prepass

import "slices"

// Survey says which linters apply to the files and whether each is installed, without linting.
// Status is Ran for one that would run, or Missing with the way to install it in Detail.
func Survey(o Options) []Outcome {
	var outcomes []Outcome
	for _, lang := range languages {
		chosen := choose(lang, o.Linters)
		for _, p := range lang.projects(o.Root, o.Files) {
			for _, l := range chosen {
				outcomes = append(outcomes, l.survey(p, ""))
				if s := lookup(l.standIn); !l.installed() && s != nil && !slices.Contains(chosen, s) && s.enabled(o.Linters, true) {
					outcomes = append(outcomes, s.survey(p, l.name))
				}
			}
		}
	}
	return outcomes
}

func (l *linter) survey(p *project, standsInFor string) Outcome {
	o := Outcome{Linter: l.name, Dir: p.dir, Status: Ran, StandsInFor: standsInFor, Files: slices.Clone(p.files)}
	if !l.installed() {
		o.Status, o.Detail = Missing, "Install "+l.program+" and put it on PATH."
	}
	return o
}
