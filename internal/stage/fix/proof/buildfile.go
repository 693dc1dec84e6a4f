package proof

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/source"
)

// A buildKind is a language of build files in which a test has to be named before it runs.
type buildKind int

const (
	notBuild buildKind = iota
	cmake
	meson
	bazel
	makefile
	cargo
	msbuild
)

func buildKindOf(file string) buildKind {
	switch base, ext := path.Base(file), path.Ext(file); {
	case base == "CMakeLists.txt", ext == ".cmake":
		return cmake
	case base == "meson.build":
		return meson
	case base == "BUILD", base == "BUILD.bazel", base == "BUCK":
		return bazel
	case stem(base) == "Makefile", base == "makefile", base == "GNUmakefile", ext == ".mk", ext == ".am":
		return makefile
	case base == "Cargo.toml":
		return cargo
	case ext == ".csproj", ext == ".fsproj", ext == ".vbproj", ext == ".vcxproj":
		return msbuild
	}
	return notBuild
}

var (
	buildWord = regexp.MustCompile(`(?s)#\[=*\[.*?\]=*\]|#[^\n]*|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|\\\n|\n\t|[\w./-]+|[^ \t]`)
	plainWord = regexp.MustCompile(`[\w./-]+`)
)

// A statement is the words of one command, rule with its recipe, or Cargo section, without comments.
type statement []string

func (s statement) String() string { return strings.Join(s, " ") }

// names returns the words that are not punctuation, out of their quotes.
func (s statement) names() []string { return plainWord.FindAllString(s.String(), -1) }

func statements(kind buildKind, c patch.Content) (all []statement, comments []string) {
	depth, ended := 0, true
	for _, word := range buildWord.FindAllString(string(source.Normalize(c.Data)), -1) {
		switch {
		case word[0] == '#' && (kind != makefile || !strings.HasSuffix(word, `\`)):
			comments = append(comments, word)
		case word == "\\\n":
		case word == "\n\t" && kind == makefile:
			ended = len(all) == 0
		case word[0] == '\n':
			ended = depth <= 0 || kind == makefile
		default:
			if len(all) == 0 || ended && (kind != cargo || word == "[") {
				all = append(all, nil)
			}
			all[len(all)-1] = append(all[len(all)-1], word)
			depth, ended = depth+nesting(word), false
		}
	}
	return all, comments
}

// subject returns the first name that a call is given: the target that a CMake command is about.
func (s statement) subject() string {
	for _, name := range s[1:].names() {
		if !slices.Contains([]string{"NAME", "TARGET", "TEST", "name"}, name) {
			return name
		}
	}
	return ""
}
