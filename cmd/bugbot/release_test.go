package main

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/bugbot/bugbot/state"
)

const released = "testdata/release"

// releaseFolder is absolute, as a script works in a folder of its own.
var releaseFolder = func() string { dir, _ := os.Getwd(); return dir + "/" + released }()

func init() {
	// released FOLDER TO copies a folder of what the first release wrote.
	scriptCommands["released"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(os.CopyFS(ts.MkAbs(args[1]), os.DirFS(releaseFolder+"/"+args[0])))
	}
}

func TestEveryReleasedCommandAndFlagIsTaken(t *testing.T) {
	data, err := os.ReadFile(released + "/commands.txt")
	if err != nil {
		t.Fatal(err)
	}
	valued := valuedFlags(commands())
	for line := range strings.Lines(string(data)) {
		args := strings.Fields(line)
		_, err := arrange(commands(), args)
		if err != nil { // it may need an argument
			_, err = arrange(commands(), append(args, "ID"))
		}
		if err != nil {
			t.Errorf("%s: %v", args[0], err)
		}
		for _, arg := range args {
			name, _, hadValue := strings.Cut(arg, "=")
			if flag, ok := strings.CutPrefix(name, "--"); ok && valued[flag] != hadValue {
				t.Errorf("%s of %s: takes a value is now %t", name, args[0], valued[flag])
			}
		}
	}
}

func TestAReleasedStateLosesNothingInASave(t *testing.T) {
	data, err := os.ReadFile(released + "/project/" + state.FileName)
	if err != nil {
		t.Fatal(err)
	}
	s, err := state.Decode("the state", data)
	if err != nil {
		t.Fatal(err)
	}
	saved, err := s.Encode()
	if err != nil {
		t.Fatal(err)
	}
	var before, after any
	if json.Unmarshal(data, &before) != nil || json.Unmarshal(saved, &after) != nil {
		t.Fatal("not JSON")
	}
	for _, path := range lost("", before, after) {
		t.Errorf("%s is lost or changed", path)
	}
}

// lost returns the paths of the values that after lacks. It may have more.
func lost(path string, before, after any) (paths []string) {
	switch before := before.(type) {
	case map[string]any:
		now, _ := after.(map[string]any)
		for key, value := range before {
			paths = append(paths, lost(path+"."+key, value, now[key])...)
		}
	case []any:
		now, _ := after.([]any)
		if len(now) != len(before) {
			return []string{path}
		}
		for i, value := range before {
			paths = append(paths, lost(fmt.Sprint(path, ".", i), value, now[i])...)
		}
	default:
		if !reflect.DeepEqual(before, after) {
			return []string{path}
		}
	}
	return paths
}
