//go:build !unix

package dashboard

import "os"

func inForeground(*os.File) bool { return true }
