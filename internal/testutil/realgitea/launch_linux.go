package realgitea

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

const nobody = 65534

const settings = `[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %d
ROOT_URL = %s/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
`

func (s *Server) launch() {
	s.t.Helper()
	dir := s.install()
	admin := []string{"admin", "user", "create", "--admin", "--username", string(Admin), "--password", password, "--email", "keeper@example.com", "--must-change-password=false"}
	for _, args := range [][]string{{"migrate"}, admin} {
		if out, err := command(dir, args...).CombinedOutput(); err != nil {
			s.t.Fatalf("gitea %s: %v\n%s", args[0], err, out)
		}
	}
	ended := s.serve(command(dir, "web"))
	client := http.Client{Timeout: 5 * time.Second}
	s.await("Gitea to start", func() bool {
		select {
		case <-ended:
			s.t.Fatal("Gitea ended as it started")
		default:
		}
		reply, err := client.Get(s.url + "/api/healthz")
		return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK
	})
}

// install returns a folder with the program and its settings. Root's own folders may be closed to the user that runs it.
func (s *Server) install() string {
	s.t.Helper()
	root, parent := os.Getuid() == 0, ""
	if root {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "gitea")
	s.must(err)
	s.t.Cleanup(func() { os.RemoveAll(dir) })

	program, err := exec.LookPath("gitea")
	s.must(err)
	s.must(exec.Command("install", "-m", "755", program, filepath.Join(dir, "gitea")).Run())

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	s.must(listener.Close())
	s.url = "http://" + listener.Addr().String()
	ini := filepath.Join(dir, "app.ini")
	s.must(os.WriteFile(ini, fmt.Appendf(nil, settings, listener.Addr().(*net.TCPAddr).Port, s.url), 0o600))
	if root {
		s.must(os.Chown(dir, nobody, nobody))
		s.must(os.Chown(ini, nobody, nobody))
	}
	return dir
}

func command(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(dir, "gitea"), append([]string{"-w", dir, "-c", filepath.Join(dir, "app.ini")}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "TMPDIR=" + dir, "USER=gitea", "PATH=" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if os.Getuid() == 0 { // Gitea refuses to run as root
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

// serve runs cmd until the test ends. The channel closes when cmd has ended.
func (s *Server) serve(cmd *exec.Cmd) <-chan struct{} {
	s.t.Helper()
	var log bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &log, &log, time.Second
	started, ended := make(chan error), make(chan struct{})
	go func() {
		// Pdeathsig fires when the thread that started the process ends, so that thread must last.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(ended)
		started <- cmd.Start()
		_ = cmd.Wait()
	}()
	s.must(<-started)
	s.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-ended
		if s.t.Failed() {
			s.t.Logf("Gitea's log:\n%s", &log)
		}
	})
	return ended
}
