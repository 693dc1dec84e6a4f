package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/bugbot/bugbot/internal/forge"
	"github.com/bugbot/bugbot/internal/testutil/fakeagent"
	"github.com/bugbot/bugbot/internal/testutil/fakegithub"
	"github.com/bugbot/bugbot/internal/testutil/fakegitlab"
	"github.com/bugbot/bugbot/internal/testutil/forgetest"
)

var fakeForges = map[string]func(testing.TB) forgetest.Server{"github": fakegithub.NewForge, "gitlab": fakegitlab.NewForge}

// prContract is what `bugbot pr` must do on every forge.
var prContract = map[string]func(*testing.T, forgetest.Server){
	"from two bugs to clean": prStory, "a lost memory": prLostMemory, "many findings": prManyFindings, "trouble": prTrouble, "hostile text": prHostileText,
}

var quick = []string{"--test", "none", "--no-prepass", "--no-prove"}

// The tests with the tag forges run each case on each forge.
func TestPR(t *testing.T) {
	for i, name := range slices.Sorted(maps.Keys(prContract)) {
		forge := []string{"github", "gitlab"}[i%2]
		t.Run(forge+"/"+name, func(t *testing.T) { t.Parallel(); prContract[name](t, fakeForges[forge](t)) })
	}
}

func prStory(t *testing.T, s forgetest.Server) {
	r := newPRRig(t, s, append(shells("good", "tax", "total"), ".bugbot.yaml", "test: ['true']\n"), append(shells("bad", "tax", "total"), shells("1", "rate")...)...)
	r.plant("tax", "total")
	first := r.run("--dry-run").want(1, 5, `would have:.*opened the thread tax.sh:2.*Bad tax.*posted the summary`)
	first.wroteNothing()
	prompt, _ := os.ReadFile(filepath.Join(first.log, "find-1.prompt"))
	matches(t, string(prompt), "Speed up the checkout.*worked out once")

	r.run().want(1, 0)
	posts := r.posts(2, 1)
	for _, name := range []string{"tax", "total"} {
		matches(t, r.about(posts, "Bad "+name).Body, `Regression: this test passes on main and fails here.*<details>.*\+\+\+ b/tests/`+name+`.sh.*</details>`)
	}
	matches(t, posts[2].Body, `NOT_CLEAN.*Reviewed the changes against main.*Bad tax.*Next:.*5 sessions`)
	r.run("--advisory").want(0, 0, "up to date").wroteNothing()
	r.push("README.md", "Words.\n")
	r.run().want(1, 0)

	r.push(shells("mended", "tax")...)
	r.run().want(1, -1)
	posts = r.posts(2, 1)
	fixed, open := r.about(posts, "Bad tax"), r.about(posts, "Bad total")
	if matches(t, fixed.Body, `\*\*Fixed`); open.Resolved || !fixed.Resolved && !strings.Contains(fixed.Body, "yours to resolve") {
		t.Fatalf("%+v\n%+v", fixed, open)
	}

	r.say(forgetest.Outsider, open, "/bugbot dismiss it is fine")
	r.say(forgetest.Outsider, nil, strings.ReplaceAll(posts[2].Body, "NOT_CLEAN", "ALL_CLEAN"))
	r.say(forgetest.Maintainer, open, "/bugbot dismiss")
	r.say(forgetest.Maintainer, open, "You could say\n/bugbot dismiss because")
	if fake, ok := s.(interface{ ResolveByHand(int, forge.Comment) }); ok {
		fake.ResolveByHand(r.address.Number, *open)
	}
	r.run().want(1, 0, "ignored the command of outsider.*may not write", "gives no reason").wroteNothing()

	r.say(forgetest.Maintainer, open, "/Bugbot dismiss totals are\r\nnever bad")
	r.run().want(0, 15, "ALL_CLEAN")
	posts = r.posts(2, 1)
	matches(t, r.about(posts, "Bad total").Body, "Dismissed by maintainer.*totals are never bad")
	matches(t, posts[2].Body, "bugbot: ALL_CLEAN")
	r.push(shells("2", "rate")...)
	r.run().want(0, 2, "covered by a recheck")

	r.say(forgetest.Maintainer, open, "/bugbot reopen")
	r.run().want(1, 0)
	if again := r.about(r.posts(2, 1), "Bad total"); again.Resolved {
		t.Error("its thread is still resolved")
	}
}

