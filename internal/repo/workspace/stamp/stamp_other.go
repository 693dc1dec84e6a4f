//go:build !linux && !darwin && !freebsd && !netbsd && !windows

package stamp

import "io/fs"

func (*Stamp) complete(string, fs.FileInfo) {}
