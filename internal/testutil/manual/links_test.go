package manual

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// notInAnchor matches what GitHub drops from a heading to make its anchor.
var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

// read returns the destinations of a page's links and images, and the anchors of its headings.
func read(t *testing.T, page string) (links, anchors []string) {
	t.Helper()
	data, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(data)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.Link:
			links = append(links, string(n.Destination))
		case *ast.Image:
			links = append(links, string(n.Destination))
		case *ast.Heading:
			name := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(string(n.Lines().Value(data))), ""), " ", "-")
			anchor := name
			for i := 1; slices.Contains(anchors, anchor); i++ {
				anchor = fmt.Sprintf("%s-%d", name, i)
			}
			anchors = append(anchors, anchor)
		}
		return ast.WalkContinue, nil
	})
	return links, anchors
}

// broken returns the relative links of a page that lead to no file, or to no heading in it.
func broken(t *testing.T, page string) (bad []string) {
	t.Helper()
	links, _ := read(t, page)
	for _, link := range links {
		if u, err := url.Parse(link); err != nil || u.Scheme == "" && !resolves(t, page, u) {
			bad = append(bad, link)
		}
	}
	return bad
}

func resolves(t *testing.T, page string, link *url.URL) bool {
	t.Helper()
	if link.Path != "" {
		page = filepath.Join(filepath.Dir(page), link.Path)
	}
	if _, err := os.Stat(page); err != nil || link.Fragment == "" {
		return err == nil
	}
	_, anchors := read(t, page)
	return slices.Contains(anchors, link.Fragment)
}

func TestLinksResolve(t *testing.T) {
	pages, err := filepath.Glob("../../../docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("found no page: %v", err)
	}
	for _, page := range append(pages, "../../../README.md") {
		for _, link := range broken(t, page) {
			t.Errorf("%s: %s leads nowhere", filepath.Base(page), link)
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	page := filepath.Join(t.TempDir(), "a.md")
	content := "# Any agent (`acp:`)\n\n[a](#any-agent-acp) [b](a.md#none) ![c](gone.png) [d](https://example.com) `[e](code.md)`\n"
	if err := os.WriteFile(page, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	if got, want := broken(t, page), []string{"a.md#none", "gone.png"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
