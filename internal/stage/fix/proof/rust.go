package proof

import (
	"path"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/source"
)

// A rustFile is a source file, parted into the product and its inline tests.
type rustFile struct {
	product  rustCode
	tests    []rustItem
	comments []string
}

// A rustItem is a piece of code that is built only for tests. A module's head and each thing in it are one each.
type rustItem struct {
	code       rustCode
	kind, name string // such as "fn" and "adds"
	module     string // the path of the test module that holds it, if any
	inProduct  bool   // within a function, a type or an impl of the product
}

func parseRust(c patch.Content) rustFile {
	code, comments := lexRust(string(source.Normalize(c.Data)))
	r := rustFile{comments: comments}
	var open []bool // for each open bracket, whether it is a module's
	for i := 0; i < len(code); {
		end, forTests := code.attributes(i)
		switch {
		case forTests:
			end = code.itemEnd(i)
			r.addTest(code[i:end], "", slices.Contains(open, false))
		case code.has(i, "#", "!", "[") && code[i+3:].marksTest():
			for end = i; end < len(code) && nesting(code[end]) >= 0; {
				end = code.next(end)
			}
			r.addItems(code[i:end], "self")
		default:
			end = max(end, i+1)
			r.product = append(r.product, code[i:end]...)
			if step := nesting(code[i]); step > 0 {
				open = append(open, i > 1 && code[i-2] == "mod")
			} else if step < 0 && len(open) > 0 {
				open = open[:len(open)-1]
			}
		}
		i = end
	}
	return r
}

func (r *rustFile) addTest(code rustCode, module string, inProduct bool) {
	item := rustItem{code: code, module: module, inProduct: inProduct}
	k := code.keyword(0)
	if k+1 < len(code) {
		item.kind, item.name = code[k], code[k+1]
	}
	if item.kind == "mod" && code.has(k+2, "{") && k+3 < len(code) {
		item.code = code[:k+3]
		r.addItems(code[k+3:len(code)-1], module+"/"+item.name)
	}
	r.tests = append(r.tests, item)
}

func (r *rustFile) addItems(code rustCode, module string) {
	for i := 0; i < len(code); {
		end := max(code.itemEnd(i), i+1)
		r.addTest(code[i:end], module, false)
		i = end
	}
}

func (t rustItem) key() string { return t.module + " " + t.code.String() }

// rustTestParts returns a file's inline tests, and a mark for each place where the product asks whether it is under test.
func rustTestParts(c patch.Content) string {
	r := parseRust(c)
	var parts []string
	for _, t := range r.tests {
		parts = append(parts, t.key())
	}
	for i, word := range r.product {
		if word == "cfg" || word == "cfg_attr" {
			if r.product.has(i+1, "!") {
				i++
			}
			if condition := r.product[i+1 : r.product.next(i+1)]; slices.Contains(condition, "test") {
				parts = append(parts, condition.String())
			}
		}
	}
	return strings.Join(parts, "\n")
}

// checkInlineTest lets a prover add tests to a Rust source file, and nothing else.
func checkInlineTest(f patch.File) *Refusal {
	old, now := parseRust(f.Old), parseRust(f.New)
	if !f.New.Exists || !slices.Equal(old.product, now.product) || len(missingFrom(now.comments, old.comments, strings.TrimSpace)) > 0 {
		return blocked("the prover changed production code in %s; it may only add tests under #[cfg(test)]", f.Path)
	}
	for _, t := range missingFrom(now.tests, old.tests, rustItem.key) {
		// An import may grow.
		if t.kind != "use" || !slices.ContainsFunc(now.tests, func(u rustItem) bool {
			return u.module == t.module && u.kind == "use" && isSubsequence(t.code, u.code)
		}) {
			return blocked("the prover rewrote or removed existing test code in %s; it may only add a test", f.Path)
		}
	}
	added := missingFrom(old.tests, now.tests, rustItem.key)
	for _, t := range added {
		isTest := t.kind == "fn" && slices.Contains(t.code[:t.code.keyword(0)], "]") && !t.code.has(2, "cfg")
		neighbours := slices.DeleteFunc(slices.Clone(old.tests), func(u rustItem) bool { return u.module != t.module })
		switch {
		case t.inProduct, t.module == "" && t.kind != "mod" && t.kind != "use" && slices.Contains(old.product, t.name) && !isTest,
			t.module == "" && t.kind == "impl":
			return blocked("the prover added code to %s that changes production code under test; it belongs in a test module", f.Path)
		case t.module != "" && len(neighbours) > 0 && (t.code.has(0, "#", "!", "[", "cfg") || t.hides(neighbours)):
			return blocked("the prover added code to %s that can skip or change an existing test", f.Path)
		}
	}
	if len(added) == 0 {
		return blocked("the prover changed %s, which is production code, and added no test to it", f.Path)
	}
	return nil
}

// hides reports whether an item takes a name that others already use for something else.
func (t rustItem) hides(others []rustItem) bool {
	name := t.name
	switch t.kind {
	case "macro_rules":
		name = t.code[min(t.code.keyword(0)+2, len(t.code)-1)]
	case "use":
		if len(t.code) < 4 || !t.code.has(len(t.code)-3, "as") {
			return false
		}
		name = t.code[len(t.code)-2]
	case "fn":
		return slices.ContainsFunc(others, func(u rustItem) bool {
			return strings.Count(u.code.String(), " "+name+" (") > strings.Count(u.code.String(), ". "+name+" (")
		})
	case "impl", "#":
		return false
	}
	return name != "_" && slices.ContainsFunc(others, func(u rustItem) bool { return slices.Contains(u.code, name) })
}

// isTestModule reports whether a new Rust file is one that the edits declare with `mod` under cfg(test).
func isTestModule(file patch.File, edits patch.Patch) bool {
	name := strings.TrimSuffix(file.Path, "/mod.rs")
	return !file.Old.Exists && path.Ext(file.Path) == ".rs" && slices.ContainsFunc(edits, func(f patch.File) bool {
		dir := path.Dir(name)
		return path.Ext(f.Path) == ".rs" && (path.Dir(f.Path) == dir || f.Path == dir+".rs") && slices.ContainsFunc(parseRust(f.New).tests, func(t rustItem) bool {
			return t.kind == "mod" && t.name == stem(name) && t.code[len(t.code)-1] == ";"
		})
	})
}

// missingFrom returns those of wanted that have lacks, counting repeats.
func missingFrom[T any](have, wanted []T, key func(T) string) (missing []T) {
	count := map[string]int{}
	for _, v := range have {
		count[key(v)]++
	}
	for _, v := range wanted {
		if count[key(v)]--; count[key(v)] < 0 {
			missing = append(missing, v)
		}
	}
	return missing
}

func isSubsequence(part, whole []string) bool {
	for _, word := range whole {
		if len(part) > 0 && part[0] == word {
			part = part[1:]
		}
	}
	return len(part) == 0
}

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }
