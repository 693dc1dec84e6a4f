package answer

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/triggers"
)

// A Report is one claimed defect. Nothing in it has been checked against the code.
type Report struct {
	File          string // as cited; may be empty
	Line, EndLine int    // 0 if no line can be made out; EndLine is never below Line
	Title         string // never empty
	Description   string
	Snippet       string
	Scenario      string
	Severity      string // S1, S2 or S3
	Confidence    string // C1, C2 or C3
	Trigger       string // one of the triggers, or empty
}

// Findings is the answer of a find session.
type Findings struct {
	Reports []Report
	Unread  []string // files that the model says it did not read, as cited
}

var (
	errNoObject = errors.New("it is not a JSON object")
	errRefused  = errors.New("the answer says that the review was not done, so its empty list does not count")
	errQuoted   = errors.New("the empty list is only quoted; give one JSON object and nothing else")
)

// ParseFindings reads the answer of a find session. With an error it still
// returns every report that is whole and sound, once.
func ParseFindings(text string) (Findings, error) {
	r, err := read(text, "findings")
	if err != nil {
		return Findings{}, err
	}
	found, err := decodeOne(r, decodeFindings)
	if err == nil && len(found.Reports) == 0 {
		err = r.checkClean()
	}
	if err == nil && slices.ContainsFunc(r.others, isReport) {
		err = errors.New(`a report stands outside the "findings" list`)
	}
	if err != nil {
		return Findings{Reports: r.salvage()}, err
	}
	return found, nil
}

func decodeFindings(o *object) Findings {
	var found Findings
	for i, item := range o.list("findings") {
		report, err := decodeReport(newObject(item.Raw))
		if err != nil {
			o.failf("finding %d: %w", i+1, err)
			break
		}
		found.Reports = append(found.Reports, report)
	}
	found.Reports = distinct(found.Reports)
	for _, item := range items(o.get("unread")) {
		if item.Type != gjson.String {
			o.failf(`"unread" must be a list of file names`)
		} else if name := strings.TrimSpace(item.Str); name != "" {
			found.Unread = append(found.Unread, name)
		}
	}
	return found
}

func decodeReport(o object) (Report, error) {
	if !o.valid {
		return Report{}, errNoObject
	}
	r := Report{
		File:        o.text("file"),
		Title:       o.text("title"),
		Description: o.text("description"),
		Snippet:     o.verbatim("snippet"),
		Scenario:    o.text("scenario"),
		Severity:    severities.level(o.text("severity")),
		Confidence:  cmp.Or(confidences.level(o.text("confidence")), "C1"),
	}
	r.Line, r.EndLine = lines(o.text("line"))
	if _, end := lines(o.text("end_line")); r.Line > 0 {
		r.EndLine = max(r.EndLine, end)
	}
	if trigger, ok := triggers.Parse(fold(o.text("trigger"))); ok {
		r.Trigger = string(trigger)
	}
	if r.Title == "" {
		r.Title = headline(cmp.Or(r.Description, r.Scenario))
	}
	if r.Title == "" {
		o.failf(`it has no "title" or "description" to say what is wrong`)
	}
	if r.Severity == "" {
		o.failSeverity()
	}
	return r, o.err
}

func (o *object) failSeverity() {
	o.failf(`"severity" is %s; use S1, S2 or S3`, brief(o.text("severity")))
}

func isReport(o object) bool { return o.has("severity") && (o.has("title") || o.has("description")) }

var refusal = regexp.MustCompile(`(?:cannot|can not|can['’]t|could not|couldn['’]t|unable to|not able to|won['’]t|will not|did not|didn['’]t|failed to|refuse to) ` +
	`(?:be able to |fully )?(?:review|read|access|open|analy[sz]e|inspect|help|assist|comply|complete|finish|continue|proceed|perform|do th)` +
	`|must (?:decline|refuse)|ran out of|(?:rate|usage|token|context) limit (?:was )?(?:reached|exceeded)`)

// checkClean decides whether an empty list really says that nothing was found.
// It is stricter than the rest, since this is the answer that leads to ALL_CLEAN.
func (r *reply) checkClean() error {
	if r.template {
		return errSchema
	}
	if r.midPhrase {
		return errQuoted
	}
	words := slices.Clone(r.chatter)
	for _, o := range slices.Concat(r.candidates, r.others) {
		if declares(o.get("error")) || declares(o.get("refusal")) {
			return errRefused
		}
		if opensMember(o.raw, "severity") {
			return errCompeting
		}
		words = append(words, o.raw)
	}
	all := strings.ToLower(strings.Join(words, "\n"))
	if refusal.MatchString(all) {
		return errRefused
	}
	if opensMember(all, "severity") {
		return errCompeting
	}
	return nil
}

// declares reports whether v is anything but null, false or "".
func declares(v gjson.Result) bool { return v.Type != gjson.False && v.String() != "" }

// salvage returns the sound reports of a failed answer, wherever they stand.
func (r *reply) salvage() []Report {
	var reports []Report
	keep := func(o object) {
		if report, err := decodeReport(o); err == nil {
			reports = append(reports, report)
		}
	}
	for _, o := range r.candidates {
		for _, list := range o.members[r.key] {
			for _, item := range items(list) {
				keep(newObject(item.Raw))
			}
		}
	}
	for _, o := range r.others {
		keep(o)
	}
	return distinct(reports)
}

// distinct drops the repeats from items, in place.
func distinct[T comparable](items []T) []T {
	seen := make(map[T]bool, len(items))
	return slices.DeleteFunc(items, func(item T) bool {
		repeat := seen[item]
		seen[item] = true
		return repeat
	})
}

// ParseFindingLines is [ParseFindings] for a session that may give its findings
// one at a time, as a JSON object each, so that they outlive a time limit.
func ParseFindingLines(text string) (Findings, error) {
	whole, err := ParseFindings(text)
	r, unread := read(text, "findings")
	if err == nil || unread != nil || r.damage != nil || len(whole.Reports) == 0 {
		return whole, err
	}
	var all Findings
	for _, o := range r.candidates {
		part := decodeFindings(&o)
		if o.err != nil {
			return whole, o.err
		}
		all.Reports, all.Unread = append(all.Reports, part.Reports...), append(all.Unread, part.Unread...)
	}
	for _, o := range r.others {
		if isReport(o) {
			report, err := decodeReport(o)
			if err != nil {
				return whole, err
			}
			all.Reports = append(all.Reports, report)
		}
	}
	all.Reports = distinct(all.Reports)
	return all, nil
}
