package shown

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/repo/source"
)

func repeat(format, separator string, n int) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, separator)
}

func TestDataIsCutAndNamedAndTheRestIsKept(t *testing.T) {
	noise := make([]byte, 30_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	records := func(separator string) string {
		half := repeat(`{"id": %d, "admin": false}`, separator, 2000)
		return `{"rows": [` + half + separator + `{"id": 7, "admin": true}` + separator + half + `], "verify": false}`
	}
	for _, c := range []struct{ path, text, kept, cut string }{
		{"a.py", `x = "` + base64.StdEncoding.EncodeToString(noise) + `"; run(x)`, "run(x)", cutEncoded},
		{"a.js", "w = [" + repeat("%d.5", ", ", 5000) + "]; run(w)", "run(w)", cutNumbers},
		{"a.csv", "id,price\n" + repeat("%[1]d,%[1]d.5", "\n", 5000) + "\n9,-1\n" + repeat("%[1]d,%[1]d.5", "\n", 5000), "9,-1", cutTable},
		{"a.json", records(",\n"), `"admin": true`, cutTable},
		{"line.json", "  " + records(","), `"verify": false`, cutTable},
		{"sum.py", "x = " + repeat("value%d", "+", 3000), "value1500+", ""},
		{"settings.json", "{" + repeat(`"limit%[1]d": %[1]d`, ",\n", 5000) + "}", `"limit2500"`, ""},
		{"broken.ipynb", `{"cells": [{"source": "run()"`, "run()", ""},
		{"tags.ipynb", `{"cells": [{"metadata": {"tags": ["skip"]}, "source": ["ru", "n()"]}]}`, "[\"skip\"]\n1 | run()", ""},
	} {
		lines := strings.Split(c.text, "\n")
		text := Of(c.path, lines)
		got := text.Numbered(source.Range{Start: 1, End: len(lines)})
		if cuts := strings.Join(text.Cuts(), ", "); cuts != c.cut || !strings.Contains(got, c.kept) || c.cut != "" && len(got) > 3000 {
			t.Errorf("%s: cut %q, and shown as %d bytes: %.600s", c.path, cuts, len(got), got)
		}
	}
}

func TestAnEditWithinCutDataIsShown(t *testing.T) {
	for path, before := range map[string]string{"a.py": "w = [" + repeat("%d.5", ", ", 9000) + "]", "a.csv": repeat("a,%d.5", "\n", 9000)} {
		old, now := strings.Split(before, "\n"), strings.Split(strings.Replace(before, "4000.5", "4000.75", 1), "\n")
		if got := Unified(path, path, old, now, source.Diff(old, now), 3); !strings.Contains(got, "4000.75") || len(got) > 2000 {
			t.Errorf("%s: %.2000s", path, got)
		}
	}
}

func TestSplitCoversEveryLine(t *testing.T) {
	lines := strings.Split("{\"cells\": [\n"+repeat("{\"outputs\": [\n1\n],\n\"source\": \"x = %d\"\n}", ",\n", 500)+"\n]}", "\n")
	parts := Of("a.ipynb", lines).Split("a.ipynb", 200, 20_000, 20)
	if all := source.Merge(parts); len(parts) < 5 || len(all) != 1 || all[0].Len() != len(lines) {
		t.Errorf("%d lines are split into %v", len(lines), parts)
	}
}
