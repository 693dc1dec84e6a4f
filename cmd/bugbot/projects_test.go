package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

// TestProjects runs each script of testdata/projects twice: under the overlay, and with no bwrap on PATH,
// under Landlock. $SANDBOX is how bugbot names the one in force, and $PYTHON_INDEX has pytest.
func TestProjects(t *testing.T) {
	if os.Getenv("BUGBOT_TEST_PROJECTS") != "1" {
		t.Skip("make test-projects runs this")
	}
	programs := strings.Fields("git node pnpm yarn uv poetry cc as ld cmake ctest make mvn java")
	testenv.Need(t, append(programs, "bwrap", "npm", "rustc")...)
	programs = append(programs, strings.Fields("sh env cat cp ls sed tr expr uname dirname basename readlink which")...)
	// Launchers such as rustup and pyenv find nothing in a fresh home, so the scripts get the programs behind them.
	rust := filepath.Join(outputOf(t, "rustc", "--print", "sysroot"), "bin")
	poetry, _ := exec.LookPath("poetry")
	poetry, _ = filepath.EvalSymlinks(poetry)
	programs = append(programs, rust+"/cargo", rust+"/rustc", rust+"/rustdoc", filepath.Dir(poetry)+"/python3")

	registry := outputOf(t, "npm", "config", "get", "registry")
	vars := []string{
		"CI=", "PYTHON_INDEX=" + pythonIndex(t, os.Getenv("BUGBOT_TEST_WHEELS")),
		"pnpm_config_registry=" + registry, "YARN_NPM_REGISTRY_SERVER=" + registry, "YARN_ENABLE_TELEMETRY=0", "pnpm_config_update_notifier=false",
	}
	for _, name := range []string{"NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR", "HTTPS_PROXY", "NO_PROXY"} {
		if value := os.Getenv(name); value != "" {
			vars = append(vars, name+"="+value)
		}
	}
	run := func(kind, phrase string, programs []string) {
		t.Run(kind, func(t *testing.T) {
			params := scriptParams(t, "testdata/projects", programs...)
			params.Cmds = maps.Clone(params.Cmds)
			params.Cmds["fingerprint"] = cmdFingerprint
			params.Condition = func(name string) (bool, error) { return name == kind, nil }
			setup := params.Setup
			params.Setup = func(env *testscript.Env) error {
				err := setup(env)
				env.Vars = slices.Concat(env.Vars, vars, []string{"SANDBOX=" + phrase})
				return err
			}
			testscript.Run(t, params)
		})
	}
	run("overlay", "under a throwaway overlay", append(programs, "bwrap"))
	run("landlock", "under Landlock", programs)
}

// pythonIndex serves a folder of wheels as a package index, and returns its address.
func pythonIndex(t *testing.T, wheels string) string {
	t.Helper()
	if wheels == "" {
		t.Fatal("BUGBOT_TEST_WHEELS is not set; make test-projects sets it")
	}
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir(wheels)))
	mux.HandleFunc("/simple/{name}/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		files, _ := fs.Glob(os.DirFS(wheels), r.PathValue("name")+"-*.whl")
		for _, file := range files {
			fmt.Fprintf(w, `<a href="/%s">%[1]s</a>`, file)
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL + "/simple/"
}

func outputOf(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := exec.Command(program, args...).Output()
	if err != nil {
		t.Fatalf("%s: %v", program, err)
	}
	return strings.TrimSpace(string(out))
}

// fingerprint OUT PATH... writes a line for all that is under the paths: its name, mode, time and content.
func cmdFingerprint(ts *testscript.TestScript, _ bool, args []string) {
	var lines strings.Builder
	for _, top := range args[1:] {
		ts.Check(filepath.WalkDir(ts.MkAbs(top), func(file string, d fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			info, err := d.Info()
			ts.Check(err)
			var data []byte
			if d.Type().IsRegular() {
				data, err = os.ReadFile(file)
			}
			target, _ := os.Readlink(file)
			fmt.Fprintf(&lines, "%s %v %d %x %s\n", file, info.Mode(), info.ModTime().UnixNano(), sha256.Sum256(data), target)
			return err
		}))
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(lines.String()), 0o644))
}
