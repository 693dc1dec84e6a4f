package filekind

import (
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
// environment file, a key or certificate store, or a credentials file. Code is
// never a secret, and neither is a sample such as .env.example.
func IsSecret(file string) bool { return parse(file).isSecret() }

func (n name) isSecret() bool {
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
