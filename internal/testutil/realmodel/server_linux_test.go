//go:build agents

package realmodel

import (
	"bytes"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

const modelName = "tiny.gguf"

// serve runs llama-server until the test ends, and returns its address, without a path.
func serve(t *testing.T, m model, flags ...string) string {
	t.Helper()
	testenv.Need(t, "llama-server")
	dir := folder(t, map[string]string{modelName: string(m.file())})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)

	cmd := exec.Command("llama-server", "--model", modelName, "--host", "127.0.0.1", "--port", port,
		"--parallel", "1", "--threads", "1", "--offline", "--no-webui")
	cmd.Args = append(cmd.Args, flags...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir}
	ended := launch(t, cmd)

	address, client := "http://127.0.0.1:"+port, http.Client{Timeout: 5 * time.Second}
	for late := time.After(time.Minute); ; {
		if reply, err := client.Get(address + "/health"); err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK {
			return address
		}
		select {
		case <-ended:
			t.Fatal("llama-server ended as it started")
		case <-late:
			t.Fatal("llama-server is not ready after a minute")
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// launch returns a channel that closes when cmd has ended.
func launch(t *testing.T, cmd *exec.Cmd) <-chan struct{} {
	t.Helper()
	var log bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = &log, &log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	started, ended := make(chan error), make(chan struct{})
	go func() {
		// Pdeathsig fires when the thread that started the process ends, so that thread must last.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(ended)
		started <- cmd.Start()
		_ = cmd.Wait()
	}()
	must(t, <-started)
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-ended
		if t.Failed() {
			t.Logf("the end of llama-server's log:\n%s", log.Bytes()[max(0, log.Len()-2000):])
		}
	})
	return ended
}

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
