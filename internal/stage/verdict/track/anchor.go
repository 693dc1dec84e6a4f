package track

import (
	"fmt"
	"hash/fnv"
	"path"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/state"
)

// sampleSize is by how many of its lines a file is recognised under another name.
const sampleSize = 12

// An Anchor finds a finding's lines again with no state and no earlier version of their file.
type Anchor struct {
	File         string
	Print, Owner string   // as in a dismissal
	Copies       []string // if the lines stand in the file more than once, the owner of each copy
	Copy         int      // and how many copies are above them
	Sample       string   // hashes of some lines of the file; "" if another file was as like it
}

// Anchor returns the anchor of f's lines. It has no Print if they are blank or gone.
func (k *Tracker) Anchor(f *state.Finding) Anchor {
	text := k.Tree.Source(f.File)
	a := Anchor{File: f.File, Print: source.Fingerprint(text.Lines, Lines(f)), Owner: owner(f, text)}
	if places, owners := k.copies(f.File, a.Print); len(places) > 1 {
		a.Copies = owners
		a.Copy = slices.IndexFunc(places, func(r source.Range) bool { return r.Start >= f.Line })
	}
	if own := k.sample(f.File); len(k.lookalikes(f.File, own)) == 0 {
		a.Sample = strings.Join(own, " ")
	}
	return a
}

// Home returns an anchor's file, under the name that it has now if it was renamed.
func (k *Tracker) Home(a Anchor) string {
	if k.Tree.Version(a.File) == "" && a.Sample != "" {
		if files := k.lookalikes(a.File, strings.Fields(a.Sample)); len(files) == 1 {
			return files[0]
		}
	}
	return a.File
}

// Locate returns where an anchor's lines stand. If a copy of them has come or gone
// in their function, there is no telling which is which, and they stand nowhere.
func (k *Tracker) Locate(a Anchor) (Place, bool) {
	file, was := k.Home(a), a.Copies
	if len(was) == 0 {
		was = []string{a.Owner}
	}
	if a.Copy < 0 || a.Copy >= len(was) {
		return Place{}, false
	}
	places, owners := k.copies(file, a.Print)
	then, now := indexes(was, was[a.Copy]), indexes(owners, was[a.Copy])
	if len(then) == len(now) {
		return Place{file, places[now[slices.Index(then, a.Copy)]]}, true
	}
	renamed := a.Owner != "" && k.Tree.Source(file).Count(a.Owner) == 0
	if renamed && len(places) == len(was) && (len(was) == 1 || !slices.Contains(was, owners[a.Copy])) {
		return Place{file, places[a.Copy]}, true
	}
	return Place{}, false
}

func indexes(all []string, one string) (at []int) {
	for i, s := range all {
		if s == one {
			at = append(at, i)
		}
	}
	return at
}

// copies returns each place in a file that has a fingerprint, and its owner.
func (k *Tracker) copies(file, fingerprint string) (places []source.Range, owners []string) {
	text := k.Tree.Source(file)
	places = text.FindAll(fingerprint)
	for _, r := range places {
		owners = append(owners, owner(&state.Finding{File: file, Line: r.Start, EndLine: r.End}, text))
	}
	return places, owners
}

// lookalikes returns the other files that have more than half of a file's sample in their own.
func (k *Tracker) lookalikes(file string, sample []string) []string {
	key := [2]string{file, strings.Join(sample, " ")}
	if files, ok := k.alike.Load(key); ok {
		return files.([]string)
	}
	sameKind := slices.DeleteFunc(slices.Clone(k.Tree.Paths()), func(other string) bool { return other == file || path.Ext(other) != path.Ext(file) })
	files := slices.DeleteFunc(newFileSet(sameKind).nearest(file), func(other string) bool {
		theirs, common := k.sample(other), 0
		for _, hash := range theirs {
			if slices.Contains(sample, hash) {
				common++
			}
		}
		return 2*common <= max(len(sample), len(theirs))
	})
	k.alike.Store(key, files)
	return files
}

// sample returns the lowest hashes of a file's statements, which mostly outlast an edit. They are stored, so the hash must never change.
func (k *Tracker) sample(file string) []string {
	if sample, ok := k.samples.Load(file); ok {
		return sample.([]string)
	}
	var hashes []uint32
	for _, line := range statements(k.Tree.Text(file)) {
		h := fnv.New32a()
		h.Write([]byte(line))
		hashes = append(hashes, h.Sum32())
	}
	slices.Sort(hashes)
	hashes = slices.Compact(hashes)
	var sample []string
	for _, hash := range hashes[:min(len(hashes), sampleSize)] {
		sample = append(sample, fmt.Sprintf("%x", hash))
	}
	k.samples.Store(file, sample)
	return sample
}
