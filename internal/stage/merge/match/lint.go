package match

import "regexp"

// ornament is what linters write and people do not: a rule's name before the
// message, and the import path or receiver before a name.
var ornament = regexp.MustCompile(`^[\w-]+: |[\w./-]+\.\b`)

// TakesOver reports whether the agent's report r is about the linter's finding,
// whose Title is the linter's message. The report must cover the linted line and
// use most of the message's words. Any report on that line may use the names in
// its code, so it must also use half of the words that are not such names.
func TakesOver(lint, r Report) bool {
	l, p := newProfile(lint), newProfile(r)
	if l.file != p.file || l.gap(p) > 0 {
		return false
	}
	code := newVector(terms(lint.Snippet), terms(r.Snippet))
	var all, allUsed, plain, plainUsed int
	for _, t := range terms(ornament.ReplaceAllString(lint.Title, " ")) {
		used := 0
		if p.all.has(t) {
			used = 1
		}
		all, allUsed = all+1, allUsed+used
		if !code.has(t) {
			plain, plainUsed = plain+1, plainUsed+used
		}
	}
	return 2*allUsed > all && 2*plainUsed >= plain
}
