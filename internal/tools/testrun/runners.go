package testrun

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/tools/proc"
)

// A runner is a test program whose results can be read by name.
type runner struct {
	name string
	// match returns how many words name the runner, or 0. The program is a bare name in lower case.
	match func(program string, args []string) int
	// scripted is set when the runner can be steered through a package.json script.
	scripted bool
	// prepare makes the job report test by test, and returns the reader for that report.
	prepare func(context.Context, *job) (reader, error)
}

// A reader follows one run.
type reader interface {
	// line takes a line of output, without its end, and returns what people should see of it.
	line(text string) string
	// finish enters the results and returns any text that was held back.
	finish(ctx context.Context, t *tally, exit int) string
}

var runners = []runner{
	{name: "go test", match: matchGo, prepare: prepareGo},
	{name: "pytest", match: matchPytest, prepare: preparePytest},
	{name: "unittest", match: matchUnittest, prepare: prepareUnittest},
	{name: "jest", match: matchJest, scripted: true, prepare: prepareJest},
	{name: "vitest", match: matchVitest, scripted: true, prepare: prepareVitest},
	{name: "node --test", match: matchNode, scripted: true, prepare: prepareNode},
	{name: "cargo test", match: matchCargo, prepare: prepareCargo},
	{name: "maven", match: matchMaven, prepare: prepareMaven},
	{name: "gradle", match: matchGradle, prepare: prepareGradle},
	{name: "ctest", match: matchCTest, prepare: prepareCTest},
}

// A call is a runner as one command invokes it.
type call struct {
	runner runner
	at     int      // the place in argv where the runner's own arguments start; for a script, the end
	args   []string // all the arguments that the runner will get
	dashes bool     // added arguments reach the runner only after "--"
}

// launchers are the ways to start a command that leave its arguments alone.
var launchers = [][]string{
	{"env"}, {"cross-env"}, {"npx", "--no-install"}, {"npx", "--no"}, {"npx"}, {"bunx"}, {"npm", "exec", "--"},
	{"pnpm", "exec"}, {"pnpm"}, {"yarn", "exec"}, {"yarn", "run"}, {"yarn"}, {"corepack"},
	{"uv", "run"}, {"poetry", "run"}, {"pipenv", "run"}, {"pdm", "run"},
}

var assignment = regexp.MustCompile(`^[A-Za-z_]\w*=`)

func recognise(dir string, argv []string) call {
	script, rest, isScript := packageScript(dir, argv)
	if !isScript {
		return direct(argv)
	}
	if words, err := proc.Split(script); err == nil && !strings.ContainsAny(script, "&|;<>$`#\n") {
		c := direct(words)
		// A script that sets NODE_OPTIONS would drop the reporter that is passed there.
		if c.runner.scripted && (c.runner.name != "node --test" || !strings.Contains(script, "NODE_OPTIONS")) {
			c.at, c.args = len(argv), slices.Concat(c.args, rest)
			c.dashes = programName(argv[0]) == "npm" && !slices.Contains(argv, "--")
			return c
		}
	}
	return call{runner: unknown}
}

func direct(argv []string) call {
	for start := 0; start < len(argv); {
		program, args := programName(argv[start]), argv[start+1:]
		if assignment.MatchString(argv[start]) {
			start++
			continue
		}
		for _, r := range runners {
			if n := r.match(program, args); n > 0 {
				return call{runner: r, at: start + n, args: slices.Clone(argv[start+n:])}
			}
		}
		i := slices.IndexFunc(launchers, func(l []string) bool { return l[0] == program && startsWith(args, l[1:]...) })
		if i < 0 {
			break
		}
		start += len(launchers[i])
		if launchers[i][len(launchers[i])-1] == "run" {
			start += launcherFlags(argv[start:])
		}
	}
	return call{runner: unknown}
}

// valueFlags are the flags of "uv run" and its like that take the next word as their value.
var valueFlags = strings.Fields(`--with -w --with-editable --with-requirements --extra --no-extra --group --no-group --only-group
	--package --python -p --python-platform --project --directory --env-file --config-file --cache-dir --color --link-mode
	--index --default-index --index-url -i --extra-index-url --find-links -f --index-strategy --keyring-provider
	--resolution --prerelease --fork-strategy --exclude-newer --exclude-newer-package --config-setting -C --upgrade-package -P
	--reinstall-package --refresh-package --no-build-package --no-binary-package --no-build-isolation-package --venv`)

// launcherFlags counts the words that are a launcher's own flags.
func launcherFlags(words []string) (n int) {
	for n < len(words) && strings.HasPrefix(words[n], "-") {
		if slices.Contains(valueFlags, words[n]) {
			n++
		}
		n++
	}
	return n
}

func programName(word string) string {
	name := strings.ToLower(path.Base(strings.ReplaceAll(word, `\`, "/")))
	if ext := path.Ext(name); slices.Contains([]string{".exe", ".cmd", ".bat", ".js", ".mjs"}, ext) {
		return strings.TrimSuffix(name, ext)
	}
	return name
}

func startsWith(words []string, prefix ...string) bool {
	return len(words) >= len(prefix) && slices.Equal(words[:len(prefix)], prefix)
}

// countFlag counts the uses of a flag, with its value attached or not.
func countFlag(args []string, flag string) (n int) {
	for _, arg := range args {
		if arg == flag || strings.HasPrefix(arg, flag+"=") {
			n++
		}
	}
	return n
}

// insert puts flags before the runner's own arguments.
func (j *job) insert(flags ...string) { j.argv = slices.Insert(j.argv, j.call.at, flags...) }

// appendFlags puts flags after the runner's own options, where they override them.
func (j *job) appendFlags(flags ...string) {
	if j.call.dashes {
		flags = append([]string{"--"}, flags...)
	}
	end := len(j.argv)
	if i := slices.Index(j.argv[j.call.at:], "--"); i >= 0 {
		end = j.call.at + i
	}
	j.argv = slices.Insert(j.argv, end, flags...)
}
