package stockroom

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/bugbot/bugbot/internal/agent/answer"
	"github.com/bugbot/bugbot/internal/repo/source"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func unpacked(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "new folder")
	if err := Unpack(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestUnpackOverwritesNothing(t *testing.T) {
	dir := t.TempDir()
	mine := filepath.Join(dir, "go.mod")
	if err := os.WriteFile(mine, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := Unpack(dir); err == nil {
		t.Error("Unpack over an existing file succeeded")
	}
	if got := string(must(os.ReadFile(mine))); got != "mine" {
		t.Errorf("go.mod now holds %q", got)
	}
}

func TestAnswersAreLabelledAndQuoteTheCode(t *testing.T) {
	dir := unpacked(t)
	var labels map[string][]string
	if err := json.Unmarshal(must(os.ReadFile("testdata/labels.json")), &labels); err != nil {
		t.Fatal(err)
	}
	if got := Angles(); len(got) != 16 || !slices.Contains(got, "open-sweep") {
		t.Fatalf("Angles() = %v", got)
	}
	for _, angle := range Angles() {
		text, _ := Answer(angle)
		found, err := answer.ParseFindings(text)
		if err != nil || len(found.Reports) != len(labels[angle]) {
			t.Errorf("%s: %d reports for %d labels, error %v", angle, len(found.Reports), len(labels[angle]), err)
		}
		for _, r := range found.Reports {
			lines := source.Lines(must(os.ReadFile(filepath.Join(dir, r.File))))
			if _, ok := source.Locate(lines, r.Snippet, source.Range{Start: r.Line, End: r.EndLine}); !ok {
				t.Errorf("%s: the snippet of %q is not in %s", angle, r.Title, r.File)
			}
		}
	}
	if _, ok := Answer("../code"); ok {
		t.Error("an unknown angle has an answer")
	}
}

func TestEachBugHasAFixThatAppliesAndAProof(t *testing.T) {
	dir := unpacked(t)
	patches := must(filepath.Glob("testdata/fixes/*.patch"))
	if len(patches) != 14 {
		t.Fatalf("%d fixes, want 14", len(patches))
	}
	for _, patch := range patches {
		cmd := exec.CommandContext(t.Context(), "git", "apply", "--check", must(filepath.Abs(patch)))
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", patch, err, out)
		}
		bug := strings.TrimSuffix(filepath.Base(patch), ".patch")
		proof := must(txtar.ParseFile("testdata/proofs/" + bug + ".txtar"))
		if err := txtar.Write(proof, dir); err != nil || len(proof.Files) != 1 {
			t.Errorf("%s: %d files in the proof, error %v", bug, len(proof.Files), err)
		}
	}
}
