package source

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// In each sample, every line marked with > must give exactly the marked lines.
var blockSamples = map[string]string{
	"raw.go":    " package p\n \n>// F does.\n>func F(\n>\ta int,\n>) error {\n>\tq := `\n>func no() {\n>}`\n>\n>loop:\n>\tfor {\n>\t\tgo func() {\n>\t\t}()\n>\t}\n>}\n \n func G() {}",
	"one.go":    " func F() {}\n>func G() { g() }\n func H() {}",
	"broken.go": " func E() {\n \ts := `\n }\n \n>func F() {\n>\tif x {\n>\t\ty(\n \n func G() {\n }",
	"a.py":      " class A:\n     def e(self):\n         pass\n \n>    @cached\n>    async def f(\n>        self,\n>    ):\n>        s = '''\n>text\n>'''\n>        def inner():\n>            pass\n>        # last\n \n     def g(self): pass",
	"a.ts":      " export default class A {\n   n = 1;\n>  async f(a: string) {\n>    if (a) {\n>    } else {\n>    }\n>  }\n   g() {}\n }",
	"a.js":      " (function () {\n>  const f = (a) => {\n>    return a;\n>  };\n   f();\n })();",
	"a.rs":      " pub mod m {\n     impl<T> A<T> {\n>        #[inline]\n>        pub fn f<'a>(&'a self)\n>        where\n>            T: Copy,\n>        {\n>            g();\n>        }\n         fn g() {}\n     }\n }",
	"a.c":       " int e;\n \n>struct node *make(void)\n>{\n>#ifdef X\n>\tx();\n>#endif\n>out:\n>\treturn 0;\n>}\n int g;",
	"a.cpp":     " namespace n {\n class A {\n public:\n>  void f() {\n>    g();\n>  }\n };\n }",
	"A.java":    " public final class A {\n     static class B {\n>        /**\n>         * Does.\n>         */\n>        @Override\n>        public void f()\n>                throws E {\n>            g();\n>        }\n \n         void g() {}\n     }\n }",
	"A.cs":      " namespace N\n {\n     public class A\n     {\n>        void F()\n>        {\n>            G();\n>        }\n     }\n }",
	"a.rb":      " module M\n   class A\n>    def f\n>      @x = 1\n>    rescue E\n>      g\n>    end\n   end\n end",
	"field.rs":  " use a;\n>struct A {\n>    n: u8,\n>}\n use b;",
}

func TestBlock(t *testing.T) {
	for path, sample := range blockSamples {
		lines := strings.Split(sample, "\n")
		var marked []Range
		for i, line := range lines {
			if lines[i] = line[1:]; line[0] == '>' {
				marked = append(marked, Range{i + 1, i + 1})
			}
		}
		for _, r := range marked {
			if got, want := Block(path, lines, r), Merge(marked)[0]; got != want {
				t.Errorf("%s:%d: got %v, want %v", path, r.Start, got, want)
			}
		}
	}
}

func TestBlockIsBounded(t *testing.T) {
	long := slices.Concat([]string{"func f() {"}, distinct("\tx", 998), []string{"}"})
	for r, want := range map[Range]Range{{500, 501}: {426, 575}, {2, 2}: {1, 150}, {999, 999}: {851, 1000}, {100, 400}: {100, 400}} {
		if got := Block("a.go", long, r); got != want {
			t.Errorf("Block(%v) = %v, want %v", r, got, want)
		}
	}
	if got := Block("run.sh", distinct("echo ", 100), Range{50, 50}); got != (Range{40, 60}) {
		t.Errorf("outside any function: got %v", got)
	}
}

func TestSplitCutsBetweenFunctions(t *testing.T) {
	lines := slices.Repeat([]string{"// F does.", "func F() {", "\ta()", "", "\tb()", "}", ""}, 4)
	got := Split("a.go", lines, Range{1, 28}, 19, 0, 2)
	if want := []Range{{1, 14}, {13, 28}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSplitCoversEveryLineWithinItsLimits(t *testing.T) {
	forSeeds(t, func(rng *rand.Rand) error {
		lines := randomCode(rng, 1+rng.IntN(80))
		r, maxLines, maxBytes := randomRange(rng, len(lines)), 1+rng.IntN(20), 1+rng.IntN(150)
		pieces := Split("a.go", lines, r, maxLines, maxBytes, rng.IntN(25))
		for i, p := range pieces {
			size := len(strings.Join(in(lines, p), "\n")) + 1
			if p.Len() > maxLines || size > maxBytes && p.Len() > 1 || i > 0 && p.End <= pieces[i-1].End {
				return fmt.Errorf("piece %v of %v breaks %d lines or %d bytes, or adds nothing", p, pieces, maxLines, maxBytes)
			}
		}
		if !slices.Equal(Merge(pieces), []Range{r}) {
			return fmt.Errorf("%v does not cover %v", pieces, r)
		}
		return nil
	})
}

func BenchmarkBlock(b *testing.B) {
	lines := randomCode(rand.New(rand.NewPCG(1, 1)), 2000)
	for b.Loop() {
		Block("a.go", lines, Range{1000, 1003})
	}
}
