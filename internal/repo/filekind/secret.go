package filekind

import (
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
