package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/repo/git"
)

// Request is a scope as the user gave it. With nothing set it asks for the automatic scope: the change
// against the default branch, or everything when nothing differs.
type Request struct {
	Dir   string   // the working directory, from which Paths start; "" is the root
	Paths []string // alone, these files whole; with a change, only its part in them

	All                 bool
	Base, Range, Branch string
	Staged              bool

	// BaseName, with Range, is the branch whose tip its first commit is. Settings are then trusted from there, and not from the merge base.
	BaseName string

	// Fallback is a commit. The automatic scope takes it as the base when nothing differs
	// from the default branch, it is in HEAD's history, and something differs from it.
	Fallback string
}

// View is a resolved scope.
type View struct {
	Name       string    // such as "everything", "changes against main" or "a.go, pkg/"
	Snapshot   *Snapshot // the code under review
	Base       *Snapshot // what a change is compared with; nil for other scopes
	BaseCommit string    // "" without Base, and before the first commit
	BaseName   string    // what a person calls it, such as "main"
	Live       bool      // Snapshot equals the working tree
	Paths      []string  // relative to the root; nil for no limit

	// Trusted may be set on a scope that is no change. A file that would be reviewed there stays in review, as with Base.
	Trusted *Snapshot

	headCommit string
	trusted    string // if not "", the commit to trust in place of the base
}

func (q Request) check(isGit bool) error {
	var flags []string
	for flag, set := range map[string]bool{
		"--all": q.All, "--base": q.Base != "", "--range": q.Range != "", "--branch": q.Branch != "", "--staged": q.Staged,
	} {
		if set {
			flags = append(flags, flag)
		}
	}
	slices.Sort(flags)
	switch {
	case len(flags) > 1:
		return fault.Causef("%s name different scopes", strings.Join(flags, " and ")).Remedyf("Pass only one of them.")
	case q.All && len(q.Paths) > 0:
		return fault.New("--all and a PATH name different scopes", "Pass only one of them.")
	case len(flags) == 1 && !q.All && !isGit:
		return fault.Causef("%s needs a git repository, and this folder is in none", flags[0]).Remedyf("Pass a PATH or --all.")
	}
	return nil
}

// Resolve takes the snapshots that a request calls for.
func (r *Repo) Resolve(ctx context.Context, q Request) (*View, error) {
	if err := q.check(r.Git); err != nil {
		return nil, err
	}
	var c *change
	var tree *Snapshot
	g, running := errgroup.WithContext(ctx)
	g.Go(func() (err error) { c, err = r.findChange(running, q); return err })
	g.Go(func() (err error) { tree, err = r.Snapshot(running); return err })
	if err := g.Wait(); err != nil {
		return nil, err
	}
	v, err := r.view(ctx, c, tree)
	if err == nil && c != nil && c.automatic && !v.differs() {
		v, err = r.fallBack(ctx, q.Fallback, tree)
	}
	if err != nil {
		return nil, err
	}
	if c != nil {
		v.headCommit, v.trusted = c.headCommit, c.trusted
	}
	return v, r.limit(v, q)
}

// A change is two trees to compare, before any file is read.
type change struct {
	name       string // "" when there is no default branch to compare with
	baseName   string
	baseCommit string
	headCommit string // "" for HEAD
	trusted    string
	base       []git.Entry
	head       []git.Entry // unless working
	working    bool        // the later side is the working tree
	automatic  bool
}

// findChange returns nil for a scope that is no change.
func (r *Repo) findChange(ctx context.Context, q Request) (*change, error) {
	switch {
	case q.Staged:
		return r.staged(ctx)
	case q.Base != "":
		return r.between(ctx, "changes against "+q.Base, q.Base, "")
	case q.Range != "":
		from, to, ok := strings.Cut(strings.Replace(q.Range, "...", "..", 1), "..")
		if !ok {
			return nil, fault.Causef("%q is not a range", q.Range).Remedyf("Write it as A...B, such as main...HEAD.")
		}
		c, err := r.between(ctx, "changes in "+q.Range, cmp.Or(from, "HEAD"), cmp.Or(to, "HEAD"))
		if err == nil && q.BaseName != "" {
			c.name, c.baseName, c.trusted = "changes against "+q.BaseName, q.BaseName, from
		}
		return c, err
	case q.Branch != "":
		return r.branch(ctx, q.Branch)
	case q.All || len(q.Paths) > 0 || !r.Git:
		return nil, nil
	}
	head, err := r.git.Commit(ctx, "HEAD")
	if err != nil || head == "" {
		return nil, err
	}
	name, commit, err := r.git.DefaultBranch(ctx)
	if err != nil {
		return nil, err
	}
	if name == "" {
		return &change{automatic: true}, nil
	}
	c := &change{name: "changes against " + name, baseName: name, working: true, automatic: true}
	return c, r.setBase(ctx, c, commit, head, name+" and HEAD")
}

