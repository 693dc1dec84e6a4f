package track

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/state"
)

const (
	maxNeighbours  = 16
	neighbourFiles = 2000 // that are read in the search for them
)

var (
	call       = regexp.MustCompile(`([\pL_][\pL\pN_]*)\s*(?:<[^<>()]*>|\[[^][()]*\])?(?:\(|= *(?:async )?(?:\(|function))`)
	identifier = regexp.MustCompile(`[\pL_][\pL\pN_]{2,}`)
	keywords   = strings.Fields("func function fn def if for while switch return catch pub async sizeof")
)

// functionName returns the name of the function that lines are, or "" if they are none.
func functionName(lines []string) string {
	i := slices.IndexFunc(lines, func(line string) bool {
		code := bareCode([]string{line})
		return code != "" && !strings.ContainsAny(code[:1], "@*[")
	})
	if i < 0 {
		return ""
	}
	for _, m := range call.FindAllStringSubmatch(lines[i], -1) {
		if !slices.Contains(keywords, m[1]) {
			return m[1]
		}
	}
	return ""
}

// neighbours returns the functions in which a guard for f would stand: those that call f's function,
// those that it calls, and those that a judge's evidence names. They are found by name alone.
func (k *Tracker) neighbours(f *state.Finding, evidence string) (places []Place) {
	own := k.function(f)
	name, named := functionName(own), map[string]bool{}
	for _, m := range call.FindAllStringSubmatch(strings.Join(own, "\n"), -1) {
		named[m[1]] = true
	}
	for _, word := range identifier.FindAllString(evidence, -1) {
		named[word] = true
	}
	var files []string
	for _, file := range k.Tree.Files {
		if file.Reason == "" && path.Ext(file.Path) == path.Ext(f.File) {
			files = append(files, file.Path)
		}
	}
	files = nearest(f.File, files)
	for _, file := range files[:min(len(files), neighbourFiles)] {
		text := k.Tree.Text(file)
		for i, line := range text {
			m := call.FindAllStringSubmatch(line, -1)
			if !slices.ContainsFunc(m, func(m []string) bool { return m[1] == name || named[m[1]] && !slices.Contains(keywords, m[1]) }) {
				continue
			}
			at := Place{file, source.Range{Start: i + 1, End: i + 1}}
			calls := slices.ContainsFunc(m, func(m []string) bool { return m[1] == name })
			if calls || definition.MatchString(line) && named[functionName(text[i:i+1])] {
				places = append(places, at)
			}
			if len(places) == maxNeighbours {
				return places
			}
		}
	}
	return places
}

// definition matches a line that looks like the start of a function.
var definition = regexp.MustCompile(`^\s*(?:[\w<>\[\]*&:,()]+\s+)*(?:func|function|fn|def|fun)\b|^\S.*[{)]\s*$|^\s*(?:public|private|protected|static)\b`)

// check matches a line that may keep bad input, or a second thread, away from other code.
var check = regexp.MustCompile(`(?i)\b(if|unless|when|case|catch|except|rescue|raise|throw|panic|abort|min|max|synchronized)\b|` +
	`assert|check|valid|verif|ensure|guard|requir|sanit|escape|clamp|lock|auth`)

// lostACheck reports whether any line of code that looks like a check has been taken out or changed since a tree.
// One that has only moved, or been laid out anew, has not.
func (k *Tracker) lostACheck(since string) bool {
	if lost, known := k.checks.Load(since); known {
		return lost == true
	}
	edits, _ := k.Tree.Since(since)
	var written strings.Builder
	removed, lost := map[string]int{}, false
	for _, e := range edits {
		old, readable := k.Tree.Old(e.Before)
		lost = lost || e.Before != "" && !readable
		hunks, _ := k.Tree.Hunks(e)
		for _, h := range hunks {
			written.WriteString(bareCode(k.Tree.Text(e.Path)[h.NewStart-1:][:h.NewLines]))
			for _, line := range old[h.OldStart-1:][:h.OldLines] {
				if check.MatchString(uncommented(line)) {
					removed[bareCode([]string{line})]++
				}
			}
		}
	}
	all := source.NewHaystack(written.String())
	for line, times := range removed {
		lost = lost || all.Count(line) < times
	}
	k.checks.Store(since, lost)
	return lost
}
