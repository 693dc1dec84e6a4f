package markdown

import (
	"bytes"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"

	"github.com/bugbot/bugbot/internal/base/text"
)

var (
	tag  = regexp.MustCompile(`<[^>]*>`)
	live = regexp.MustCompile(`@\w|#\d|(?i:\bGH-\d|www\.)|://`)
	acts = regexp.MustCompile(`(?m)^\pZ*::|##\[|[\x00-\x09\x0b-\x1f\x{202e}]`)
)

// rendered returns the tags and the text of a document.
func rendered(t *testing.T, source string) (tags, text string) {
	t.Helper()
	if acts.MatchString(source) {
		t.Errorf("%q would act in a log", source)
	}
	var b bytes.Buffer
	md := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	if err := md.Convert([]byte(source), &b); err != nil {
		t.Fatal(err)
	}
	return strings.Join(tag.FindAllString(b.String(), -1), ""), html.UnescapeString(tag.ReplaceAllString(b.String(), ""))
}

func bare(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(text, gap, "")), "")
}

func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{
		"<script>alert(1)</script> <!-- <img src=x>", "![a](http://x.test/a.png) [b](c) [^1]\n\n[^1]: d\n[e]: f",
		"@name @org/team &#64;name a@b.test #123 o/r#4 GH-5 @@a ##6", "https://x.test www.x.test <ftp://x.test>",
		"`a` ```\n````\n~~~\n*b* __c__ ~~d~~ $e$ \\", "a | b \\| c\n:-|-:\n", "a\n===\nb\n---\n# c\n> d\n- [ ] e\n+ f\n1. g\n2)\n\n    h",
		"::error::a\n \u00a0::stop-commands::b\r::c ##[error]d", "\x1b[2J\u202ea\x00\xff\r\n\tb",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		check := func(source, wantTags, wantText string) {
			t.Helper()
			tags, got := rendered(t, source)
			if !regexp.MustCompile("^"+wantTags+"$").MatchString(tags) || bare(got) != bare(wantText) || live.MatchString(got) {
				t.Errorf("%q renders as %s with the input %q", source, tags, got)
			}
		}
		check(Inline(input), "(<p></p>)?", text.Safe(input))
		check("# "+Inline(input), "<h1></h1>", text.Safe(input))
		check(Block(input), "(<p>(<br>)*</p>)*", Plain(input))
		check("| "+Cell(input)+" | z |\n|-|-|", "<table><thead><tr><th></th><th></th></tr></thead></table>", text.Safe(strings.Join(strings.Fields(input), " "))+"z")
		if tags, _ := rendered(t, Fence("", input)+"z"); tags != "<pre><code></code></pre><p></p>" {
			t.Errorf("the fence of %q renders as %s", input, tags)
		}
	})
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	for got, want := range map[string]string{
		Inline("Get(id) drops 1.5% of a/b.go:12, re-read!"): "Get(id) drops 1.5% of a/b.go:12, re-read!",
		Block("one\r\ntwo\n\nthree\n"):                      "one  \ntwo\n\nthree",
		Fence("go", "a := `@b`\n"):                          "```go\na := `@b`\n```\n",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
