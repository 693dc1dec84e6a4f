//go:build !linux

package mockmodel

import (
	"fmt"
	"os"
)

// Isolate exits, as only Linux has network namespaces.
func Isolate() {
	fmt.Fprintln(os.Stderr, "mockmodel: tests of real agent programs need Linux")
	os.Exit(1)
}
