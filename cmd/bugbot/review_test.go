package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

func init() { scriptCommands["skill"] = cmdSkill }

// jsonPath matches a path into an event, as the skill writes it.
var jsonPath = regexp.MustCompile("`((?:plan|result)\\.[^`]+)`")

// skill ID runs each command of the skill file, with ID for a finding's id,
// and looks for the JSON paths that follow it in the last line of its output.
func cmdSkill(ts *testscript.TestScript, _ bool, args []string) {
	data, err := os.ReadFile(filepath.Join("..", "..", "skills", "bugbot", "SKILL.md"))
	ts.Check(err)
	parts := strings.SplitN(strings.ReplaceAll(string(data), "\r\n", "\n"), "---\n", 3)
	var head struct{ Name, Description string }
	ts.Check(yaml.Unmarshal([]byte(parts[1]), &head))
	if parts[0] != "" || head.Name != "bugbot" || head.Description == "" || len(head.Description) > 1024 {
		ts.Fatalf("the skill must begin with its folder's name and a description of up to 1,024 bytes: %+v", head)
	}
	last, paths, inBlock := "", 0, false
	for line := range strings.Lines(parts[2]) {
		inBlock = inBlock != strings.HasPrefix(line, "```")
		if command, ok := strings.CutPrefix(line, "bugbot "); ok && inBlock {
			_ = ts.Exec("bugbot", strings.Fields(strings.Replace(command, "ID", args[0], 1))...) // a finding means exit 1
			out := strings.TrimSpace(ts.ReadFile("stdout"))
			if last = out[strings.LastIndex(out, "\n")+1:]; last == "" {
				ts.Fatalf("%s printed nothing", line)
			}
		}
		for _, m := range jsonPath.FindAllStringSubmatch(line, -1) {
			if paths++; !gjson.Get(last, strings.ReplaceAll(m[1], "#", "0")).Exists() {
				ts.Fatalf("there is no %s in %s", m[1], last)
			}
		}
	}
	if paths == 0 {
		ts.Fatalf("the skill names no JSON path")
	}
}
