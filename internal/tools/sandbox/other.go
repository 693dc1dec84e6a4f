//go:build !linux

package sandbox

import (
	"errors"

	"github.com/bugbot/bugbot/internal/tools/proc"
)

// Whiteout fails, as only Linux has overlays.
func Whiteout(string) error { return errors.ErrUnsupported }

// Opaque reports false, as only Linux has overlays.
func Opaque(string) bool { return false }

func hasLandlock(bool) bool { return false }

// Landlock returns nil, as only Linux has it.
func (*Sandbox) Landlock(...string) proc.Confinement { return nil }
