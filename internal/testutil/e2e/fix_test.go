//go:build agents

package e2e

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

func TestProveAndFixLeaveGitAlone(t *testing.T) {
	for _, p := range programs {
		t.Run(p.need, func(t *testing.T) {
			testenv.Need(t, p.need)
			r := newRepo(t, mock.Start(t, p.model), nil)
			r.write(map[string]string{"staged.md": "Not yet committed.\n"})
			r.exits(0, "git", "add", "staged.md")
			mark := filepath.Join(t.TempDir(), "hook")
			for _, hook := range []string{"pre-commit", "post-checkout", "post-index-change", "reference-transaction"} {
				r.write(map[string]string{".git/hooks/" + hook: "#!/bin/sh\ntouch '" + mark + "'\n"})
				r.exits(0, "chmod", "+x", ".git/hooks/"+hook)
			}
			before := r.files(".git")

			out := r.exits(0, binary, "run", "--all", "--agent", p.spec)
			if !strings.Contains(out, "Fixed 1 bug") || !strings.Contains(out, "with 1 regression test") {
				t.Errorf("the run reports no proven fix:\n%s", out)
			}
			if got := r.files("."); got["cart.go"] != cart(fixed)["cart.go"] || got[proofFile] != proof {
				t.Errorf("the tree has this code and test:\n%s\n%s", got["cart.go"], got[proofFile])
			}
			if !maps.Equal(before, r.files(".git")) {
				t.Error("the run changed something in .git")
			}
			if _, err := os.Stat(mark); err == nil {
				t.Error("the run set off a git hook")
			}
			// The hooks must work without bugbot, or the check above shows nothing.
			r.exits(0, "git", "add", "cart.go")
			if _, err := os.Stat(mark); err != nil {
				t.Errorf("git itself ran no hook: %v", err)
			}
		})
	}
}

// files returns the text of every file under a folder of the repository.
func (r repo) files(dir string) map[string]string {
	r.t.Helper()
	texts, root := map[string]string{}, os.DirFS(filepath.Join(r.dir, dir))
	err := fs.WalkDir(root, ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := fs.ReadFile(root, path)
		texts[path] = string(data)
		return err
	})
	if err != nil {
		r.t.Fatal(err)
	}
	return texts
}
