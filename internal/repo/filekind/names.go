package filekind

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	keyExts     = set(`.pem .key .p8 .p12 .pfx .pkcs12 .jks .keystore .truststore .kdbx .ppk .keytab .tfstate`)
	secretNames = set(`.netrc _netrc .npmrc .pypirc .pgpass .my.cnf .git-credentials .htpasswd .dockercfg .s3cfg .boto
		.vault-token .dev.vars .secrets kubeconfig secring.gpg terraform.tfstate.backup application_default_credentials.json
		id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk`)
	secretPaths = set(`.aws/credentials .gem/credentials .cargo/credentials .docker/config.json .kube/config .codex/auth.json`)
	secretStems = set(`credentials .credentials secrets .secrets`)
	dataExts    = set(`.json .yaml .yml .toml .ini .cfg .conf .properties .xml .txt .csv`)
	sampleWords = set(`example examples sample template tmpl tpl dist defaults schema`)
)

// IsSecret reports whether a file's name says that it holds credentials: an
// environment file, a key or certificate store, a credentials file, or a copy of one. Code is
// never a secret, and neither is a sample such as .env.example.
func IsSecret(file string) bool { return parse(file).isSecret() }

func (n name) isSecret() bool {
	if n.isSecretItself() {
		return true
	}
	if codeExts[n.ext] {
		return false
	}
	// A copy may be of a copy, and a swap file hides behind a dot of its own.
	for base := n.base; ; {
		original := copyMark.ReplaceAllString(base, "$ext")
		if original == base {
			return false
		}
		base = original
		dir := path.Join(n.dirs...)
		if parse(path.Join(dir, base)).isSecretItself() || parse(path.Join(dir, strings.TrimPrefix(base, "."))).isSecretItself() {
			return true
		}
	}
}

var (
	// copyMark matches what editors, merge tools, file managers and people add to the name of a copy.
	copyMark = regexp.MustCompile(`^(?:\.?#|copy of )|(?:[~#]|___jb_\w+___|\.(?:sw[a-p]|kate-swp|rej|un|te?mp|~?\d[\d_-]*))$|` +
		`(?:[ ._-]+(?:bak|bkp|backup|old|orig|save|copy)[ \d_-]*| ?\(\d+\)|[._](?:base|local|remote)[._]\d+)(?P<ext>\.\w+)?$`)
	leftover = regexp.MustCompile(`~$|^#.*#$|^\.#|^\..+\.sw[a-p]$|\.(?:sw[op]|kate-swp|orig|rej|bak)$|\.\w+\.save(?:\.\d+)?$|___jb_\w+___$|` +
		`[._](?:BACKUP|BASE|LOCAL|REMOTE)[._]\d+(?:\.\w+)?$`)
)

// IsLeftover reports whether a file is named as the backup, swap and merge files of editors are.
func IsLeftover(file string) bool { return leftover.MatchString(path.Base(file)) }

// goCondition matches the parts of a Go file's name that decide whether it is built.
var goCondition = regexp.MustCompile(`^[_.]|(?:_(?:aix|android|darwin|dragonfly|freebsd|illumos|ios|js|linux|netbsd|openbsd|plan9|solaris|` +
	`wasip1|windows|386|amd64|arm|arm64|loong64|mips\w*|ppc64\w*|riscv64|s390x|wasm))+\.go$`)

// Role returns what a file's name says of how its text is used. A rename that changes the role makes it another file.
func Role(file string) string {
	ext := path.Ext(file)
	if ext == ".go" {
		return ext + strings.Join(goCondition.FindAllString(path.Base(file), -1), "")
	}
	return ext
}

func (n name) isSecretItself() bool {
	parent := ""
	if len(n.dirs) > 0 {
		parent = n.dirs[len(n.dirs)-1]
	}
	switch {
	case keyExts[n.ext], secretNames[n.base], secretPaths[parent+"/"+n.base]:
		return true
	case codeExts[n.ext], proseExts[n.ext]:
		return false
	case strings.HasPrefix(n.base, ".env"), n.ext == ".env":
		words := strings.FieldsFunc(n.base, func(c rune) bool { return c == '.' || c == '-' || c == '_' })
		return !slices.ContainsFunc(words, func(word string) bool { return sampleWords[word] })
	case n.base == "credentials":
		return !n.under("bin", "scripts")
	case n.ext == ".json" && (strings.HasPrefix(n.stem, "client_secret") || hasSuffix(n.stem, "service-account", "service_account", "serviceaccountkey")):
		return true
	}
	// A workflow or a chart's template of this name handles secrets without holding them.
	return secretStems[n.stem] && dataExts[n.ext] && !n.under("workflows", "templates", "tasks")
}