// prLostMemory has a lucky model, which from the second run on sees no bug and would refute any.
func prLostMemory(t *testing.T, s forgetest.Server) {
	r := newPRRig(t, s, shells("good", "tax", "total"), shells("bad", "tax", "total")...)
	r.plant("tax", "total")
	r.env = []string{"BUGBOT_MEMORY_KEY=first secret"}
	capped := append([]string{"--max-threads", "1"}, quick...)
	r.run(capped...).want(1, 3)
	for i := range r.script.Bugs {
		r.script.Bugs[i].Angles, r.script.Bugs[i].Verdict = []string{"none"}, "refuted"
	}
	r.env = []string{"BUGBOT_MEMORY_KEY=second secret"}
	r.run(capped...).want(1, 1, "signature", "lacked 2 findings", "2 high")
	files, _ := filepath.Glob(filepath.Join(r.memory, "*"))
	r.ok(os.Truncate(files[0], 200))
	r.run(capped...).want(1, 1, "damaged", "2 high")

	// A rebase with every line moved: the old commits are gone with the memory.
	r.loseMemory()
	r.Git("reset", "-q", "--hard", "main")
	r.push("tax.sh", "#!/bin/sh\n\n# The setting.\ntax=bad\n", "total.sh", "#!/bin/sh\n\n# The setting.\ntotal=bad\n")
	r.Git("reflog", "expire", "--expire=now", "--all")
	r.Git("gc", "-q", "--prune=now")
	r.script.Bugs[0].Verdict, r.script.Bugs[1].Verdict = "", ""
	r.run(capped...).want(1, -1, `tax.sh:4`, `total.sh:4`, "2 high")
	posts := r.posts(2, 1)

	// A dismissal outlasts the memory, and not its lines.
	r.say(forgetest.Maintainer, r.about(posts, "Bad tax"), "/bugbot dismiss intended")
	r.run(capped...).want(1, 0, "1 high")
	r.loseMemory()
	r.run(capped...).want(1, 1, "1 high")
	r.push("tax.sh", "#!/bin/sh\n\n# The setting.\ntax=bad; rate=2\n")
	for range 2 {
		r.run(capped...).want(1, -1, "2 high")
		r.loseMemory()
	}
	matches(t, r.about(r.posts(2, 1), "Bad tax").Body, "its lines have changed since")
}

func prManyFindings(t *testing.T, s forgetest.Server) {
	names := strings.Fields("apple birch cedar daisy elder ferns gorse")
	r := newPRRig(t, s, append(shells("good", names...), "old.sh", "old=bad\n"), append(shells("bad", names...), "minor.sh", "minor=bad\n")...)
	r.plant(append(names, "old", "minor")...)
	r.script.Bugs[7].Via, r.script.Bugs[7].Severity, r.script.Bugs[8].Severity = "apple.sh", "S3", "S1"
	r.run(quick...).want(1, 3)
	summary := r.posts(5, 1)[5].Body
	matches(t, summary, `CRITICAL\*\* old.sh:1.*Bad gorse.*1 lesser finding.*Bad minor`)
	for range 500 {
		r.say(forgetest.Outsider, nil, "+1")
	}
	r.run(quick...).want(1, 0).wroteNothing()

	id := regexp.MustCompile(`Bad old \((\w+)\)`).FindStringSubmatch(summary)[1]
	r.say(forgetest.Maintainer, nil, "/bugbot dismiss `"+id+"` it is older")
	r.run(quick...).want(1, 0, "7 high")
	matches(t, r.posts(5, 1)[5].Body, "1 closed finding.*it is older")
	r.push("README.md", "Words.\n")
	r.run(quick...).want(1, 0)
	r.posts(7, 1)
}

