package testrun

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/base/text"
)

func readPackageJSON(dir string) gjson.Result {
	data, _ := os.ReadFile(filepath.Join(dir, "package.json"))
	return gjson.ParseBytes(text.Decode(data))
}

// packageScript returns the package.json script that a command runs, and the arguments passed on to it.
func packageScript(dir string, argv []string) (script string, rest []string, ok bool) {
	manager, args := programName(argv[0]), argv[1:]
	switch {
	case !slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, manager):
		return "", nil, false
	case startsWith(args, "run"), startsWith(args, "run-script"):
		args = args[1:]
	case manager == "bun": // "bun test" is a runner of its own
		return "", nil, false
	}
	if len(args) == 0 {
		return "", nil, false
	}
	// These flags send the command to the scripts of other packages.
	for _, flag := range []string{"--workspace", "--workspaces", "-w", "-ws", "--prefix", "--filter", "--recursive"} {
		own := args
		if i := slices.Index(args, "--"); i >= 0 {
			own = args[:i]
		}
		if countFlag(own, flag) > 0 {
			return "", nil, false
		}
	}
	script = readPackageJSON(dir).Get("scripts." + gjson.Escape(args[0])).Str
	return script, args[1:], script != ""
}

func matchNode(program string, args []string) int {
	if (program == "node" || program == "tsx") && slices.Contains(args, "--test") {
		return 1
	}
	return 0
}

// prepareNode passes the reporter in the environment, since node takes no options after the file names that end a script.
func prepareNode(_ context.Context, j *job) (reader, error) {
	const name = "bugbot_node.mjs"
	module := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(filepath.Join(j.temp, name)), "/")}
	options := "--test-reporter=" + module.String() + ` --test-reporter-destination="` + filepath.ToSlash(filepath.Join(j.temp, eventFile)) + `"`
	// Reporters and destinations pair up in order, and their numbers must agree.
	if countFlag(j.call.args, "--test-reporter") == 0 {
		options += " --test-reporter=spec"
	}
	if countFlag(j.call.args, "--test-reporter-destination") == 0 {
		options += " --test-reporter-destination=stdout"
	}
	j.extend("NODE_OPTIONS", " ", options)
	return installReporter(j, name)
}
