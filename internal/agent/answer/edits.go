package answer

import (
	"path"
	"strings"

	"github.com/tidwall/gjson"
)

// A Proof is the answer of a prove session.
type Proof struct {
	Outcome string   // written, no-proven-bug or blocked
	Argv    []string // the command that runs the test; never empty when written
	Dir     string   // cleaned, "." by default; the caller checks that it is inside the copy
	Reason  string
}

// A Fix is the answer of a fix session.
type Fix struct {
	Outcome string // fixed or blocked
	Reason  string
}

var (
	proofOutcomes = []string{"written", "no-proven-bug", "blocked"}
	fixOutcomes   = []string{"fixed", "blocked"}
)

// ParseProof reads the answer of a prove session.
func ParseProof(text string) (Proof, error) {
	return parse(text, "outcome", func(o *object) Proof {
		p := Proof{
			Outcome: o.choice("outcome", proofOutcomes),
			Dir:     path.Clean(strings.ReplaceAll(o.text("dir"), `\`, "/")),
			Reason:  o.text("reason"),
		}
		if p.Outcome != "written" {
			return p
		}
		for _, word := range o.list("argv") {
			if word.Type != gjson.String && word.Type != gjson.Number {
				o.failf(`"argv" must hold only strings`)
			}
			p.Argv = append(p.Argv, word.String())
		}
		if len(p.Argv) == 0 || strings.TrimSpace(p.Argv[0]) == "" {
			o.failf(`"argv" must name the command that runs the test`)
		}
		return p
	})
}

// ParseFix reads the answer of a fix session.
func ParseFix(text string) (Fix, error) {
	return parse(text, "outcome", func(o *object) Fix {
		return Fix{Outcome: o.choice("outcome", fixOutcomes), Reason: o.text("reason")}
	})
}
