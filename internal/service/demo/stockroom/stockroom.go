// Package stockroom holds a small Go service with 14 planted bugs, and a recording
// of a run that reviews it from 16 angles, judges the findings and fixes them.
//
// Code and answers are model-written, each review and verdict with a fresh context. The
// recorded tests, and all fixes but one, are those that were written with the bugs.
// They exercise bugbot without an agent and say nothing about how well a model
// reviews: one pass finds every planted bug.
package stockroom

import (
	"embed"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/base/fault"
)

// The service is one archive so that Go tools do not take it for our code.
//
//go:embed code.txtar
var code []byte

//go:embed recording/*.json
var recording embed.FS

//go:embed testdata/labels.json
var labels string

// firstReview is how many sessions of the recording make the review of the unchanged service.
const firstReview = 16

// Unpack writes the service into dir, which is made if need be. It overwrites
// nothing: a file that is already there is an error.
func Unpack(dir string) error {
	if err := txtar.Write(txtar.Parse(code), dir); err != nil {
		return fault.Causef("unpack the stockroom: %w", err).Remedyf("Choose an empty folder that you can write to.")
	}
	return nil
}

// Recording returns the sessions of a whole run on the service, from the first finder to ALL_CLEAN.
func Recording() fs.FS {
	sub, _ := fs.Sub(recording, "recording") // the name is well formed
	return sub
}

var answers = sync.OnceValue(func() map[string]string {
	names, _ := fs.Glob(Recording(), "*.json") // the pattern is well formed
	byAngle := map[string]string{}
	for _, name := range names[:firstReview] {
		data, _ := fs.ReadFile(Recording(), name) // it is embedded
		byAngle[gjson.GetBytes(data, "angle").Str] = gjson.GetBytes(data, "answer").Raw
	}
	return byAngle
})

// Answer returns the recorded answer of a find session on the unchanged service.
func Answer(angle string) (string, bool) {
	text, ok := answers()[angle]
	return text, ok
}

// Bug returns the label of the bug that a recorded report with this title is about, or "".
func Bug(title string) string {
	for _, angle := range Angles() {
		for i, recorded := range gjson.Get(answers()[angle], "findings.#.title").Array() {
			if recorded.Str == title {
				return gjson.Get(labels, angle).Array()[i].Str
			}
		}
	}
	return ""
}

// Angles returns the angles that have a recorded answer, sorted.
func Angles() []string { return slices.Sorted(maps.Keys(answers())) }
