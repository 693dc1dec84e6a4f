//go:build forges

package main

import (
	"testing"

	"github.com/bugbot/bugbot/internal/testutil/fakeagent"
	"github.com/bugbot/bugbot/internal/testutil/fakegithub"
	"github.com/bugbot/bugbot/internal/testutil/forgetest"
)

func TestForgesFollowAMoveWithoutTheMemory(t *testing.T) {
	t.Parallel()
	r := newPRRig(t, fakegithub.NewForge(t), shells("good", "discount"), shells("bad", "discount")...)
	r.plant("discount")
	r.run(quick...).want(1, 3)

	r.script.Bugs[0].File, r.script.Bugs[0].Angles = "levy.sh", []string{"none"}
	r.push(append(shells("good", "discount"), "levy.sh", "# The levy.\nrate=4\ndiscount=bad\n")...)
	r.loseMemory()
	r.run(quick...).want(1, -1, "levy.sh:3")
	r.posts(1, 1)
	r.run(quick...).want(1, 0).wroteNothing()
}

func TestForgesFollowARenamedCauseWithoutTheMemory(t *testing.T) {
	t.Parallel()
	r := newPRRig(t, fakegithub.NewForge(t), shells("bad", "discount"), shells("1", "caller")...)
	r.plant("discount")
	r.script.Bugs[0].Via = "caller.sh"
	r.run(quick...).want(1, 3)

	r.script.Bugs[0].Angles = []string{"none"}
	r.Git("mv", "caller.sh", "user.sh")
	r.push()
	r.loseMemory()
	r.run(quick...).want(1, -1, "discount.sh:2")
	r.run(quick...).want(1, 0).wroteNothing()

	r.Git("rm", "-q", "user.sh")
	r.push(shells("1", "other")...)
	r.script.Bugs[0].Verdict = "refuted"
	r.loseMemory()
	r.run(quick...).want(0, -1)
}

func TestForgesKeepALintersDismissalWithoutTheMemory(t *testing.T) {
	t.Parallel()
	r := newPRRig(t, fakegithub.NewForge(t), append(shells("good", "discount"),
		"lint", `grep -Hn =bad "$@" | sed 's/discount=bad/1: it is bad/' | grep . && exit 1; exit 0`,
		".bugbot.yaml", "severities: {pry: S2}\ncustom_linters:\n  - {name: pry, command: 'sh lint {files}', files: ['*.sh']}\n",
	), shells("bad", "discount")...)
	r.script.Bugs = []fakeagent.Bug{{File: "discount.sh", Snippet: "discount=bad", Title: "it is bad", Angles: []string{"none"}}}
	linted := []string{"--test", "none", "--no-prove"}
	r.run(linted...).want(1, 3)

	r.say(forgetest.Maintainer, &r.posts(1, 1)[0], "/bugbot dismiss intended")
	r.loseMemory()
	r.run(linted...).want(0, 16)
	r.posts(1, 1)
	r.run(linted...).want(0, 0).wroteNothing()
}

func TestForgesReadAnIDAsCommentsShowIt(t *testing.T) {
	t.Parallel()
	r := newPRRig(t, fakegithub.NewForge(t), shells("good", "discount"), shells("bad", "discount")...)
	r.plant("discount")
	r.run(quick...).want(1, 3)
	r.say(forgetest.Maintainer, &r.posts(1, 1)[0], "/bugbot dismiss (b123456) that one is intended")
	r.run(quick...).want(1, 0, "names no finding").wroteNothing()
}

func TestForgesAskAJudgeAboutAMoveThatCannotBeFollowed(t *testing.T) {
	t.Parallel()
	for _, lose := range []bool{false, true} {
		r := newPRRig(t, fakegithub.NewForge(t), shells("good", "tax"), shells("bad", "tax")...)
		r.plant("tax")
		r.run(quick...).want(1, 3)

		r.script.Bugs[0].Angles = []string{"none"}
		r.script.Rules = []fakeagent.Rule{{Role: "referee", Stdout: new(`{"verdicts": [{"id": "{id}", "verdict": "real", "certainty": 90, "severity": "S2", "evidence": "It was tax.sh:2."}]}`)}}
		r.push(append(shells("good", "tax"), "levy.sh", "rate=4\nlevy=bad\n")...)
		if lose {
			r.loseMemory()
		}
		r.run(quick...).want(1, 3)
		r.run(quick...).want(1, 0).wroteNothing()
	}
}
