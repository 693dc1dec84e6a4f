package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"

	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

func init() { scriptCommands["action"] = cmdAction }

type actionStep struct {
	ID, If, Run string
	Env         map[string]string
}

func actionSteps() ([]actionStep, error) {
	data, err := os.ReadFile("../../action.yml")
	if err != nil {
		return nil, err
	}
	var action struct{ Runs struct{ Steps []actionStep } }
	err = yaml.Unmarshal(data, &action)
	return action.Runs.Steps, err
}

// action STATUS [INPUT=VALUE]... runs the steps of action.yml as a runner would, less the build, and checks how they end.
// In a value, \n is a line break. The steps' outputs are left in $WORK/STEP.out.
func cmdAction(ts *testscript.TestScript, _ bool, args []string) {
	steps, err := actionSteps()
	ts.Check(err)
	bash, err := exec.LookPath("bash")
	ts.Check(err)
	values, work := map[string]string{}, ts.Getenv("WORK")
	set := func(prefix string, pairs []string) {
		for _, pair := range pairs {
			name, value, _ := strings.Cut(pair, "=")
			values["${{ "+prefix+name+" }}"] = strings.ReplaceAll(value, `\n`, "\n")
		}
	}
	set("inputs.", args[1:])
	ts.Setenv("RUNNER_TEMP", work)
	ts.Setenv("GITHUB_STEP_SUMMARY", filepath.Join(work, "summary.md"))
	var stdout strings.Builder
	status := "exit status 0"
	for _, step := range steps[1:] {
		if values["${{ "+strings.TrimSuffix(step.If, " == ''")+" }}"] != "" {
			continue
		}
		for name, expression := range step.Env {
			ts.Setenv(name, values[expression])
		}
		output := filepath.Join(work, step.ID+".out")
		ts.Setenv("GITHUB_OUTPUT", output)
		ts.Check(os.WriteFile(output, nil, 0o644))
		err := ts.Exec(bash, "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
		stdout.WriteString(ts.ReadFile("stdout") + ts.ReadFile("stderr"))
		if err != nil {
			status = err.Error()
			break
		}
		set("steps."+step.ID+".outputs.", strings.Split(ts.ReadFile(output), "\n"))
	}
	ts.Check(os.WriteFile(filepath.Join(work, "action.log"), []byte(stdout.String()), 0o644))
	if status != "exit status "+args[0] {
		ts.Fatalf("%s, want %s", status, args[0])
	}
}

func TestActionKeepsInputsOutOfItsScripts(t *testing.T) {
	steps, err := actionSteps()
	if err != nil || len(steps) == 0 {
		t.Fatal(steps, err)
	}
	for _, step := range steps {
		if strings.Contains(step.Run, "${{") {
			t.Errorf("step %s has an expression in its script", step.ID)
		}
	}
}

func TestActionBuildsBugbot(t *testing.T) {
	testenv.Slow(t)
	testenv.Need(t, "bash", "actionlint")
	steps, err := actionSteps()
	if err != nil {
		t.Fatal(err)
	}
	root, _ := filepath.Abs("../..")
	temp := t.TempDir()
	build := exec.CommandContext(t.Context(), "bash", "-ec", steps[0].Run+`"$(cat "$GITHUB_PATH")/bugbot" version`)
	build.Dir, build.Env = temp, append(os.Environ(), "GITHUB_ACTION_PATH="+root, "RUNNER_TEMP="+temp, "GITHUB_PATH="+filepath.Join(temp, "path"))
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// The examples are pointed at the local action, so that actionlint checks their inputs and outputs against it.
func TestWorkflowsPassActionlint(t *testing.T) {
	testenv.Need(t, "actionlint", "shellcheck")
	dir := t.TempDir()
	for _, folder := range []string{".git", ".github/workflows"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"action.yml", "examples/pull-request.yml", "examples/pull-request-reply.yml", "examples/code-scanning.yml", "examples/gitea.yml", "examples/nightly.yml"} {
		data, err := os.ReadFile("../../" + name)
		if err != nil {
			t.Fatal(err)
		}
		data = regexp.MustCompile(`uses: your-org/bugbot@\S+`).ReplaceAll(data, []byte("uses: ./"))
		if err := os.WriteFile(filepath.Join(dir, strings.Replace(name, "examples", ".github/workflows", 1)), data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	lint := exec.CommandContext(t.Context(), "actionlint")
	lint.Dir = dir
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("actionlint: %v\n%s", err, out)
	}

	steps, err := actionSteps()
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range steps {
		check := exec.CommandContext(t.Context(), "shellcheck", "--shell=bash", "-")
		check.Stdin = strings.NewReader(step.Run)
		if out, err := check.CombinedOutput(); err != nil {
			t.Errorf("shellcheck on step %s: %v\n%s", step.ID, err, out)
		}
	}
}
