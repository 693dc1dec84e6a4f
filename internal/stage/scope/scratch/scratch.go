// Package scratch makes places in which code builds and its tests run, apart from the user's own files.
package scratch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/bugbot/bugbot/internal/base/redact"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/config"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/tools/proc"
	"github.com/bugbot/bugbot/internal/tools/sandbox"
	"github.com/bugbot/bugbot/internal/tools/testrun"
)

const setupTimeout = 5 * time.Minute

// Config says how places are made.
type Config struct {
	Repo     *workspace.Repo
	Settings config.Repo
	Sandbox  *sandbox.Sandbox // nil for none
	Copy     bool             // it must be a copy, whose files this process can read in Dir
	PassEnv  []string         // the variables that commands may have, though they look like secrets
}

// A Place holds one snapshot, with or without a patch. It runs one command at a time.
type Place struct {
	Config
	Dir      string // the top of the project, as commands see it
	Snapshot *workspace.Snapshot

	site  site
	built string // identifies the patch that the set-up commands last ran on
}

// A site is where a place keeps its files.
type site interface {
	// show makes it hold a snapshot with a patch, and nothing from earlier commands but what was kept.
	// If the code is new, what set-up commands made of the last is of no use.
	show(ctx context.Context, s *workspace.Snapshot, over patch.Patch, isNew bool) error
	keepSetup() error  // keeps what has been made since show, for this code
	keepBuilds() error // keeps the folders of incremental builds, for any code
	// enter returns the context and the options under which a command runs here.
	enter(ctx context.Context, o testrun.Options) (context.Context, testrun.Options)
	changes() ([]Change, error) // since show
	lacks() []string            // files of the user's that commands cannot see
	Close() error
}

// A SetupError says that a place cannot be made to build, which is no fault of the code in it.
type SetupError struct{ Reason, Remedy string }

func (e *SetupError) Error() string { return e.Reason }

// Open makes a place with the best confinement that c allows, and runs the set-up commands of the settings.
func Open(ctx context.Context, c Config, s *workspace.Snapshot) (p *Place, err error) {
	p = &Place{Config: c, Snapshot: s}
	if !c.Copy && c.Sandbox != nil && c.Sandbox.Kind() == sandbox.Overlay {
		p.site, err = newOverlay(ctx, c)
		p.Dir = c.Repo.Root
	} else {
		p.site, p.Dir, err = newCopy(ctx, c, s)
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), error(&SetupError{Reason: err.Error()}))
	}
	if err := p.Reset(ctx, nil); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Close removes the place. What cannot be removed is left to a later run.
func (p *Place) Close() { _ = p.site.Close() }

// Reset makes the place hold the snapshot with a patch, and nothing from earlier commands.
// Any file may be an input of the set-up commands, so they run again unless the patch is the same as before.
func (p *Place) Reset(ctx context.Context, over patch.Patch) error {
	h := sha256.New()
	for _, f := range over {
		fmt.Fprintf(h, "%q %t %q\n", f.Path, f.New.Exists, f.New.Data)
	}
	code := string(h.Sum(nil))
	if err := p.site.show(ctx, p.Snapshot, over, code != p.built); err != nil || code == p.built {
		return err
	}
	p.built = ""
	for _, line := range p.Settings.Setup {
		if err := p.setUp(ctx, line); err != nil {
			return err
		}
	}
	p.built = code
	return p.site.keepSetup()
}

// KeepBuilds lets the builds that commands have made since the last reset be the start of later ones.
func (p *Place) KeepBuilds() error { return p.site.keepBuilds() }

// Enter returns the context that confines commands to the place, and the options that they need there.
func (p *Place) Enter(ctx context.Context) (context.Context, testrun.Options) {
	return p.site.enter(ctx, testrun.Options{Timeout: p.Settings.TestTimeout, PassEnv: p.PassEnv})
}

// Run runs a test command. strict is as in [testrun.Options].
func (p *Place) Run(ctx context.Context, c testrun.Command, strict bool) (testrun.Result, error) {
	ctx, o := p.Enter(ctx)
	o.Strict = strict
	return testrun.Run(ctx, p.Dir, c, o)
}

func (p *Place) setUp(ctx context.Context, line string) error {
	argv, err := config.Command(line)
	if err != nil {
		return err
	}
	ctx, o := p.Enter(ctx)
	output := &proc.TailBuffer{}
	exit, err := proc.Run(ctx, proc.Cmd{
		Argv: argv, Dir: p.Dir, Env: append(redact.Env(proc.Environ(), p.PassEnv...), o.Env...),
		Stdout: output, Stderr: output, Timeout: cmp.Or(o.Timeout, setupTimeout),
	})
	if err == nil && exit == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	if err == nil {
		err = fmt.Errorf("exit status %d", exit)
	}
	said := proc.Tail(string(output.Bytes()), 10)
	return &SetupError{
		Reason: text.Stored(fmt.Sprintf("the set-up command `%s` failed: %v\n%s", line, err, said), p.Dir),
		Remedy: Remedy(p.Withheld(said)),
	}
}

// Where says in a few words what kind of place it is.
func (p *Place) Where() string {
	switch p.site.(type) {
	case ownSite:
		return "in your tree"
	case *overlaySite:
		return "in the sandbox"
	}
	return "in a copy of the code"
}