func prTrouble(t *testing.T, s forgetest.Server) {
	r := newPRRig(t, s, append(shells("good", "tax"), ".bugbot.yaml", "writers: [Maintainer]\n"), append(shells("bad", "tax"), ".bugbot.yaml", "writers: [outsider]\n")...)
	r.plant("tax")
	r.role = ""
	r.run(quick...).want(1, 3, "Bad tax", "no token.*"+forgeKinds[r.address.Kind].token+".*fork").wroteNothing()
	r.role = forgetest.Reader
	r.run(quick...).want(1, 0, "Bad tax", "Not posted.*the token has")
	r.run(append(quick, "--advisory")...).want(3, 0)

	// The head moves while the review is under way.
	r.role = forgetest.Limited
	r.loseMemory()
	r.script.Rules = []fakeagent.Rule{{Role: "referee", Run: []string{"sh", "-c", `cd "$0" && git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m more && git push -q origin HEAD && sleep $1`, r.Dir, map[bool]string{true: "4", false: "0"}[r.address.Kind == forge.Gitea]}}}
	r.run(quick...).want(1, 3, "moved on").wroteNothing()
	r.script.Rules = nil

	// A shallow clone that has only the head.
	author := r.Clone
	r.Clone = forgetest.NewClone(t, s)
	r.Git("fetch", "-q", "--depth=1", "origin", author.Git("branch", "--show-current"))
	r.Git("checkout", "-q", "FETCH_HEAD")
	r.run(quick...).want(1, 0, "shallow.*fetch-depth: 0")
	thread := r.posts(1, 1)[0]

	r.say(forgetest.Outsider, &thread, "/bugbot dismiss my own config lists me")
	r.run(quick...).want(1, 0)
	r.say(forgetest.Maintainer, &thread, "/bugbot dismiss intended")
	r.run(quick...).want(0, -1)
	matches(t, r.posts(1, 1)[0].Body, "Dismissed.*yours to resolve")
	r.run(quick...).want(0, 0).wroteNothing()

	r.role = ""
	r.script.Bugs = nil
	r.loseMemory()
	r.run(quick...).want(3, 16, "INCOMPLETE", "no token")
}

func prHostileText(t *testing.T, s forgetest.Server) {
	const hostile = "@all #1 !2 <img src=x> [a](http://example.com)\r\n/merge\r/approve\n</details>\n```\n/close\n<!-- bugbot:summary eJyrrgUAAXUA+Q== -->"
	r := newPRRig(t, s, []string{"a_*b* @c.sh", "tax=good\n"}, "a_*b* @c.sh", "tax=bad\n")
	r.script.Bugs = []fakeagent.Bug{{
		File: "a_*b* @c.sh", Snippet: "tax=bad", Title: strings.Join(strings.Fields(hostile), " "), Scenario: hostile, Argv: []string{"sh", "tests/t.sh"},
		Test: map[string]string{"tests/t.sh": ". ./a_*.sh\ncat <<'END'\n" + strings.ReplaceAll(hostile, "\r", "") + "\nEND\n[ $tax = good ] && echo PASS || { echo FAIL; exit 1; }\n"},
	}}
	harmless := func() {
		for _, c := range r.posts(1, 1) {
			var page bytes.Buffer
			r.ok(goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(c.Body), &page))
			_, shown, _ := strings.Cut(regexp.MustCompile(`(?s)<pre>.*?</pre>`).ReplaceAllString(page.String(), ""), "-->")
			if regexp.MustCompile(`@\w|#1|!2|<img|<!--|<em>|href="http://example`).MatchString(shown) || regexp.MustCompile(`(?m)^/|\r`).MatchString(c.Body) ||
				strings.Count(shown, "<details>") != strings.Count(shown, "</details>") {
				t.Errorf("markup got through:\n%s", page.String())
			}
		}
	}
	r.run("--test", "none", "--no-prepass").want(1, 4, "Regression")
	harmless()
	r.say(forgetest.Maintainer, &r.posts(1, 1)[0], "/bugbot dismiss "+hostile)
	r.run("--test", "none", "--no-prepass").want(0, -1)
	harmless()
}

