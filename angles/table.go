package angles

import (
	"embed"
	"fmt"
	"strings"
	"sync"

	"github.com/bugbot/bugbot/triggers"
)

// An angle's rank is its weight plus its fit, which lies between 0 and 1.
// Exactly Required angles weigh more than special, and they alone cover every
// category and trigger.
const (
	always  = 2.0 // pays off on any code, so fit never displaces it
	usual   = 0.7 // gives way only to an angle with strong signs in the code
	special = 0.0
)

// entry is a built-in angle. Its prompt is prompts/NAME.md.
type entry struct {
	name, title string
	category    Category
	weight      float64
	triggers    string // separated by spaces
	hints       string // lower-case words, or parts of identifiers, typical of code that the angle suits
}

var table = []entry{
	{OpenSweep, "any bug, with no particular angle", "", always, "", ""},

	{"downstream-readers", "a change of data that its other readers do not expect", CrossFeature, always, "format role", ""},
	{"stale-state", "caches and derived values that outlive their source", CrossFeature, usual, "concurrency role",
		"cache cached memo memoize invalidate ttl evict stale dirty lru"},
	{"feature-combinations", "options and features that work alone but not together", CrossFeature, special, "config role",
		"feature toggle experimental verbose quiet dry force recursive"},
	{"sibling-paths", "a rule that one path keeps and its twin forgets", CrossFeature, special, "role error",
		"bulk batch legacy variant alias fallback"},
	{"state-machines", "steps taken twice, out of order or from the wrong state", CrossFeature, special, "concurrency recovery",
		"transition fsm phase lifecycle paused suspended draining handshake"},

	{"round-trip", "data that comes back different from how it went in", DataIntegrity, usual, "format boundary",
		"marshal unmarshal serialize deserialize dump dumps loads stringify pickle serde"},
	{"partial-failure", "work left half done when a later step fails", DataIntegrity, always, "error recovery", ""},
	{"crash-restart", "what a crash leaves behind and a restart makes of it", DataIntegrity, usual, "recovery error",
		"fsync journal wal checkpoint replay restore recover rename flush resume"},
	{"arithmetic", "overflow, rounding, signs and mixed units", DataIntegrity, special, "boundary format",
		"decimal round floor ceil currency percent ratio precision overflow pow sqrt"},
	{"retries", "effects repeated or lost when work is tried again", DataIntegrity, special, "recovery concurrency",
		"retry retries backoff idempotent idempotency ack nack requeue dedupe consumer"},
	{"queries", "queries and transactions that touch the wrong rows", DataIntegrity, special, "boundary concurrency",
		"sql tx rollback upsert postgres sqlite mysql orm queryset prisma conflict foreign having"},

	{"promises", "code that does not do what its name, docs or types say", Contracts, always, "boundary format", ""},
	{"error-paths", "errors dropped, mistaken or reported as success", Contracts, always, "error", ""},
	{"library-misuse", "calls that assume more than a library guarantees", Contracts, special, "error boundary",
		"reflect unsafe ffi ctypes sdk syscall regexp"},
	{"shared-references", "values changed through another reference", Contracts, special, "concurrency role",
		"clone deepcopy shallow pool reuse splice borrow mutable"},
	{"version-skew", "old data, old callers and mixed versions", Contracts, special, "format config",
		"migration migrate upgrade downgrade deprecated compat schema semver protobuf"},

	{"authorization", "acting on what belongs to someone else", Security, usual, "role",
		"auth authorize permission role tenant owner admin acl forbidden chmod"},
	{"untrusted-input", "outside data that reaches a shell, query, path or page", Security, usual, "format role",
		"exec subprocess shell eval template request upload redirect zip tar"},
	{"secrets", "credentials and private data that leak", Security, special, "error config",
		"secret password credential credentials redact bearer keyring dsn"},
	{"authentication", "identity, signatures and randomness that can be faked", Security, special, "role boundary",
		"jwt oauth hmac nonce cipher encrypt decrypt bcrypt login logout cookie csrf tls certificate"},

	{"parsing-encoding", "formats read or written wrongly", Output, usual, "format boundary",
		"parse parser encode decode escape quote csv xml yaml lexer delimiter"},
	{"ordering-paging", "lists that skip, repeat or shuffle their items", Output, special, "boundary concurrency",
		"paginate pagination cursor sort sorted comparator ascending descending rank"},
	{"misleading-output", "messages, totals and exit codes that tell the wrong story", Output, special, "error config",
		"stdout stderr tty ansi progress summary usage plural"},
	{"unicode-text", "text that breaks outside plain ASCII", Output, special, "format boundary",
		"unicode utf rune grapheme locale charset codepoint truncate ellipsis casefold"},
	{"interface-state", "screens that show or submit the wrong thing", Output, special, "concurrency error",
		"props component onclick click dom widget modal viewport focus keydown jsx"},

	{"limits", "off-by-one errors and values at or past a limit", Edges, always, "boundary", ""},
	{"null-empty-missing", "nothing, where the code expects something", Edges, always, "boundary format", ""},
	{"races", "shared state, check-then-act and deadlock", Edges, usual, "concurrency",
		"mutex lock unlock atomic chan thread async await spawn semaphore synchronized"},
	{"resource-lifetime", "things never released, or used after release", Edges, usual, "error recovery",
		"close defer finally dispose free malloc socket ticker cancel subscribe"},
	{"scale", "work and memory that grow out of hand", Edges, special, "boundary concurrency",
		"recursion traverse walk depth graph stream chunk backpressure"},

	{"config-defaults", "settings ignored, misread or wrongly defaulted", Environment, usual, "config",
		"config getenv environ env settings flag flags defaults argparse"},
	{"time-clocks", "time zones, calendars and clocks that jump", Environment, special, "config boundary",
		"timezone tz utc dst weekday calendar cron midnight strftime timedelta epoch monotonic"},
	{"platforms-paths", "file systems and systems unlike the author's", Environment, special, "config format",
		"symlink symlinks windows darwin goos platform realpath lstat pathlib filepath abspath"},
	{"network-peers", "services and child processes that stall or misbehave", Environment, special, "error recovery",
		"dial grpc websocket reconnect proxy upstream axios popen keepalive sigterm"},
}

//go:embed prompts/*.md
var prompts embed.FS

// loadBuiltin turns the table into angles. Callers must not change the result.
var loadBuiltin = sync.OnceValues(func() ([]Angle, error) {
	all := make([]Angle, len(table))
	for i, e := range table {
		text, err := prompts.ReadFile("prompts/" + e.name + ".md")
		if err != nil {
			return nil, fmt.Errorf("load built-in angle %q: %w", e.name, err)
		}
		// A checkout with CRLF line ends must build the same prompts.
		prompt := strings.TrimSpace(strings.ReplaceAll(string(text), "\r\n", "\n"))
		all[i] = Angle{Name: e.name, Title: e.title, Category: e.category, Prompt: prompt}
		for t := range strings.FieldsSeq(e.triggers) {
			all[i].Triggers = append(all[i].Triggers, triggers.Trigger(t))
		}
	}
	return all, nil
})
