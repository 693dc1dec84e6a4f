package testrun

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

const goProject = `
-- go.work --
go 1.22
use .
-- go.mod --
module m
go 1.22
-- a/a_test.go --
package a
import ("fmt"; "os"; "strings"; "testing"; "time")
func TestPass(t *testing.T) { t.Log("chatter") }
func TestFail(t *testing.T) { t.Run("sub", func(t *testing.T) { t.Error("wrong sum") }) }
func TestSkip(t *testing.T) { t.Skip() }
func TestHollow(t *testing.T) { t.Run("sub", func(t *testing.T) { t.Skip() }) }
func TestPanic(t *testing.T) { panic("boom") }
func TestWaits(t *testing.T) { t.Parallel() }
func TestCrash(t *testing.T) { go panic("boom"); time.Sleep(time.Minute) }
func TestHang(t *testing.T) { time.Sleep(time.Minute) }
func TestEnv(t *testing.T) { if os.Getenv("SOME_API_KEY") != "" || os.Getenv("ADDED") != "1" { t.Fail() } }
func TestLoud(t *testing.T) { for range 3000 { fmt.Println(strings.Repeat("x", 99)) }; t.Error("the end") }
func TestMain(m *testing.M) { if os.Getenv("EARLY") != "" { panic("early") }; m.Run(); if os.Getenv("SWALLOW") != "" { os.Exit(0) } }
-- bad/bad_test.go --
package bad
var x int = "s"
-- none/none.go --
package none
-- apart/go.mod --
module apart
go 1.22
-- apart/a_test.go --
package apart
import "testing"
func TestPass(t *testing.T) {}
`

func TestGo(t *testing.T) {
	t.Setenv("SOME_API_KEY", "0123456789abcdef")
	root := unpack(t, goProject)
	play(t, root, "go test", []scenario{
		{"go test -run Pass|Skip ./a", Passed, "m/a.TestPass=passed, m/a.TestSkip=skipped", "ok"},
		{"cd a; go test -run Pass a_test.go", Passed, "m/a.TestPass=passed", ""},
		{"env SWALLOW=1 go test -C a -run Fail", Failed, "m/a.TestFail=failed, m/a.TestFail/sub=failed", "wrong sum"},
		{"go test -run Panic ./a", Failed, "m/a.TestPanic=failed", "boom"},
		{"go test -run Waits|Crash ./a", Failed, "m/a.TestCrash=failed", "boom"},
		{"go test -run Hollow ./a", NoTests, "m/a.TestHollow=skipped, m/a.TestHollow/sub=skipped", ""},
		{"go test -run Fail/other ./a ./none", NoTests, "m/a.TestFail=skipped", ""},
		{"go test -run Pass ./a ./bad", Broken, "m/a.TestPass=passed", "m/bad does not build: bad/bad_test.go:2"},
		{"env EARLY=1 go test ./a", Broken, "", "outside any test"},
		{"go test -run Hang -timeout 100ms ./a", TimedOut, "m/a.TestHang=timed-out", ""},
		{"cd apart; go test ./...", Passed, "apart.TestPass=passed", ""},
	})
	r := mustRun(t, root, "go test -run Pass|Env|Loud ./a", Options{Env: []string{"ADDED=1"}})
	if got := describe(r.Tests); got != "m/a.TestEnv=passed, m/a.TestLoud=failed, m/a.TestPass=passed" || r.Tests[1].File != "a/a_test.go" {
		t.Errorf("got %+v", r.Tests)
	}
	if len(r.Output) > keptHead+keptTail+100 || !strings.Contains(r.Output, "the end") || strings.Contains(r.Output, "chatter") {
		t.Errorf("the output of %d bytes is not a bounded account of the failure", len(r.Output))
	}
}

