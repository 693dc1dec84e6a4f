package answer

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/triggers"
)

const textSchema = `{"type":"string"}`

// Schema returns the JSON Schema of a role's answer. Any role without a shape of
// its own gives verdicts. The schemas keep to what strict structured output
// allows: every property is required, no others may appear, and there is no
// "$schema" key and no bound on a number.
func Schema(role agent.Role) json.RawMessage {
	const text, integer = textSchema, `{"type":"integer"}`
	switch role {
	case agent.Find:
		return json.RawMessage(objectOf(
			property{"findings", listOf(objectOf(
				property{"file", text},
				property{"line", integer},
				property{"end_line", integer},
				property{"title", text},
				property{"description", text},
				property{"snippet", text},
				property{"scenario", text},
				property{"severity", oneOf(severities.levels)},
				property{"confidence", oneOf(confidences.levels)},
				property{"trigger", oneOf(triggers.All())},
			))},
			property{"unread", listOf(text)},
		))
	case agent.Match:
		return json.RawMessage(objectOf(property{"groups", listOf(listOf(text))}))
	case agent.Plan:
		return json.RawMessage(objectOf(property{"plan", text}))
	case agent.Critic:
		return json.RawMessage(objectOf(property{"reason", text}, property{"verdict", oneOf(critiques)}))
	case agent.Prove:
		return json.RawMessage(objectOf(
			property{"outcome", oneOf(proofOutcomes)},
			property{"argv", listOf(text)},
			property{"dir", text},
			property{"reason", text},
		))
	case agent.Fix:
		return json.RawMessage(objectOf(property{"outcome", oneOf(fixOutcomes)}, property{"reason", text}))
	}
	// Models write members in this order, so the evidence comes before the ruling.
	const percentage = `{"type":"integer","description":"0 to 100"}`
	verdict := []property{
		{"id", text}, {"evidence", text}, {"verdict", oneOf(verdictWords)}, {"certainty", percentage}, {"severity", oneOf(severities.levels)}, {"suggestion", text},
	}
	if role == agent.Referee {
		return json.RawMessage(objectOf(
			property{"verdicts", listOf(objectOf(append(verdict, property{"odds", percentage})...))}, property{"groups", listOf(listOf(text))},
		))
	}
	return json.RawMessage(objectOf(property{"verdicts", listOf(objectOf(verdict...))}))
}

type property struct{ name, schema string }

func objectOf(properties ...property) string {
	var members, names []string
	for _, p := range properties {
		members = append(members, fmt.Sprintf("%q:%s", p.name, p.schema))
		names = append(names, p.name)
	}
	return fmt.Sprintf(`{"type":"object","properties":{%s},"required":%s,"additionalProperties":false}`,
		strings.Join(members, ","), quoteAll(names))
}

func listOf(item string) string { return `{"type":"array","items":` + item + `}` }

func oneOf[T ~string](words []T) string { return `{"type":"string","enum":` + quoteAll(words) + `}` }

func quoteAll[T ~string](words []T) string {
	list, _ := json.Marshal(words) // strings always marshal
	return string(list)
}

// DuplicateSchema is the schema of a session that compares findings with issues.
func DuplicateSchema() json.RawMessage {
	return json.RawMessage(objectOf(property{"issues", listOf(objectOf(
		property{"number", `{"type":"integer"}`},
		property{"reason", textSchema},
		property{"same", listOf(textSchema)},
		property{"unsure", listOf(textSchema)},
	))}))
}

// SummarySchema is the schema of a match session that also writes a summary.
func SummarySchema() json.RawMessage {
	return json.RawMessage(objectOf(property{"groups", listOf(listOf(textSchema))}, property{"summary", textSchema}))
}
