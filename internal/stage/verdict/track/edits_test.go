package track_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

var fileNames = []string{"a.c", "b.c", "c.c", "d.c", "lib/e.c"}

func oneOf[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

// bugsWhere returns the bugs that pass a test.
func bugsWhere(test func(bugID) bool) (bugs []bugID) {
	for b := range bugCount {
		if test(b) {
			bugs = append(bugs, b)
		}
	}
	return bugs
}

// firstTree has one or two bugs, and often a line that only looks like one.
func firstTree(r *rand.Rand) tree {
	t := tree{}
	for id, file := range []string{"a.c", "b.c", "a.c", oneOf(r, fileNames)} {
		t.put(file, routine{id: id, bugs: [2]bugLine{rewritten}})
	}
	all := t.routines()
	all[0].bugs[0] = faulty
	if n := r.IntN(4); n > 0 {
		all[1].bugs[0] = faulty
		if n > 1 {
			all[n].guards = 1 << 2
		}
	}
	return t
}

// rearrange moves or reformats code, and changes nothing else. It says what it did, or "" if it found nothing to do.
func (h *history) rearrange(t tree) string {
	r, target := h.someRoutine(t), oneOf(h.Rand, fileNames)
	_, file := t.routine(r.id)
	name := subjects[r.id]
	switch h.IntN(7) {
	case 0:
		h.Shuffle(len(t[file]), func(i, j int) { t[file][i], t[file][j] = t[file][j], t[file][i] })
		return "reorder " + file
	case 1, 2:
		t.put(target, *r)
		return fmt.Sprintf("move %s to %s", name, target)
	case 3:
		if half := len(t[file]) / 2; half > 0 && t[target] == nil {
			t[file], t[target] = t[file][:half:half], t[file][half:]
			return fmt.Sprintf("split %s off %s", target, file)
		}
	case 4, 5:
		if target != file {
			did := "merge %s into %s"
			if t[target] == nil {
				did = "rename %s to %s"
			}
			t[target] = append(t[target], t[file]...)
			delete(t, file)
			return fmt.Sprintf(did, file, target)
		}
	default:
		if h.IntN(2) == 0 {
			r.split = !r.split
			return "split or join the lines of " + name
		}
		for i := range t[file] {
			t[file][i].indent++
		}
		return "indent " + file + " anew"
	}
	return ""
}

// someRoutine favours those that hold a bug or a guard.
func (h *history) someRoutine(t tree) *routine {
	r := oneOf(h.Rand, t.routines())
	if r.guards == 0 && !slices.Contains(r.bugs[:], faulty) {
		return oneOf(h.Rand, t.routines())
	}
	return r
}

// touch makes an edit that has no bearing on any bug.
func (h *history) touch(t tree) string {
	r := h.someRoutine(t)
	counts := []*int{&r.name, &r.variable, &r.comment, &r.remark, &r.noise}
	n := h.IntN(len(counts))
	*counts[n]++
	return []string{"rename the function ", "rename the variable of ", "comment in ", "comment on the bug's line in ", "edit another line of "}[n] + subjects[r.id]
}

func (h *history) fix(t tree) string {
	alive := bugsWhere(t.alive)
	if len(alive) == 0 {
		return ""
	}
	b := oneOf(h.Rand, alive)
	r, _ := t.routine(int(b / 2))
	switch h.IntN(4) {
	case 0:
		r.bugs[b%2] = rewritten
		return fmt.Sprintf("rewrite the line of bug%d", b)
	case 1, 2:
		r = oneOf(h.Rand, t.routines())
	}
	r.guards |= 1 << b
	return h.perhapsWithMore(t, fmt.Sprintf("guard bug%d in %s", b, subjects[r.id]))
}

func (h *history) perhapsWithMore(t tree, did string) string {
	if h.IntN(2) == 0 {
		return did + ", and " + h.touch(t)
	}
	return did
}

// unguard takes one guard out, or moves it to another routine.
func (h *history) unguard(t tree) string {
	guarded := bugsWhere(func(b bugID) bool { return len(t.guardsOf(b)) > 0 })
	if len(guarded) == 0 {
		return ""
	}
	b := oneOf(h.Rand, guarded)
	from := oneOf(h.Rand, t.guardsOf(b))
	from.guards &^= 1 << b
	if to := oneOf(h.Rand, t.routines()); to != from && h.IntN(2) == 0 {
		to.guards |= 1 << b
		return fmt.Sprintf("move the guard of bug%d to %s", b, subjects[to.id])
	}
	return fmt.Sprintf("take the guard of bug%d out of %s", b, subjects[from.id])
}

// plant writes a bug, by choice beside one that was dismissed or refuted.
func (h *history) plant(t tree) string {
	beside := bugsWhere(func(b bugID) bool {
		_, dismissed := h.dismissed[b]
		return b%2 == 0 && t.exposed(b) && !t.exposed(b+1) && (dismissed || h.reported[b] && !t.alive(b))
	})
	b := bugID(2 * h.IntN(len(subjects)))
	if len(beside) > 0 && h.IntN(4) > 0 {
		b = oneOf(h.Rand, beside) + 1
	}
	if r, _ := t.routine(int(b / 2)); r == nil {
		t.put(oneOf(h.Rand, fileNames), routine{id: int(b / 2)})
	}
	r, _ := t.routine(int(b / 2))
	r.bugs[b%2] = faulty
	return fmt.Sprintf("write bug%d", b)
}

func (h *history) erase(t tree) string {
	id := h.someRoutine(t).id
	if _, file := t.routine(id); len(t) > 1 && h.IntN(2) == 0 {
		delete(t, file)
		return "delete " + file
	}
	if len(t.routines()) == 1 {
		return ""
	}
	t.remove(id)
	return "delete " + subjects[id]
}

func (h *history) revert(t tree) string {
	n := h.IntN(len(h.past))
	old := h.past[n].clone()
	if h.IntN(2) == 0 {
		clear(t)
		for file, routines := range old {
			t[file] = routines
		}
		return fmt.Sprintf("go back to tree %d", n)
	}
	file := oneOf(h.Rand, old.files())
	delete(t, file)
	for _, r := range old[file] {
		t.put(file, r)
	}
	return fmt.Sprintf("take %s back to tree %d", file, n)
}

// rebased replays what ours did since base on top of theirs. Where both changed a routine, ours wins.
func rebased(base, ours, theirs tree) tree {
	t := theirs.clone()
	for id := range subjects {
		was, oldFile := base.routine(id)
		mine, myFile := ours.routine(id)
		now, _ := t.routine(id)
		edited := mine != nil && (was == nil || *was != *mine)
		switch {
		case mine == nil && was != nil && len(t.routines()) > 1:
			t.remove(id)
		case edited && now == nil:
			t.put(myFile, *mine)
		case mine != nil && now != nil:
			if edited {
				*now = *mine
			}
			if myFile != oldFile {
				t.put(myFile, *now)
			}
		}
	}
	return t
}