func TestStrictRunsComeFromNoCache(t *testing.T) {
	root := unpack(t, goProject)
	mustRun(t, root, "cd apart; go test .", Options{})
	if r := mustRun(t, root, "cd apart; go test .", Options{Strict: true}); r.Status != Passed || strings.Contains(r.Output, "(cached)") {
		t.Errorf("got %+v", r)
	}
}

func TestCommandsThatCannotStartAreBroken(t *testing.T) {
	root := t.TempDir()
	for reason, c := range map[string]Command{
		"no-such-runner is not installed": {Argv: []string{"no-such-runner"}},
		"./gone is not installed":         {Argv: []string{"./gone"}},
		"is empty":                        {},
		`folder ".."`:                     {Argv: []string{"go", "version"}, Dir: ".."},
		`folder "gone"`:                   {Argv: []string{"go", "version"}, Dir: "gone"},
	} {
		if r, err := Run(t.Context(), root, c, Options{}); err != nil || r.Status != Broken || !strings.Contains(r.Reason, reason) {
			t.Errorf("%v: got %+v, %v", c, r, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Run(ctx, root, Command{Argv: []string{"go", "version"}}, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

func TestUnknownRunner(t *testing.T) {
	root := unpack(t, `
-- go.mod --
module say
go 1.22
-- main.go --
package main
import ("fmt"; "os"; "strconv"; "time")
func main() {
	fmt.Print(os.Args[1])
	code, _ := strconv.Atoi(os.Args[2])
	if code < 0 { time.Sleep(time.Minute) }
	os.Exit(code)
}`)
	if r := mustRun(t, root, "go build -o say.exe .", Options{}); r.Status != Passed {
		t.Fatalf("got %+v", r)
	}
	for _, c := range []struct {
		text          string
		exit          int
		loose, strict Status
	}{
		{"PASS all", 0, Passed, Passed},
		{"x\r\nFAIL: sum", 1, Failed, Failed},
		{"fine", 0, Passed, NoTests},
		{"PASS\nFAIL", 0, Passed, Broken},
		{"it may FAIL", 1, Failed, Broken},
		{"sh: tool: not found", 127, Broken, Broken},
	} {
		for strict, want := range map[bool]Status{false: c.loose, true: c.strict} {
			r, err := Run(t.Context(), root, Command{Argv: []string{"./say.exe", c.text, fmt.Sprint(c.exit)}}, Options{Strict: strict})
			if err != nil || r.Status != want || r.Exit != c.exit || r.Runner != "" {
				t.Errorf("%+v, strict %t: got %+v, %v", c, strict, r, err)
			}
		}
	}
	if r := mustRun(t, root, "./say.exe FAIL -1", Options{Timeout: 200 * time.Millisecond}); r.Status != TimedOut {
		t.Errorf("a hang: got %+v", r)
	}
}

func TestNarrow(t *testing.T) {
	root := unpack(t, `
-- go.mod --
module m
go 1.22
-- low/low.go --
package low
-- mid/mid.go --
package mid
import _ "m/low"
-- top/top_test.go --
package top_test
import _ "m/mid"
-- side/side.go --
package side
-- side/side_test.go --
package side
-- side/data.txt --
-- lone/lone.go --
package lone
-- other/go.mod --
module other
go 1.22
require m v0.0.0
replace m => ../
-- other/o_test.go --
package other
import _ "m/side"
`)
	cs := []Command{command(t, "go test -v ./..."), command(t, "cd other; go test ./..."), command(t, "npm test")}
	for changed, want := range map[string]string{
		"low/low.go":               "[go test -v ./top npm test]",
		"side/side.go":             "[go test -v ./side go test . (in other) npm test]",
		"low/low.go side/data.txt": fmt.Sprint(cs),
		"low/low.go low/gone.go":   fmt.Sprint(cs),
		"lone/lone.go":             fmt.Sprint(cs),
	} {
		if got := fmt.Sprint(Narrow(t.Context(), root, cs, strings.Fields(changed), nil, Options{})); got != want {
			t.Errorf("%s: got %s, want %s", changed, got, want)
		}
	}
}
