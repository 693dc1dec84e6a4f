// Package stamp tells from a file's metadata alone that it has not changed.
package stamp

import (
	"io/fs"
	"os"
	"time"
)

// Stamp is the metadata that any change to a file alters. A program can put back
// the size and the modification time, but not the change time.
type Stamp struct {
	Size              int64
	Modified, Changed int64 // Unix nanoseconds
	Inode, Links      uint64
	Mode              fs.FileMode
}

// Of returns the stamp of a file, without following a symbolic link.
func Of(name string) (Stamp, error) {
	info, err := os.Lstat(name)
	if err != nil {
		return Stamp{}, err
	}
	s := Stamp{Size: info.Size(), Modified: info.ModTime().UnixNano(), Mode: info.Mode()}
	s.Changed = s.Modified
	s.complete(name, info)
	return s, nil
}

// Settled reports whether any change made after now must give another stamp. Just after
// a change that does not hold, because a file system's clock moves in ticks.
func (s Stamp) Settled(now time.Time) bool {
	tick := 30 * time.Millisecond
	if s.Changed%int64(10*time.Millisecond) == 0 {
		tick = 2100 * time.Millisecond // a coarse file system, such as FAT
	}
	return s.Changed < now.Add(-tick).UnixNano()
}

// AwaitTick writes to the file probe until its file system's clock has moved on,
// so that changes from now on show in the stamps of the files written so far.
func AwaitTick(probe string) error {
	var first int64
	for deadline := time.Now().Add(3 * time.Second); time.Now().Before(deadline); {
		if err := os.WriteFile(probe, []byte{0}, 0o600); err != nil {
			return err
		}
		s, err := Of(probe)
		switch {
		case err != nil:
			return err
		case first == 0:
			first = s.Changed
		case s.Changed != first:
			return nil
		default:
			time.Sleep(time.Millisecond)
		}
	}
	return nil
}
