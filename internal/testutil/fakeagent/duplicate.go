package fakeagent

import (
	"strings"

	"github.com/bugbot/bugbot/bugbot/agent"
)

type likeness struct {
	Number int      `json:"number"`
	Reason string   `json:"reason"`
	Same   []string `json:"same"`
	Unsure []string `json:"unsure"`
}

func (s Script) likenesses(task agent.Task) (all []likeness) {
	for _, issue := range task.Issues {
		l := likeness{Number: issue.Number, Same: []string{}, Unsure: []string{}}
		says := func(phrase string) bool { return phrase != "" && strings.Contains(issue.Text, phrase) }
		for _, f := range task.Findings {
			if b, _ := s.bug(f); says(b.Filed) || says(f.Snippet) {
				l.Same, l.Reason = append(l.Same, f.ID), "Both come from one line."
			} else if says(b.MaybeFiled) {
				l.Unsure, l.Reason = append(l.Unsure, f.ID), "The symptom fits."
			}
		}
		all = append(all, l)
	}
	return all
}
