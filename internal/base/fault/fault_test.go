package fault

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"

	"github.com/bugbot/bugbot/bugbot/agent"
)

func TestSplitGoesByTheTypeAndNotByTheLines(t *testing.T) {
	missing := Causef("read a.go: %w", fs.ErrNotExist).Remedyf("Create %s.", "it")
	for _, c := range []struct {
		err           error
		cause, remedy string
	}{
		{errors.New("two\nlines"), "two\nlines", ""},
		{New("two\nlines", "Mend it."), "two\nlines", "Mend it."},
		{fmt.Errorf("--ci: %w", missing), "--ci: read a.go: file does not exist", "Create it."},
		{Causef("%w", missing).Remedyf("Or not."), "read a.go: file does not exist", "Create it.\nOr not."},
		{&agent.Error{Message: "no login", Remedy: "Log in."}, "no login", "Log in."},
	} {
		if cause, remedy := Split(c.err); cause != c.cause || remedy != c.remedy {
			t.Errorf("%q splits into %q and %q", c.err, cause, remedy)
		}
	}
	if !errors.Is(missing, fs.ErrNotExist) {
		t.Error("the cause is not wrapped")
	}
}
