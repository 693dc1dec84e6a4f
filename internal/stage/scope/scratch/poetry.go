package scratch

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// poetryEnv points Poetry at the environment that it keeps for the tree. That is named for the project's
// path, so in a copy Poetry would make an empty one. One variable can serve only one project and one environment.
func poetryEnv(root string, files []string) []string {
	locks := slices.DeleteFunc(slices.Clone(files), func(f string) bool { return path.Base(f) != "poetry.lock" })
	if len(locks) != 1 || os.Getenv("VIRTUAL_ENV") != "" || len(virtualenvs(root, files)) > 0 {
		return nil
	}
	caches, _ := os.UserCacheDir()
	cache := cmp.Or(os.Getenv("POETRY_CACHE_DIR"), filepath.Join(caches, "pypoetry"))
	dir := cmp.Or(os.Getenv("POETRY_VIRTUALENVS_PATH"), filepath.Join(cache, "virtualenvs"))
	sum := sha256.Sum256([]byte(filepath.Join(root, path.Dir(locks[0]))))
	found, _ := fs.Glob(os.DirFS(dir), "*-"+base64.URLEncoding.EncodeToString(sum[:])[:8]+"-py*")
	if len(found) != 1 {
		return nil
	}
	return []string{"VIRTUAL_ENV=" + filepath.Join(dir, found[0])}
}
