package blobs

import (
	"os"
	"testing"
	"time"
)

func TestPruningSparesRecentAndKeptBlobs(t *testing.T) {
	dir := t.TempDir()
	roomy := New(dir, 1<<20)
	for id, age := range map[string]time.Duration{"aa-kept": 90 * time.Hour, "bb-old": 48 * time.Hour, "cc-newer": 24 * time.Hour} {
		if err := roomy.Put(id, make([]byte, 100)); err != nil {
			t.Fatal(err)
		}
		if id == "aa-kept" && !roomy.Keep(id) {
			t.Fatal("Keep did not find the blob")
		}
		if err := os.Chtimes(roomy.file(id), time.Time{}, time.Now().Add(-age)); err != nil {
			t.Fatal(err)
		}
	}
	s := New(dir, 300)
	if err := s.Put("dd-fresh", make([]byte, 100)); err != nil {
		t.Fatal(err)
	}
	for id, want := range map[string]bool{"aa-kept": true, "bb-old": false, "cc-newer": true, "dd-fresh": true} {
		if s.Has(id) != want {
			t.Errorf("%s: want present = %v", id, want)
		}
	}
}
