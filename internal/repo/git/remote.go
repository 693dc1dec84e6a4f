package git

import (
	"context"
	"slices"
	"strings"
)

// Remote returns the URL of the remote origin, or of the only remote, or "".
func (r Repo) Remote(ctx context.Context) (string, error) {
	out, err := r.text(ctx, "remote")
	names := strings.Fields(out)
	if slices.Contains(names, "origin") {
		names = []string{"origin"}
	}
	if err != nil || len(names) != 1 {
		return "", err
	}
	return r.text(ctx, "remote", "get-url", "--", names[0])
}

// Versions returns HEAD and the latest fifty commits of its history that changed a file, newest first.
func (r Repo) Versions(ctx context.Context, path string) ([]string, error) {
	head, err := r.Commit(ctx, "HEAD")
	if head == "" {
		return nil, err
	}
	out, err := r.text(ctx, "rev-list", "--max-count=50", head, "--", ":(literal)"+path)
	return slices.Compact(append([]string{head}, strings.Fields(out)...)), err
}

// Show returns a file as a commit has it, or nil if it has none.
func (r Repo) Show(ctx context.Context, commit, path string) ([]byte, error) {
	id, err := r.text(ctx, "rev-parse", "--verify", "--quiet", commit+":"+path)
	if id == "" {
		return nil, err
	}
	out, err := r.run(ctx, "cat-file", "blob", id)
	return out.Stdout, err
}
