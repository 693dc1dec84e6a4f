// Package stage is the top of the pipeline's folders. In the order in which a run takes them:
//
//	scope    one look at the code, which every later stage is given
//	lint     runs the linters
//	find     has agents report bugs
//	merge    turns reports into findings, one for each bug
//	shared   mirrors the dismissals that a team shares
//	judge    has fresh sessions try to refute them
//	fix      proves a bug by a test, fixes it, and proves the fix
//	verdict  runs the tests, and works out the gates
//	publish  files findings as issues
//
// A stage takes a plain config and never imports package bugbot. It ends early with a *session.Stop.
package stage

import "github.com/bugbot/bugbot/internal/stage/merge"

// A Name is how events call a stage.
type Name string

// The stages that are announced.
const (
	Prepass Name = "prepass"
	Review  Name = "review"
	Prove   Name = "prove"
	Fix     Name = "fix"
	Tests   Name = "tests"
)

// An Observer is told what a stage does, from several goroutines.
type Observer interface {
	// Began is called once a stage knows that it has work to do. An error ends the stage.
	Began(Name) error
	Notice(message string)
	// FindingChanged is given copies.
	FindingChanged(merge.Change)
}

// Detach makes changes hold copies, for use outside the lock of the state.
func Detach(changes []merge.Change) []merge.Change {
	for i := range changes {
		changes[i].Finding = changes[i].Finding.Clone()
	}
	return changes
}