var (
	testDataDirs = set(`testdata test-data test_data test-fixtures __tests__ __mocks__ __snapshots__ __fixtures__`)
	// productDirs hold commands and pages, one of which may be called "test".
	productDirs = set(`cmd command commands pages routes api`)
	// testClass matches OrderTest.java, but neither Contest.java nor ABTest.java.
	testClass = regexp.MustCompile(`[a-z0-9]Tests?\.\w+$`)
)

// IsTest reports whether a file is a test or test data, by the conventions of its language.
func IsTest(file string) bool { return parse(file).isTest() }

// isSurelyTest reports whether a test's name or place is one that a product has no use for.
func (n name) isSurelyTest() bool {
	top := strings.Join(n.dirs, "/") + "/"
	return n.ext == ".go" || n.ext == ".bats" || n.stem == "conftest" || hasSuffix(n.stem, ".test", ".spec") ||
		strings.HasPrefix(top, "test/") || strings.HasPrefix(top, "tests/") || strings.Contains(top, "src/test/") ||
		slices.ContainsFunc(n.dirs, func(dir string) bool { return testDataDirs[dir] }) || !codeExts[n.ext]
}

func (n name) isTest() bool {
	if slices.ContainsFunc(n.dirs, func(dir string) bool { return testDataDirs[dir] }) {
		return true
	}
	if n.ext == ".go" {
		// Any other Go file can be built into a program, whatever its folder is called.
		return strings.HasSuffix(n.exact, "_test.go")
	}
	for i, dir := range n.dirs {
		parent := ""
		if i > 0 {
			parent = n.dirs[i-1]
		}
		switch {
		case parent == "src" && dir == "main":
			return false
		case (dir == "test" || dir == "tests") && !productDirs[parent],
			parent == "src" && slices.Contains([]string{"androidtest", "commontest", "jvmtest", "integrationtest", "testfixtures"}, dir),
			hasSuffix(dir, ".tests", ".unittests", ".integrationtests"),
			dir == "spec" && n.ext == ".rb" && !n.under("lib", "app"),
			dir == "fixtures" && parent == "spec":
			return true
		}
	}
	switch n.ext {
	case ".py":
		return strings.HasPrefix(n.stem, "test_") || strings.HasSuffix(n.stem, "_test") || n.stem == "conftest" || n.stem == "tests"
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts":
		return hasSuffix(n.stem, ".test", ".spec", "_test", ".cy", ".e2e-spec", ".test-d")
	case ".rs":
		return n.stem == "tests" || hasSuffix(n.stem, "_test", "_tests")
	case ".rb", ".c", ".cc", ".cpp", ".cxx", ".exs", ".dart", ".sh":
		return hasSuffix(n.stem, "_test", "_unittest") || n.ext == ".rb" && strings.HasSuffix(n.stem, "_spec") && !n.under("lib", "app")
	case ".java", ".kt", ".scala", ".groovy", ".cs", ".swift", ".php":
		return testClass.MatchString(n.exact) && !n.under("app", "sources")
	}
	return n.ext == ".bats"
}

var (
	agentDirs = set(`.claude .claude-plugin .codex .agents .gemini .cursor .opencode .windsurf .continue .roo .kiro
		.qwen .junie .amazonq .augment .clinerules`)
	agentFiles = set(`claude.md claude.local.md agents.md agents.override.md agent.md gemini.md qwen.md .mcp.json .claude.json
		opencode.json opencode.jsonc .cursorrules .cursorignore .windsurfrules .roorules .roomodes .goosehints
		.geminiignore .aiexclude .aider.conf.yml .aiderignore .bugbot.yaml`)
	// agentPaths are settings inside folders that serve other purposes too.
	agentPaths = set(`.github/copilot-instructions.md .github/instructions .github/prompts .github/agents .github/chatmodes
		.github/skills .github/hooks .vscode/mcp.json`)
)

// IsAgentSetting reports whether a coding agent that works in the tree might
// obey the file: its settings, hooks, skills, tool servers and instructions, at
// any depth and in any letter case. A link named as such a folder counts too.
func IsAgentSetting(file string) bool { return parse(file).isAgentSetting() }

func (n name) isAgentSetting() bool {
	parts := append(slices.Clip(n.dirs), n.base)
	for i, part := range parts {
		if agentDirs[part] || i > 0 && strings.HasPrefix(parts[i-1], ".") && agentPaths[parts[i-1]+"/"+part] {
			return true
		}
	}
	return agentFiles[n.base]
}
