package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"
)

func init() { scriptCommands["plant"] = cmdPlant }

// plant FILE NAME [YAML] adds the line NAME=bad to a shell file, with 8 lines after it, and tells the
// agent of that bug, its test tests/NAME.sh and its fix NAME=good. YAML overrides members of the bug.
func cmdPlant(ts *testscript.TestScript, _ bool, args []string) {
	file, name := args[0], args[1]
	code, _ := os.ReadFile(ts.MkAbs(file))
	code = fmt.Appendf(code, "%s=bad\n", name)
	for i := range 8 {
		code = fmt.Appendf(code, ": after %s %d\n", name, i+1)
	}
	ts.Check(os.WriteFile(ts.MkAbs(file), code, 0o644))

	test := "tests/" + name + ".sh"
	bug := map[string]any{
		"file": file, "snippet": name + "=bad", "title": "Bad " + name, "description": "The cause is " + name + ".",
		"fixed": name + "=good", "argv": []string{"sh", test},
		"test": map[string]string{test: fmt.Sprintf(". ./%s\ncase $%s in good*) echo PASS;; *) echo FAIL; exit 1;; esac\n", file, name)},
	}
	ts.Check(yaml.Unmarshal([]byte(strings.Join(args[2:], "\n")), &bug))
	var script struct{ Rules, Bugs []any }
	data, _ := os.ReadFile(ts.Getenv("FAKE_SCRIPT"))
	ts.Check(yaml.Unmarshal(data, &script))
	script.Bugs = append(script.Bugs, bug)
	data, err := yaml.Marshal(script)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.Getenv("FAKE_SCRIPT"), data, 0o644))
}
