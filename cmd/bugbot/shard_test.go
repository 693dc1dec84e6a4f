package main

import (
	"regexp"
	"slices"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { scriptCommands["samerows"] = cmdSameRows }

// samerows A B checks that two JSON lists of lists hold the same rows, in any order.
func cmdSameRows(ts *testscript.TestScript, _ bool, args []string) {
	rows := func(name string) []string {
		return slices.Sorted(slices.Values(regexp.MustCompile(`\[[^\[\]]+\]`).FindAllString(ts.ReadFile(name), -1)))
	}
	if a, b := rows(args[0]), rows(args[1]); len(a) == 0 || !slices.Equal(a, b) {
		ts.Fatalf("the rows differ:\n%q\n%q", a, b)
	}
}
