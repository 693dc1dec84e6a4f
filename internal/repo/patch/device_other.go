//go:build !unix

package patch

import (
	"io/fs"
	"os"
)

// A file that is made elsewhere would not inherit its folder's access rules, so it is always staged in place.
func sameDevice(_, _ string) bool { return false }

func keepOwner(*os.File, fs.FileInfo) {}
