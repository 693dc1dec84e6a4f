package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/base/userdirs"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

const probeTimeout = 20 * time.Second

// cacheVariable matches the variables that name folders which build tools write to.
var cacheVariable = regexp.MustCompile(`(?i)CACHE|^(GOPATH|CARGO_HOME|CARGO_TARGET_DIR|GRADLE_USER_HOME|PNPM_HOME|VIRTUAL_ENV|XDG_(DATA|STATE|CONFIG)_HOME)$`)

// Layers are the folders that lie over the tree.
type Layers struct {
	Upper  string   // takes what is written
	Work   string   // the kernel's own, on the same file system
	Lowers []string // topmost first
}

// A View is the machine as code under an overlay sees it: read-only, but for layers over the home
// folder and the caches, which last from one command to the next, and over the temporary folders, which do not.
type View struct {
	root   string
	mounts []string // arguments of bwrap
	tmp    string   // TMPDIR, if the user's cannot be used
}

// NewView keeps what is written to the home folder in layers, which must lie outside it. Commands can also write to shared.
func (s *Sandbox) NewView(ctx context.Context, layers, shared string) *View {
	v := &View{root: s.root}
	temporary := func(dir string) []string { return []string{"--overlay-src", dir, "--tmp-overlay", dir} }
	lasting := func(dir string) []string {
		own := filepath.Join(layers, userdirs.Key(dir))
		_ = errors.Join(os.MkdirAll(own+".upper", 0o700), os.MkdirAll(own+".work", 0o700)) // a failure shows in the trial
		return []string{"--overlay-src", dir, "--overlay", own + ".upper", own + ".work", dir}
	}
	temps := v.cover(ctx, []string{"/tmp", "/var/tmp", os.TempDir()}, temporary)
	if !paths.Under(paths.Resolve(os.TempDir()), temps...) {
		v.tmp = shared
	}
	if s.Mode == Strict {
		v.mounts = append(v.mounts, "--unshare-net")
	} else {
		v.mounts = append(v.mounts, sockets("/tmp")...)
	}
	v.cover(ctx, writtenFolders(), lasting, temporary)
	for _, file := range s.Private() {
		if info, err := os.Stat(file); err == nil && info.IsDir() {
			v.mounts = append(v.mounts, "--tmpfs", file)
		} else {
			v.mounts = append(v.mounts, "--ro-bind", os.DevNull, file)
		}
	}
	v.mounts = append(v.mounts, "--bind", shared, shared)
	return v
}

// cover puts each folder under the first kind of overlay that works there, and returns those that it covered.
// None does on a folder with a mount inside it, which then stays read-only.
func (v *View) cover(ctx context.Context, dirs []string, kinds ...func(dir string) []string) (covered []string) {
	for i, dir := range dirs {
		dirs[i] = paths.Resolve(dir)
	}
	slices.Sort(dirs)
	for _, dir := range dirs {
		if !filepath.IsAbs(dir) || dir == "/" || !paths.Exists(dir) || paths.Under(dir, v.root) || paths.Under(dir, covered...) {
			continue
		}
		for _, kind := range kinds {
			if mount := kind(dir); try(ctx, mount, "/") == nil {
				v.mounts, covered = append(v.mounts, mount...), append(covered, dir)
				break
			}
		}
	}
	return covered
}

func writtenFolders() (dirs []string) {
	if home, err := os.UserHomeDir(); err == nil {
		for _, name := range []string{".", ".cache", ".cache/go-build", ".cargo", ".gradle", ".m2", ".npm"} {
			dirs = append(dirs, filepath.Join(home, name))
		}
	}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); cacheVariable.MatchString(name) && filepath.IsAbs(value) {
			dirs = append(dirs, value)
		}
	}
	return dirs
}

// sockets brings back those of local databases, which cannot be reached through an overlay.
func sockets(dir string) (mounts []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if file := filepath.Join(dir, entry.Name()); entry.Type()&fs.ModeSocket != 0 && !strings.Contains(entry.Name(), "ipc") {
			mounts = append(mounts, "--ro-bind-try", file, file)
		}
	}
	return mounts
}

// Over returns the confinement in which the tree shows through these layers.
func (v *View) Over(l Layers) proc.Confinement { return overlay{v, l} }

type overlay struct {
	*View
	Layers
}

// isolation leaves a program no privilege with which to undo its mounts, and no sight of other processes.
var isolation = strings.Fields("--unshare-user --unshare-pid --unshare-ipc --cap-drop ALL --ro-bind / / --dev /dev --proc /proc")

func (l Layers) mount(root string) []string {
	mount := []string{"--overlay-src", root}
	for _, lower := range slices.Backward(l.Lowers) {
		mount = append(mount, "--overlay-src", lower)
	}
	return append(mount, "--overlay", l.Upper, l.Work, root)
}

func (o overlay) Start(cmd *exec.Cmd, start func() error) (ran func() error, err error) {
	bwrap, err := exec.LookPath("bwrap")
	if err = cmp.Or(cmd.Err, err); err != nil {
		return nil, err
	}
	if _, err := os.Lstat(paths.Through(o.root, append([]string{o.Upper}, o.Lowers...), paths.From(cmd.Dir, cmd.Path))); err != nil {
		return nil, err
	}
	// bwrap fails with the status of a failed test. It writes one here only if the program was started.
	status, report, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer report.Close()
	cmd.Args = slices.Concat([]string{"bwrap", "--json-status-fd", "3"}, isolation, o.mounts, o.mount(o.root),
		[]string{"--chdir", cmp.Or(cmd.Dir, o.root), "--", cmd.Path}, cmd.Args[1:])
	cmd.Path, cmd.Dir, cmd.ExtraFiles = bwrap, "/", []*os.File{report}
	if o.tmp != "" {
		cmd.Env = append(cmd.Env, "TMPDIR="+o.tmp)
	}
	if err := start(); err != nil {
		status.Close()
		return nil, err
	}
	return func() error {
		defer status.Close()
		_ = status.SetReadDeadline(time.Now().Add(time.Second))
		if said, _ := io.ReadAll(status); !bytes.Contains(said, []byte("exit-code")) {
			return errors.New("the program could not be started in the sandbox")
		}
		return nil
	}, nil
}

// tryOverlay finds out whether the tree can be put under an overlay that is kept in bugbot's cache.
func (s *Sandbox) tryOverlay() error {
	if _, err := exec.LookPath("bwrap"); err != nil {
		return err
	}
	cache, err := userdirs.Cache()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(cache, "trial-")
	if err != nil {
		return err
	}
	l := Layers{Upper: filepath.Join(dir, "upper"), Work: filepath.Join(dir, "work")}
	defer func() { _ = paths.RemoveAll(dir) }()
	if err := errors.Join(os.Mkdir(l.Upper, 0o700), os.Mkdir(l.Work, 0o700), Whiteout(filepath.Join(l.Upper, "gone"))); err != nil {
		return err
	}
	mounts := l.mount(s.root)
	if s.Mode == Strict {
		mounts = append(mounts, "--unshare-net")
	}
	return try(context.Background(), mounts, s.root)
}

func try(ctx context.Context, mounts []string, dir string) error {
	argv := slices.Concat([]string{"bwrap"}, isolation, mounts, []string{"--chdir", dir, "--", "/bin/sh", "-c", ":"})
	out, err := proc.Capture(ctx, proc.Cmd{Argv: argv, Timeout: probeTimeout}, 1<<10)
	if err == nil && out.Exit != 0 {
		return errors.New(text.Line(strings.TrimRight(proc.Tail(string(out.Stderr), 1), ".")))
	}
	return err
}
