// Package suggest finds the name that a user most likely meant to type.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// longest bounds the work: what lies past it cannot be a slip in a name.
const longest = 100

// Nearest returns the known name closest to word, ignoring letter case and the
// difference between "-" and "_". A name that holds the whole word, or that the
// word holds, beats all but a slip of a letter or two. The first of equals
// wins, and the result is empty only when known is.
func Nearest(word string, known []string) string {
	word = fold(word[:min(len(word), longest)])
	best, least := "", 0
	for i, name := range known {
		if d := distance(word, fold(name)); i == 0 || d < least {
			best, least = name, d
		}
	}
	return best
}

func distance(word, name string) int {
	const slip, shortestPart = 2, 3
	edits := levenshtein.ComputeDistance(word, name)
	related := min(len(word), len(name)) >= shortestPart && (strings.Contains(name, word) || strings.Contains(word, name))
	if edits <= min(slip, len(word)/3) || related {
		return edits
	}
	return edits + longest
}

func fold(s string) string { return strings.ReplaceAll(strings.ToLower(s), "-", "_") }
