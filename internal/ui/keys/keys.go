// Package keys lets a program that prints ordinary lines read single key presses.
package keys

import (
	"io"
	"os"

	"golang.org/x/term"
)

// Single makes a terminal pass on each key at once, without echo, and leaves Ctrl-C and line ends as they are.
// It reports false for other input, and for a terminal that another job has. On Windows a key still needs Enter.
func Single(in io.Reader) (restore func(), ok bool) {
	f, ok := in.(*os.File)
	if !ok || !term.IsTerminal(int(f.Fd())) {
		return nil, false
	}
	return single(int(f.Fd()))
}
