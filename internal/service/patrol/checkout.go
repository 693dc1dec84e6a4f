package patrol

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/moby/sys/atomicwriter"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/userdirs"
	"github.com/bugbot/bugbot/state"
)

const (
	defaultBranchFile = "default-branch"

	// cloneMark ends the name of the file beside each clone. It is locked while a patrol
	// works there, and its time is that of the last scan.
	cloneMark = ".bugbot-clone"

	lockPoll = 10 * time.Millisecond
)

// A Target says what to patrol. The zero value is the default branch of the current checkout's remote.
type Target struct {
	Source string // a URL, a bare repository, or any folder of a checkout
	Branch string

	// Directory and StateDirectory get a folder for each repository: for its clones and
	// for its state. By default they are in the user's own cache and state folders.
	Directory, StateDirectory string
}

// A Checkout is one branch of one remote, with the places where its patrol keeps things.
type Checkout struct {
	Branch    string
	Clone     string
	StateFile string // the findings, as `bugbot run` keeps them

	remote remote
	clones string // the folder of every repository's clones
}

// Open finds the checkout of a target. It asks the remote for its default branch, if that is needed.
func Open(ctx context.Context, t Target) (*Checkout, error) { return open(ctx, t, true) }

// OpenOffline is [Open] for looking at a patrol: it goes by the default branch that the patrol last
// found, and so needs no network.
func OpenOffline(ctx context.Context, t Target) (*Checkout, error) { return open(ctx, t, false) }

func open(ctx context.Context, t Target, ask bool) (*Checkout, error) {
	r, err := discover(ctx, cmp.Or(t.Source, "."))
	if err != nil {
		return nil, err
	}
	s := &Checkout{Branch: t.Branch, remote: r}
	if s.clones, err = folder(t.Directory, userdirs.Cache); err != nil {
		return nil, err
	}
	states, err := folder(t.StateDirectory, userdirs.State)
	if err != nil {
		return nil, err
	}
	if s.Branch == "" {
		if s.Branch, err = s.findBranch(ctx, filepath.Join(states, key(r.id())), ask); err != nil {
			return nil, err
		}
	}
	if _, err := runGit(ctx, states, nil, "check-ref-format", "refs/heads/"+s.Branch); err != nil {
		return nil, cmp.Or(ctx.Err(), fault.Causef("%q cannot be the name of a branch", s.Branch).
			Remedyf("Give the plain name, such as main."))
	}
	own := filepath.Join(key(r.id()), key(s.Branch))
	s.StateFile = filepath.Join(states, own, state.FileName)
	s.Clone = filepath.Join(s.clones, own, plain(r.id()))
	return s, nil
}

// findBranch returns the default branch. If the remote does not answer, it returns the last one found.
func (s *Checkout) findBranch(ctx context.Context, dir string, ask bool) (string, error) {
	file := filepath.Join(dir, defaultBranchFile)
	known, _ := os.ReadFile(file)
	if len(known) > 0 && !ask {
		return string(known), nil
	}
	branch, err := s.remote.defaultBranch(ctx, filepath.Dir(dir))
	switch {
	case err != nil && len(known) > 0:
		return string(known), ctx.Err()
	case err != nil || !ask:
		return branch, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return branch, atomicwriter.WriteFile(file, []byte(branch), 0o600)
}

// folder makes the folder that is given, or else the usual one, and returns it with its links resolved.
func folder(given string, usual func(...string) (string, error)) (dir string, err error) {
	if given == "" {
		dir, err = usual("patrol")
	} else {
		dir, err = filepath.Abs(given)
		if err == nil {
			err = os.MkdirAll(dir, 0o700)
		}
	}
	if err != nil {
		return "", fmt.Errorf("make the patrol's folder: %w", err)
	}
	return filepath.EvalSymlinks(dir)
}

var unusual = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// plain returns the last part of a name, fit to be a file's name on any system.
func plain(name string) string {
	name = unusual.ReplaceAllString(strings.TrimSuffix(filepath.Base(name), ".git"), "_")
	return cmp.Or(name[:min(len(name), 40)], "_")
}

// key returns a folder name that is readable, and different for each name.
func key(name string) string { return userdirs.Key(name + "/" + plain(name)) }

// lock claims the repository, under each of its names and for all of its branches.
func (s *Checkout) lock(ctx context.Context, names ...string) (unlock func(), err error) {
	var held []*flock.Flock
	release := func() {
		for _, l := range held {
			_ = l.Unlock()
		}
	}
	defer func() {
		if err != nil {
			release()
		}
	}()
	dir, err := userdirs.State("locks")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		l := flock.New(filepath.Join(dir, key(name)+".patrol"))
		ok, err := l.TryLock()
		if err != nil {
			return nil, fmt.Errorf("lock the patrol: %w", err)
		}
		if !ok {
			holder, _ := os.ReadFile(l.Path() + ".holder")
			return nil, fault.Causef("%s is being patrolled already%s", s.remote.name, holder).
				Remedyf("One patrol at a time may work on a repository, on any branch. Stop that one first.")
		}
		held = append(held, l)
		// The note only makes the error above more helpful.
		_ = os.WriteFile(l.Path()+".holder", fmt.Appendf(nil, " (branch %s, pid %d)", s.Branch, os.Getpid()), 0o600)
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(s.Clone), 0o700), os.MkdirAll(filepath.Dir(s.StateFile), 0o700)); err != nil {
		return nil, fmt.Errorf("make the patrol's folder: %w", err)
	}
	mark, err := await(ctx, s.mark())
	if err != nil {
		return nil, err
	}
	held = append(held, mark)
	return release, nil
}

// await takes a lock that others hold only for a moment.
func await(ctx context.Context, file string) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	l := flock.New(file)
	if _, err := l.TryLockContext(ctx, lockPoll); err != nil {
		return nil, fault.Causef("lock %s: %w", file, err).Remedyf("Another bugbot seems stuck or suspended. Resume or stop it.")
	}
	return l, nil
}

func (s *Checkout) mark() string { return filepath.Dir(s.Clone) + cloneMark }

// running reports whether a patrol is at work on the checkout.
func (s *Checkout) running() bool {
	l := flock.New(s.mark(), flock.SetFlag(os.O_RDONLY))
	free, err := l.TryRLock()
	_ = l.Unlock()
	return err == nil && !free
}
