package patrol

import (
	"io/fs"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bugbot/bugbot/internal/base/paths"
)

func TestAddresses(t *testing.T) {
	for _, tt := range []struct{ address, name, id string }{
		{"https://GitHub.com/Acme/Shop.git/", "https://GitHub.com/Acme/Shop.git/", "github.com/acme/shop"},
		{"https://me:s3cret@github.com:443/acme/shop", "https://github.com:443/acme/shop", "github.com/acme/shop"},
		{"https://s3cret@github.com/acme/shop?token=s3cret", "https://github.com/acme/shop", "github.com/acme/shop"},
		{"git@github.com:acme/shop.git", "git@github.com:acme/shop.git", "github.com/acme/shop"},
		{"ssh://git:s3cret@github.com:22/acme/shop", "ssh://git@github.com:22/acme/shop", "github.com/acme/shop"},
		{"https://example.com/@github.com/acme/shop", "https://example.com/@github.com/acme/shop", "example.com/@github.com/acme/shop"},
		{address: "https://me:s3cret/x@github.com/acme/shop"},
		{address: "me:s3cret@github.com/acme/shop"},
		{address: "ext::sh -c true"},
		{address: "-oOption=x:path"},
		{address: "ssh://-oOption=x/path"},
		{address: "other://s3cret@example.com/x"},
	} {
		switch r, err := parseRemote(tt.address, "."); {
		case tt.name == "" && (err == nil || strings.Contains(err.Error(), "s3cret")):
			t.Errorf("%s: got %v, want an error with no secret", tt.address, err)
		case tt.name != "" && (err != nil || r.name != tt.name || r.id() != tt.id):
			t.Errorf("%s: got %q, %q, %v", tt.address, r.name, r.id(), err)
		}
	}
}

func TestDiscovery(t *testing.T) {
	r := newRig(t)
	sub := filepath.Join(r.checkout, "sub")
	r.check(os.Mkdir(sub, 0o755))
	r.git(r.checkout, "checkout", "-q", "-b", "mine")
	want := func(source, name, branch string) {
		t.Helper()
		s, err := Open(t.Context(), Target{Source: source})
		if r.check(err); s.remote.name != name || s.Branch != branch {
			t.Errorf("%s: got %s of %s, want %s of %s", source, s.Branch, s.remote.name, branch, name)
		}
	}
	want(sub, r.remote, "trunk")
	want(r.remote, r.remote, "trunk")
	r.git(r.checkout, "remote", "rename", "origin", "upstream")
	want(sub, r.remote, "trunk")
	r.git(r.checkout, "remote", "add", "fork", "../fork")
	_, err := Open(t.Context(), Target{Source: sub})
	wantError(t, err, "none is origin")
	r.git(r.checkout, "remote", "remove", "fork")
	r.git(r.checkout, "remote", "remove", "upstream")
	want(sub, r.checkout, "mine")
	_, err = Open(t.Context(), Target{Source: sub, Branch: "a:refs/heads/b"})
	wantError(t, err, "cannot be the name of a branch")
}

