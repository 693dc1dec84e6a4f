package config

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/repo/source"
)

func manual(t *testing.T) string {
	t.Helper()
	var pages []byte
	for _, name := range []string{"config.md", "linters.md"} {
		data, err := os.ReadFile("../../docs/" + name)
		if err != nil {
			t.Fatal(err)
		}
		pages = append(pages, source.Normalize(data)...)
	}
	return string(pages)
}

func TestTheManualsExamplesParse(t *testing.T) {
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(manual(t), -1)
	if len(examples) == 0 {
		t.Fatal("no examples")
	}
	for _, m := range examples {
		_, err := ParseUser("config.yaml", []byte(m[1]))
		if strings.HasPrefix(m[1], "# "+RepoFile) {
			_, err = ParseRepo(RepoFile, []byte(m[1]))
		}
		if err != nil {
			t.Error(err)
		}
	}
}

func TestTheManualHasEveryKeyAndARealError(t *testing.T) {
	_, err := ParseRepo(RepoFile, []byte("exlude: a"))
	cause, _, _ := strings.Cut(fmt.Sprint(err), "\n")
	wanted := []string{cause}
	for _, k := range slices.Concat(repoKeys, userKeys) {
		wanted = append(wanted, "\n| `"+k.name+"` |")
	}
	for _, k := range angleKeys {
		wanted = append(wanted, "\n| `"+k.name+"` |")
	}
	for _, k := range linterKeys {
		wanted = append(wanted, "\n| `"+k.name+"` |")
	}
	page := manual(t)
	for _, want := range wanted {
		if !strings.Contains(page, want) {
			t.Errorf("the manual lacks %q", want)
		}
	}
}
