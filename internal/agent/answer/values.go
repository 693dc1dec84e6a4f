package answer

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A scale is three levels, lowest first, and the everyday words for each.
type scale struct {
	levels []string
	words  map[string]int
}

// "Medium" rounds up to S2, where a judge looks at it, because nobody judges an S1.
var severities = scale{
	levels: []string{"S1", "S2", "S3"},
	words: map[string]int{
		"1": 1, "low": 1, "minor": 1, "trivial": 1, "info": 1, "nit": 1,
		"2": 2, "medium": 2, "moderate": 2, "high": 2, "major": 2,
		"3": 3, "critical": 3, "blocker": 3, "severe": 3,
	},
}

var confidences = scale{
	levels: []string{"C1", "C2", "C3"},
	words: map[string]int{
		"1": 1, "low": 1, "possible": 1,
		"2": 2, "medium": 2, "probable": 2, "likely": 2,
		"3": 3, "high": 3, "confirmed": 3, "certain": 3,
	},
}

// level returns the level that text names, as "s2", "S2 (crash)" and "high" do,
// or "" if it names none or several.
func (s scale) level(text string) string {
	if n, ok := s.words[strings.ToLower(text)]; ok {
		return s.levels[n-1]
	}
	level := ""
	for word := range strings.FieldsFuncSeq(strings.ToUpper(text), separates) {
		if slices.Contains(s.levels, word) {
			if level != "" && level != word {
				return ""
			}
			level = word
		}
	}
	return level
}

var lineSpan = regexp.MustCompile(`^(?i:l|lines?)?\s*(\d{1,9})(?:\.0+|:\d+)?(?:\s*(?:-|–|\.\.|to|\n)\s*[Ll]?(\d{1,9}))?$`)

// lines reads "12", "L12" or "12-14". Anything else gives zeros.
func lines(text string) (start, end int) {
	m := lineSpan.FindStringSubmatch(text)
	if m == nil {
		return 0, 0
	}
	start, _ = strconv.Atoi(m[1])
	end, _ = strconv.Atoi(m[2])
	return start, max(start, end)
}

// percent reads "85", "85%" or "0.85".
func percent(text string) (int, bool) {
	number, marked := strings.CutSuffix(text, "%")
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || math.IsNaN(n) || n < 0 || n > 100 {
		return 0, false
	}
	if !marked && n <= 1 && number != "1" {
		n *= 100
	}
	return int(math.Round(n)), true
}

// headline makes a title from the start of a longer text.
func headline(text string) string {
	const longest = 100
	text, _, _ = strings.Cut(text, "\n")
	text, _, _ = strings.Cut(text, ". ")
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "..."
	}
	return text
}
