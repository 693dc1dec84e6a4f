// Package stockroom holds a small Go service with 14 planted bugs, and the answers
// that a model gave when it reviewed that service from 16 angles.
//
// Code and answers are model-written. They exercise bugbot without an agent and
// say nothing about how well a model reviews: one pass finds every planted bug.
package stockroom

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

// The service is one archive so that Go tools do not take it for our code.
//
//go:embed code.txtar
var code []byte

//go:embed answers/*.json
var answers embed.FS

// Unpack writes the service into dir, which is made if need be. It overwrites
// nothing: a file that is already there is an error.
func Unpack(dir string) error {
	if err := txtar.Write(txtar.Parse(code), dir); err != nil {
		return fmt.Errorf("unpack the stockroom: %w\nChoose an empty folder that you can write to.", err)
	}
	return nil
}

// Answer returns the recorded answer of a find session on the unchanged service.
func Answer(angle string) (string, bool) {
	data, err := answers.ReadFile("answers/" + angle + ".json")
	return string(data), err == nil
}

// Angles returns the angles that have a recorded answer, sorted.
func Angles() []string {
	names, _ := fs.Glob(answers, "answers/*.json") // the pattern is well formed
	for i, name := range names {
		names[i] = strings.TrimSuffix(strings.TrimPrefix(name, "answers/"), ".json")
	}
	return names
}

//go:embed recording
var recording embed.FS

// Recording returns the sessions of a whole run on the service, from the first finder to ALL_CLEAN.
func Recording() fs.FS {
	sub, _ := fs.Sub(recording, "recording") // the name is well formed
	return sub
}
