package patrol

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/bugbot/bugbot/internal/agent/transcript"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/base/userdirs"
	"github.com/bugbot/bugbot/internal/repo/git"
)

// gitSettings keep git from running a helper that an address names, from leaving
// a process behind, and from logging a command line that may contain a password.
var gitSettings = []string{
	"core.logAllRefUpdates=false", "core.autocrlf=false",
	"protocol.ext.allow=never", "submodule.recurse=false", "gc.autoDetach=false", "maintenance.autoDetach=false",
}

func runGit(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	return git.Runner{Dir: dir, Settings: gitSettings, Env: append(env, "GIT_LFS_SKIP_SMUDGE=1"), Timeout: 30 * time.Minute}.Run(ctx, args...)
}

// inClone runs git on the patrol's own clone. The folders are named, so that git never
// falls back to an enclosing repository when the clone is missing or damaged.
func (s *Checkout) inClone(ctx context.Context, args ...string) (string, error) {
	return runGit(ctx, s.Clone, []string{"GIT_DIR=" + filepath.Join(s.Clone, ".git"), "GIT_WORK_TREE=" + s.Clone}, args...)
}

// pin brings the clone to the commit that the branch is at now, and returns that commit.
func (s *Checkout) pin(ctx context.Context) (commit string, err error) {
	heads, err := runGit(ctx, filepath.Dir(s.StateFile), []string{"GIT_DIR=" + os.DevNull}, "ls-remote", "--", s.remote.address, "refs/heads/"+s.Branch)
	if err != nil {
		return "", s.remote.unreachable(err)
	}
	tip := ""
	for line := range strings.Lines(heads) {
		if id, ref, _ := strings.Cut(strings.TrimSpace(line), "\t"); ref == "refs/heads/"+s.Branch {
			tip = id
		}
	}
	if tip == "" {
		return "", fault.Causef("%s has no branch %q", s.remote.name, s.Branch).
			Remedyf("Check its name, or leave --branch out for the default branch.")
	}
	commit, err = s.update(ctx, tip)
	if err == nil || ctx.Err() != nil {
		return commit, err
	}
	// The remote answers, so the clone may be at fault, as after a crash in the middle of a fetch.
	if err := os.RemoveAll(s.Clone); err != nil {
		return "", fmt.Errorf("remove the damaged clone: %w", err)
	}
	return s.update(ctx, tip)
}

func (s *Checkout) update(ctx context.Context, tip string) (commit string, err error) {
	if _, err := os.Stat(filepath.Join(s.Clone, ".git", "config")); errors.Is(err, fs.ErrNotExist) {
		format := map[int]string{40: "sha1", 64: "sha256"}[len(tip)]
		if err := os.MkdirAll(s.Clone, 0o700); err != nil {
			return "", fmt.Errorf("make the clone: %w", err)
		}
		if _, err := runGit(ctx, s.Clone, nil, "init", "--quiet", "--template=", "--object-format="+format); err != nil {
			return "", err
		}
	}
	tracking := "refs/remotes/origin/" + s.Branch
	_, err = s.inClone(ctx, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--update-shallow",
		"--", s.remote.address, "+refs/heads/"+s.Branch+":"+tracking)
	if err != nil {
		return "", s.remote.unreachable(err)
	}
	if commit, err = s.inClone(ctx, "rev-parse", "--verify", tracking+"^{commit}"); err != nil {
		return "", err
	}
	for _, args := range [][]string{
		{"config", "--", "remote.origin.url", s.remote.name},
		{"config", "--", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*"},
		{"symbolic-ref", "HEAD", "refs/heads/" + s.Branch},
		{"reset", "--quiet", "--hard", commit, "--"},
		{"clean", "--quiet", "-ffdx"},
	} {
		if _, err := s.inClone(ctx, args...); err != nil {
			return "", fmt.Errorf("check out %.7s in %s: %w", commit, s.Clone, err)
		}
	}
	return commit, nil
}

// Code returns the folder to read the state against: the clone, or if that has been pruned, one with no code.
func (s *Checkout) Code() (string, error) {
	if _, err := os.Stat(filepath.Join(s.Clone, ".git", "HEAD")); err == nil {
		return s.Clone, nil
	}
	return userdirs.Cache("patrol", "empty")
}

// keepFor is how long a transcript is kept, and a clone that is no longer scanned.
const keepFor = 30 * 24 * time.Hour

// prune removes the checkout's old transcripts, and the clones and transcripts of patrols that were
// given up. No state is removed. Whatever cannot be removed is left for the next scan.
func (s *Checkout) prune(now time.Time) {
	old := func(file string) bool {
		info, err := os.Lstat(file)
		return err == nil && now.Sub(info.ModTime()) > keepFor
	}
	_ = os.Chtimes(s.mark(), now, now)
	for _, file := range paths.Glob(transcripts(s.Clone), "*.txt") {
		if old(file) {
			_ = os.Remove(file)
		}
	}
	for _, mark := range paths.Glob(s.clones, "*/*"+cloneMark) {
		if !old(mark) {
			continue
		}
		l := flock.New(mark)
		if free, _ := l.TryLock(); !free {
			continue
		}
		dir := strings.TrimSuffix(mark, cloneMark)
		for _, clone := range paths.Glob(dir, "*") {
			_ = os.RemoveAll(transcripts(clone))
		}
		_ = os.RemoveAll(dir)
		_ = l.Unlock() // the file stays, as another patrol may be waiting to lock it
	}
}

// transcripts returns the folder of a clone's transcripts, or "".
func transcripts(clone string) string {
	folder, err := transcript.Open(clone)
	if err != nil {
		return ""
	}
	return filepath.Dir(folder.Path("any"))
}
