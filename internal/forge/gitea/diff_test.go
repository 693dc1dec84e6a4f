package gitea

import "testing"

func TestShows(t *testing.T) {
	const diff = "diff --git a/a b.txt b/a b.txt\n--- a/a b.txt\t\n+++ b/a b.txt\t\n@@ -4,2 +4,3 @@ func\n x\n+++ b/decoy\n y\n@@ -20 +21 @@\n-p\n+q\n" +
		"diff --git a/gone b/gone\n--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n" +
		"diff --git a/old b/moved\nrename from old\nrename to moved\n" +
		`diff --git "a/\303\251" "b/\303\251"` + "\n--- /dev/null\n" + `+++ "b/\303\251"` + "\n@@ -0,0 +1 @@\n+x\n"
	for _, c := range []struct {
		path string
		line int
		want bool
	}{
		{"a b.txt", 3, false}, {"a b.txt", 4, true}, {"a b.txt", 6, true}, {"a b.txt", 7, false},
		{"a b.txt", 21, true}, {"a b.txt", 22, false}, {"a b.txt", 1, false},
		{"decoy", 21, false}, {"gone", 1, false}, {"moved", 1, false}, {"é", 1, true}, {"é", 0, false},
	} {
		if got := shows(diff, c.path, c.line); got != c.want {
			t.Errorf("%s:%d: got %t", c.path, c.line, got)
		}
	}
}