func TestTheCloneFollowsTheRemoteAndMendsItself(t *testing.T) {
	r := newRig(t)
	hooks, ran := t.TempDir(), filepath.Join(t.TempDir(), "ran")
	for _, hook := range []string{"post-checkout", "reference-transaction", "post-index-change"} {
		r.check(os.WriteFile(filepath.Join(hooks, hook), []byte("#!/bin/sh\n: >'"+ran+"'\n"), 0o755))
	}
	r.git(r.checkout, "config", "--global", "core.hooksPath", hooks)
	r.git(r.remote, "config", "core.hooksPath", os.DevNull) // the test's own pushes
	const branch = "--upload-pack=é/x"
	s, err := Open(t.Context(), Target{Source: r.checkout, Branch: branch, Directory: r.checkout})
	r.check(err)
	r.check(os.WriteFile(filepath.Join(r.checkout, ".gitignore"), []byte("/shop-*\n"), 0o644))
	unlock, err := s.lock(t.Context())
	r.check(err)
	defer unlock()
	_, err = s.pin(t.Context())
	wantError(t, err, "has no branch")

	for i, damage := range []string{"stray", "a.rb", ".git/index.lock", ".git/HEAD"} {
		content := sound + strings.Repeat("\n", i)
		r.check(os.WriteFile(filepath.Join(r.checkout, "a.rb"), []byte(content), 0o644))
		r.git(r.checkout, "commit", "-q", "-a", "--amend", "-m", "rewritten")
		r.git(r.checkout, "push", "-q", "--force", "origin", "HEAD:refs/heads/"+branch)
		r.check(os.WriteFile(filepath.Join(r.checkout, "a.rb"), []byte("mine"), 0o644))
		commit, err := s.pin(t.Context())
		r.check(err)
		got, _ := os.ReadFile(filepath.Join(s.Clone, "a.rb"))
		mine, _ := os.ReadFile(filepath.Join(r.checkout, "a.rb"))
		if commit != r.git(r.checkout, "rev-parse", "HEAD") || string(got) != content || string(mine) != "mine" || r.git(s.Clone, "status", "--porcelain") != "" {
			t.Errorf("round %d: the clone has %q, and the checkout %q", i, got, mine)
		}
		r.check(os.WriteFile(filepath.Join(s.Clone, damage), []byte("junk"), 0o644))
	}
	if _, err := os.Stat(ran); err == nil {
		t.Error("a hook ran")
	}
}

func TestAPasswordReachesGitAndNothingElse(t *testing.T) {
	r := newRig(t)
	program, err := exec.LookPath("git")
	r.check(err)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(r.remote), "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if _, password, _ := req.BasicAuth(); password == "s3cret" {
			backend.ServeHTTP(w, req)
			return
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	s, err := Open(t.Context(), Target{Source: strings.Replace(server.URL, "//", "//me:s3cret@", 1) + "/shop.git"})
	r.check(err)
	r.settings.Once, r.settings.Scan.MaxSessions = true, 1
	r.check(s.Run(t.Context(), r.settings))
	r.check(os.RemoveAll(r.remote))
	err = s.Run(t.Context(), r.settings)
	wantError(t, err, "cannot fetch from "+server.URL)
	if said := err.Error() + strings.Join(r.notes, ""); strings.Contains(said, "s3cret") {
		t.Errorf("it said: %s", said)
	}
	r.check(filepath.WalkDir(filepath.Dir(r.remote), func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); strings.Contains(path+string(data), "s3cret") {
			t.Errorf("%s holds the password", path)
		}
		return err
	}))
}

func TestOldClonesAndTranscriptsArePruned(t *testing.T) {
	r := newRig(t)
	r.settings.Once, r.settings.Scan.MaxSessions = true, 1
	sites := map[string]*Checkout{}
	for _, branch := range []string{"given-up", "trunk", "recent"} {
		r.git(r.checkout, "push", "-q", "origin", "HEAD:refs/heads/"+branch)
		s, err := Open(t.Context(), Target{Source: r.checkout, Branch: branch})
		r.check(err)
		if sites[branch] = s; branch == "recent" {
			r.now = r.now.Add(20 * 24 * time.Hour)
		}
		r.check(s.Run(t.Context(), r.settings))
	}
	old := paths.Glob(transcripts(sites["trunk"].Clone), "*")
	r.now = r.now.Add(11 * 24 * time.Hour)
	r.check(r.once())
	for path, kept := range map[string]bool{
		sites["given-up"].Clone: false, sites["given-up"].StateFile: true, sites["recent"].Clone: true, sites["trunk"].Clone: true, old[0]: false,
	} {
		if _, err := os.Stat(path); (err == nil) != kept {
			t.Errorf("%s: %v, want kept = %v", path, err, kept)
		}
	}
}
