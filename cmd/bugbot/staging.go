package main

import (
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/repo/git"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

// adviseStaging tells the user of --staged to stage a state file that git tracks.
// Hook programs set unstaged edits aside, so a hook would see the old state, and refuse the commit.
func adviseStaging(c *cli.Context, o bugbot.Options) {
	if !o.Scope.Staged || o.CI {
		return
	}
	file, err := bugbot.StatePath(c.Context, o)
	if err != nil {
		return
	}
	repo, err := git.Find(c.Context, filepath.Dir(file))
	if err != nil {
		return
	}
	name, _ := paths.InTree(repo.Root, file)
	index, _ := repo.Committing().Index(c.Context) // without it there is no advice
	if slices.ContainsFunc(index, func(e git.Entry) bool { return e.Path == name }) {
		stderr(c).Textf("%s is tracked, and a commit hook may see only what is staged of it.\nAfter `bugbot run --staged`, stage it too: %s",
			name, proc.Join([]string{"git", "add", ":/" + name}))
	}
}