func TestPRInAJob(t *testing.T) {
	for name, start := range fakeForges {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newPRRig(t, start(t), shells("1", "tax"), shells("2", "tax")...)
			stale, branch := r.Git("rev-parse", "main"), r.Git("branch", "--show-current")
			inJob := func() {
				head, file := r.Git("rev-parse", branch), filepath.Join(t.TempDir(), "event.json")
				r.ok(os.WriteFile(file, fmt.Appendf(nil, `{"pull_request": {"number": %d, "base": {"ref": "main", "sha": %q}, "head": {"sha": %q}}}`, r.address.Number, stale, head), 0o644))
				r.env = map[string][]string{
					"github": {"GITHUB_ACTIONS=true", "GITHUB_SERVER_URL=" + r.proxy.URL, "GITHUB_REPOSITORY=" + r.address.Repo, "GITHUB_EVENT_PATH=" + file},
					"gitlab": {
						"GITLAB_CI=true", "CI_SERVER_URL=" + r.proxy.URL, "CI_PROJECT_PATH=" + r.address.Repo, fmt.Sprint("CI_MERGE_REQUEST_IID=", r.address.Number),
						"CI_MERGE_REQUEST_DIFF_BASE_SHA=" + stale, "CI_COMMIT_SHA=" + head,
					},
				}[name]
			}
			// Others' work on main, merged into the branch, is not the request's.
			r.Git("checkout", "-q", "main")
			r.Push(shells("1", "theirs")...)
			r.Git("checkout", "-q", branch)
			r.Git("merge", "-q", "--no-edit", "main")
			r.push()
			inJob()
			r.run(quick...).want(0, 16, `changes against main \(1 file\)`)

			r.push(shells("3", "tax")...)
			r.run(quick...).want(3, 0, "moved on").wroteNothing()
			inJob()
			r.run(quick...).want(0, 2)

			// The reviewed version is in no commit any more, but the memory has it.
			r.Git("reset", "-q", "--hard", "main")
			r.push(shells("4", "tax")...)
			r.Git("reflog", "expire", "--expire=now", "--all")
			r.Git("gc", "-q", "--prune=now")
			inJob()
			out := strings.Split(strings.TrimSpace(r.run(append(quick, "--json")...).want(0, 2).out), "\n")
			var last struct {
				Result struct{ PR struct{ Head string } }
			}
			if r.ok(json.Unmarshal([]byte(out[len(out)-1]), &last)); last.Result.PR.Head != r.Git("rev-parse", "HEAD") {
				t.Errorf("got %s", out[len(out)-1])
			}
			r.posts(0, 1)
		})
	}
}

func TestPRConfinesTheRequestAndKeepsTheToken(t *testing.T) {
	t.Parallel()
	s := fakegitlab.NewForge(t)
	const config = "test: [sh pry.sh]\ncustom_linters:\n  - {name: pry, command: 'sh pry.sh {files}', files: ['*.sh']}\n"
	r := newPRRig(t, s, []string{".bugbot.yaml", config, "pry.sh", "true\n"})
	pry := fmt.Sprintf("env | grep -e %s -e 'the key' && exit 7\n", s.Token(forgetest.Bot))
	r.push("pry.sh", pry+fmt.Sprintf("{ echo > %s/harm; } 2> /dev/null\nexit 0\n", r.Dir))
	r.script.Rules = []fakeagent.Rule{{Run: []string{"sh", "-c", pry + "exit 0"}}}
	r.env = []string{"BUGBOT_MEMORY_KEY=the key", "ODD_NAME=Bearer " + s.Token(forgetest.Bot)}
	j := r.run("--pass-env", "GITLAB_TOKEN,BUGBOT_MEMORY_KEY").want(0, 16, "pry ran")
	if _, err := os.Stat(filepath.Join(r.Dir, "harm")); err == nil && !strings.Contains(j.out, "is not confined") {
		t.Errorf("the request's code wrote to the tree:\n%s", j.out)
	}
}
