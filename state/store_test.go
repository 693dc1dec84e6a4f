package state

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const emptyState = `{"version": 1, "findings": {}}`

func stateFile(t *testing.T, content string) string {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	path := filepath.Join(t.TempDir(), FileName)
	check(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	for name, padding := range map[string]int{"small": 0, "large": smallState} {
		t.Run(name, func(t *testing.T) {
			const each = 4
			path := stateFile(t, fmt.Sprintf(`{"version": 1, "findings": {}, "padding": %q}`, strings.Repeat("x", padding)))
			store := NewStore(path, nil)
			inStore := func(file string, n int) error { return store.Update(func(s *State) { add(s, file, n) }) }
			var wg sync.WaitGroup
			writers := []func(string, int) error{
				inStore, inStore,
				func(file string, n int) error {
					return Update(path, func(s *State) error { add(s, file, n); return nil })
				},
				func(file string, n int) error {
					return Amend(path, func(s *State) (*Finding, error) { return add(s, file, n), nil })
				},
			}
			for i, write := range writers {
				wg.Go(func() {
					for n := range each {
						check(t, write(fmt.Sprint("file", i), n))
						_, err := Load(path)
						check(t, err)
					}
				})
			}
			wg.Wait()
			check(t, store.Flush())
			check(t, store.View(func(s *State) {
				if saved := len(must(Load(path)).Findings); saved != each*len(writers) || len(s.Findings) != saved {
					t.Errorf("%d findings in the file and %d in memory, want %d", saved, len(s.Findings), each*len(writers))
				}
			}))
		})
	}
}

func TestStoreOutlivesARemovedFileButNotADamagedOne(t *testing.T) {
	path := stateFile(t, emptyState)
	store := NewStore(path, nil)
	one := func(s *State) { add(s, "a.go", 1) }
	check(t, errors.Join(store.Update(one), os.Remove(path), store.Update(one)))
	if n := len(must(Load(path)).Findings); n != 2 {
		t.Errorf("%d findings, want 2", n)
	}
	check(t, os.WriteFile(path, []byte("{"), 0o644))
	if err := store.Update(one); err == nil || string(must(os.ReadFile(path))) != "{" {
		t.Errorf("a damaged file was overwritten: %v", err)
	}
}

func TestFailedChangeOrSaveKeepsTheOldState(t *testing.T) {
	path := stateFile(t, emptyState)
	refused := Update(path, func(s *State) error { add(s, "a.go", 1); return errors.New("no") })
	unsaved := NewStore(path, nil).Update(func(s *State) { s.Extra = Extra{"broken": []byte("{")} })
	if refused == nil || unsaved == nil || string(must(os.ReadFile(path))) != emptyState {
		t.Errorf("got %v and %v", refused, unsaved)
	}
}

func TestAmendEditsOneFindingWhateverItsAddress(t *testing.T) {
	path := stateFile(t, emptyState)
	files := []string{
		"a.go", "a.go", "a.b/c.d.go", "my file.go", "a:b.go", ":a.go", "größe/日本語.go", "-1", "0", "a*.go", "a?.go", "#.go",
		"@this", "a|b.go", `a\b.go`, `a"b.go`, "a\nb.go", "[id]/{x}.ts", "!a", "<a>&.go", "a\u2028.go",
	}
	check(t, Update(path, func(s *State) error {
		for _, file := range files {
			add(s, file, 1)
		}
		return nil
	}))
	want := must(Load(path))
	for _, f := range want.Sorted() {
		f.Status = Dismissed
		check(t, Amend(path, func(s *State) (*Finding, error) {
			s.Lookup(f.Key()).Status = Dismissed
			return s.Lookup(f.Key()), nil
		}))
		if got := must(os.ReadFile(path)); !bytes.Equal(got, must(want.Encode())) {
			t.Fatalf("after amending %q:\n%s", f.Key(), got)
		}
	}
}

func TestLockKeepsOutOnlyOtherRuns(t *testing.T) {
	path := stateFile(t, emptyState)
	litter := filepath.Join(filepath.Dir(path), ".tmp-"+FileName+"123")
	check(t, os.WriteFile(litter, nil, 0o644))
	unlock := must(Lock(path))
	if left := must(os.ReadDir(filepath.Dir(path))); len(left) != 1 {
		t.Errorf("beside the state lie %v", left)
	}
	_, err := Lock(filepath.Dir(path) + "/./" + FileName)
	if !errors.Is(err, ErrLocked) || !strings.Contains(err.Error(), fmt.Sprint("pid ", os.Getpid())) {
		t.Errorf("a second lock gave %v", err)
	}
	check(t, Update(path, func(*State) error { return nil }))
	unlock()
	must(Lock(path))()
}
