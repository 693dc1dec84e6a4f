// Package sandbox runs programs where they cannot change the user's files or read their credentials.
package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"sync"
)

// A Mode is how much confinement the user asks for.
type Mode string

// The modes.
const (
	Auto   Mode = "auto"   // the best that the machine has, with the network left alone
	Strict Mode = "strict" // no network, and nothing unconfined
	Off    Mode = "off"
)

// A Kind is a way to confine a program.
type Kind string

// The kinds, best first.
const (
	Overlay  Kind = "overlay"  // the tree at its own path, under a layer that is thrown away
	Landlock Kind = "landlock" // a copy of the tree, and no writing anywhere else
	None     Kind = "none"     // a copy of the tree
)

// A Sandbox is the confinement that a mode comes to on this machine, for one tree.
type Sandbox struct {
	Mode Mode

	root   string
	detect func() (kind Kind, remedy string)
}

// New returns the sandbox for the tree at root. The machine is tried at first need.
func New(mode Mode, root string) *Sandbox {
	s := &Sandbox{Mode: cmp.Or(mode, Auto), root: root}
	s.detect = sync.OnceValues(s.best)
	return s
}

func (s *Sandbox) best() (kind Kind, remedy string) {
	switch {
	case s.Mode == Off:
		return None, "Pass --sandbox auto to confine it."
	case runtime.GOOS != "linux":
		return None, "Run bugbot on Linux, or in a container or virtual machine that you can lose."
	}
	err := s.tryOverlay()
	switch {
	case err == nil:
		return Overlay, ""
	case errors.Is(err, exec.ErrNotFound):
		remedy = "Install bubblewrap 0.11 or later, so that tests see your tree as it is."
	default:
		remedy = fmt.Sprintf("An overlay needs bubblewrap 0.11 or later, and user namespaces; on Ubuntu, allow bwrap in AppArmor. It said: %v.", err)
	}
	if hasLandlock(s.Mode == Strict) {
		return Landlock, remedy
	}
	return None, remedy
}

// Kind returns the confinement in force.
func (s *Sandbox) Kind() Kind {
	kind, _ := s.detect()
	return kind
}

// Remedy says how to get better confinement, or is "" if there is none.
func (s *Sandbox) Remedy() string {
	_, remedy := s.detect()
	return remedy
}

// Refuses reports whether a model's code may not run at all.
func (s *Sandbox) Refuses() bool { return s.Mode == Strict && s.Kind() == None }

// String says how a model's code is run.
func (s *Sandbox) String() string {
	network := "the network is open"
	if s.Mode == Strict {
		network = "the network is cut"
	}
	switch {
	case s.Kind() == Overlay:
		return "a model's code runs under a throwaway overlay; " + network
	case s.Kind() == Landlock:
		return "a model's code runs in a copy, under Landlock; " + network
	case s.Refuses():
		return "a model's code will not be run, as it cannot be confined here"
	}
	return "a model's code runs in a copy, and is not confined"
}