func (r *Repo) staged(ctx context.Context) (*change, error) {
	index, err := r.git.Committing().Staged(ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(index, func(e git.Entry) bool { return e.Conflict }); i >= 0 {
		return nil, fault.Causef("%s has an unresolved conflict, so nothing is staged for it", index[i].Path).
			Remedyf("Resolve it and run `git add`, or leave out --staged.")
	}
	c := &change{name: "staged changes", baseName: "HEAD", head: index}
	if c.baseCommit, err = r.git.Commit(ctx, "HEAD"); err == nil && c.baseCommit != "" {
		c.base, err = r.git.Tree(ctx, c.baseCommit)
	}
	return c, err
}

func (r *Repo) branch(ctx context.Context, branch string) (*change, error) {
	name, _, err := r.git.DefaultBranch(ctx)
	if err != nil {
		return nil, err
	}
	if name == "" {
		return nil, fault.Causef("there is no default branch to compare %s with", branch).
			Remedyf("Name one, as in --range develop...%s.", branch)
	}
	if local, _ := r.git.Commit(ctx, branch); local == "" {
		if remote, _ := r.git.Commit(ctx, "origin/"+branch); remote != "" {
			branch = "origin/" + branch
		}
	}
	return r.between(ctx, "changes on "+branch+" against "+name, name, branch)
}

// between returns the change from the merge base of two revisions to the second, or to the working tree if that is "".
func (r *Repo) between(ctx context.Context, name, from, to string) (*change, error) {
	c := &change{name: name, working: to == ""}
	to = cmp.Or(to, "HEAD")
	a, err := r.commit(ctx, from)
	if err != nil {
		return nil, err
	}
	b, err := r.commit(ctx, to)
	if err == nil && !c.working {
		c.head, err = r.git.Tree(ctx, b)
	}
	if err != nil {
		return nil, err
	}
	c.headCommit, c.baseName = b, from
	if from == a {
		c.baseName = fmt.Sprintf("%.7s", a)
	}
	return c, r.setBase(ctx, c, a, b, from+" and "+to)
}

const deepen = "Run `git fetch --unshallow` (in GitHub Actions, check out with fetch-depth: 0), or pass --all."

func (r *Repo) commit(ctx context.Context, rev string) (string, error) {
	id, err := r.git.Commit(ctx, rev)
	switch {
	case err != nil || id != "":
		return id, err
	case rev == "HEAD":
		return "", fault.New("this branch has no commit yet, so there is nothing to compare with",
			"Pass --all or --staged.")
	case r.git.Shallow(ctx):
		return "", fault.Causef("%q names no commit in this shallow clone", rev).Remedyf("Fetch that branch. %s", deepen)
	}
	return "", fault.Causef("%q names no commit in this repository", rev).
		Remedyf("Check its spelling, or fetch it with `git fetch`.")
}

func (r *Repo) setBase(ctx context.Context, c *change, a, b, names string) (err error) {
	c.baseCommit, err = r.git.MergeBase(ctx, a, b)
	switch {
	case err != nil:
		return err
	case c.baseCommit == "" && r.git.Shallow(ctx):
		return fault.Causef("%s have no merge base in this shallow clone", names).Remedyf(deepen)
	case c.baseCommit == "":
		return fault.Causef("%s have no merge base: their histories are unrelated", names).
			Remedyf("Pass --base with an earlier commit of this history, or --all.")
	}
	c.base, err = r.git.Tree(ctx, c.baseCommit)
	return err
}

func (r *Repo) view(ctx context.Context, c *change, tree *Snapshot) (*View, error) {
	if c == nil || c.name == "" {
		return &View{Name: "everything", Snapshot: tree, Live: true}, nil
	}
	v := &View{Name: c.name, Snapshot: tree, BaseCommit: c.baseCommit, BaseName: c.baseName}
	var err error
	if !c.working {
		if v.Snapshot, err = r.fromEntries(ctx, c.head, tree); err != nil {
			return nil, err
		}
	}
	v.Live = v.Snapshot.ID == tree.ID
	if v.Base, err = r.fromEntries(ctx, c.base, v.Snapshot); err != nil {
		return nil, err
	}
	v.Snapshot, err = r.widen(ctx, v.Snapshot, v.Base)
	return v, err
}

// fallBack returns the automatic scope of a tree that equals the default branch.
func (r *Repo) fallBack(ctx context.Context, commit string, tree *Snapshot) (*View, error) {
	if id, _ := r.git.Commit(ctx, commit); id != "" {
		c, err := r.between(ctx, fmt.Sprintf("changes since %.7s", id), id, "")
		if err == nil && c.baseCommit == id {
			if v, err := r.view(ctx, c, tree); err == nil && v.differs() {
				return v, nil
			}
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return r.view(ctx, nil, tree)
}

// differs reports whether v is a change to more than bugbot's settings.
func (v *View) differs() bool {
	if v.Base == nil {
		return false
	}
	found := len(v.movedSubmodules()) > 0
	v.eachChange(func(now, old *File) { found = found || cmp.Or(now, old).Path != configName })
	return found
}

// eachChange visits the files whose text is not that of the base, with nil for the side that lacks one.
// The files of a submodule are not compared; its commit is.
func (v *View) eachChange(visit func(now, old *File)) {
	pair(v.Snapshot, v.Base, func(now, old *File) {
		if (now == nil || old == nil || !now.sameText(*old)) && (now != nil && now.Reason != Submodule || old != nil && old.Reason != Submodule) {
			visit(now, old)
		}
	})
}

// movedSubmodules returns the submodules that were added, removed or set to another commit.
func (v *View) movedSubmodules() []string {
	var dirs []string
	for dir, commit := range v.Base.submodules {
		if v.Snapshot.submodules[dir] != commit {
			dirs = append(dirs, dir)
		}
	}
	for dir, commit := range v.Snapshot.submodules {
		if _, had := v.Base.submodules[dir]; !had && commit != "" {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
