//go:build unix

package worker

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/bugbot/bugbot/internal/testutil/fakegithub"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

func TestInitialize(t *testing.T) {
	a := newRig(t, 1).send(http.MethodGet, "/v1/initialize", "", "")
	const want = `{"bot":"bug-bot","capabilities":["run","progress","bug-scan"],"minimum_protocol":1,"protocol":1,"version":"v1.2.3"}`
	if a.lines.Scan(); a.status != http.StatusOK || a.contentType != "application/json" || a.lines.Text() != want {
		t.Errorf("got %d, %s: %s", a.status, a.contentType, a.lines.Text())
	}
}

func TestStatuses(t *testing.T) {
	r := newRig(t, 1)
	const asJSON, least = "application/json", `{"protocol":1}`
	for _, tt := range []struct {
		request, contentType, body string
		want                       int
	}{
		{"POST /v1/runs", asJSON, `{"protocol":1,"other":1}`, 400},
		{"POST /v1/runs", asJSON, `{"protocol":1,"agent":{"other":1}}`, 400},
		{"POST /v1/runs", asJSON, `{"protocol":1,"remote":"a","remote":"b"}`, 400},
		{"POST /v1/runs", asJSON, `{"protocol":"1"}`, 400},
		{"POST /v1/runs", asJSON, least + "{}", 400},
		{"POST /v1/runs", asJSON, "null", 400},
		{"POST /v1/runs", asJSON, "", 400},
		{"POST /v1/runs", asJSON, least + strings.Repeat(" ", 1<<20-len(least)+1), 400},
		{"POST /v1/runs", "text/plain", least, 415},
		{"POST /v1/runs", "", least, 415},
		{"POST /v1/runs", asJSON, `{"protocol":2,"other":1}`, 412},
		{"POST /v1/runs", asJSON, `{}`, 412},
		{"GET /v1/runs", "", "", 405},
		{"GET /v1/shutdown", "", "", 405},
		{"GET /v2/initialize", "", "", 404},
		{"POST /v1/runs", asJSON, least + strings.Repeat(" ", 1<<20-len(least)), 200},
	} {
		method, path, _ := strings.Cut(tt.request, " ")
		if got := r.send(method, path, tt.contentType, tt.body).status; got != tt.want {
			t.Errorf("%s with %.50s: got %d, want %d", tt.request, tt.body, got, tt.want)
		}
	}
}

func TestARunScansVerifiesAndFiles(t *testing.T) {
	r := newRig(t, 0)
	hub := fakegithub.Start(filepath.Join(r.home, "shop"))
	defer hub.Close()
	t.Setenv(fakegithub.TokenVariable, fakegithub.Token)
	r.request["host"], r.request["repo"] = hub.URL, fakegithub.Repo
	r.request["verify"] = []string{"git", "config", "--file", filepath.Join(r.home, "verified"), "a.b", "c"}
	r.finish(r.run(), "complete")
	if posted := hub.Posted(); len(posted) != 1 || !strings.Contains(posted[0].Title, "Divides by zero") {
		t.Errorf("posted %+v", posted)
	}
	for _, pattern := range []string{"verified", "set-key", "set-calm", "set-big", "set-high", "work/*/*/shop/a.rb", "kept/*/*/bugbot-state.json"} {
		if len(r.glob(pattern)) != 1 {
			t.Errorf("there is no %s", pattern)
		}
	}
}

func TestAFailedRunEndsInAnErrorAndFreesTheWorker(t *testing.T) {
	r := newRig(t, 1)
	for _, tt := range []struct {
		field string
		value any
		want  string
	}{
		{"remote", "", "names no remote"},
		{"branch", "other", "has no branch"},
		{"agent", object{}, "names no agent"},
		{"agent", object{"command": []string{"git", "version"}}, "failed to start 3 times"},
	} {
		was := r.request[tt.field]
		r.request[tt.field] = tt.value
		if got := r.finish(r.run(), "error").Error; !strings.Contains(got, tt.want) {
			t.Errorf("got %q, want %q", got, tt.want)
		}
		r.request[tt.field] = was
	}
	r.finish(r.run(), "complete")
}

func TestADisconnectCancelsTheScan(t *testing.T) {
	r := newRig(t, 1)
	a, agent := r.held()
	if got := r.run().status; got != http.StatusConflict {
		t.Errorf("a second run got %d", got)
	}
	check(t, a.hangUp())
	pid, err := strconv.Atoi(agent)
	check(t, err)
	r.await(func() bool { return syscall.Kill(pid, 0) != nil })
	r.release()
	r.await(func() bool {
		a = r.run()
		return a.status != http.StatusConflict
	})
	r.finish(a, "complete")
}

func TestShutdownLetsTheStreamFinish(t *testing.T) {
	r := newRig(t, 1)
	a, _ := r.held()
	if got := r.send(http.MethodPost, "/v1/shutdown", "", "").status; got != http.StatusAccepted {
		t.Errorf("got %d", got)
	}
	if got := r.run().status; got != http.StatusConflict {
		t.Errorf("a later run got %d", got)
	}
	r.release()
	r.finish(a, "complete")
	if <-r.ended; r.err != nil || exists(r.socket) {
		t.Errorf("got %v; the socket is there: %v", r.err, exists(r.socket))
	}
}

func TestASignalCancelsTheScan(t *testing.T) {
	r := newRig(t, 1)
	a, _ := r.held()
	r.signal()
	r.finish(a, "canceled")
	if <-r.ended; !errors.Is(r.err, context.Canceled) || exists(r.socket) {
		t.Errorf("got %v; the socket is there: %v", r.err, exists(r.socket))
	}
}

func TestOnlyAStaleSocketIsReplaced(t *testing.T) {
	testenv.Home(t)
	path := socketPath(t)
	refused := func(want string) {
		t.Helper()
		if _, err := Listen(path); err == nil || !strings.Contains(err.Error(), want) || !exists(path) {
			t.Fatalf("got %v, want %q and the file kept", err, want)
		}
	}
	check(t, os.WriteFile(path, nil, 0o600))
	refused("is no socket")
	check(t, os.Remove(path))
	check(t, os.Symlink("elsewhere", path))
	refused("is no socket")
	check(t, os.Remove(path))

	other, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	check(t, err)
	refused("another program listens")
	other.SetUnlinkOnClose(false)
	check(t, other.Close())

	defer syscall.Umask(syscall.Umask(0))
	s, err := Listen(path)
	check(t, err)
	defer s.lock.Close()
	defer s.listener.Close()
	info, err := os.Lstat(path)
	if check(t, err); info.Mode() != fs.ModeSocket|0o600 || syscall.Umask(0) != 0 {
		t.Errorf("the mode is %v, or the umask was not put back", info.Mode())
	}
	refused("another program listens")
}
