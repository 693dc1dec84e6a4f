package main

import (
	"os"
	"regexp"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { scriptCommands["await"] = cmdAwait }

// await FILE REGEXP waits until a file that a background program writes has a match.
func cmdAwait(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(args[1])
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if data, _ := os.ReadFile(ts.MkAbs(args[0])); pattern.Match(data) {
			return
		} else if time.Now().After(deadline) {
			ts.Fatalf("no match for %s in:\n%s", args[1], data)
		}
	}
}
