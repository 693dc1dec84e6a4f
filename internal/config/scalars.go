package config

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/bugbot/bugbot/internal/base/suggest"
)

// maxCount keeps the callers' sums and products far from overflow.
const maxCount = 1_000_000

func text(v value) (string, error) {
	if v.scalar() == "" {
		return "", v.want("text", `Give one value, in quotes if it holds ": " or starts with a bracket.`)
	}
	return v.scalar(), nil
}

// line decodes text that is safe to print on one line.
func line(v value) (string, error) {
	s, err := text(v)
	if strings.ContainsFunc(s, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }) {
		return "", v.want("one line of plain text", "Remove the line breaks and control characters. Several values go in a list.")
	}
	return s, err
}

// word decodes a name in which letter case means nothing.
func word(v value) (string, error) {
	s, err := line(v)
	return strings.ToLower(s), err
}

// oneOf makes a decoder for a fixed set of names, in any letter case.
func oneOf[S ~string](choices ...S) func(value) (S, error) {
	return func(v value) (S, error) {
		names := make([]string, len(choices))
		for i, c := range choices {
			names[i] = string(c)
			if strings.EqualFold(names[i], v.scalar()) {
				return c, nil
			}
		}
		remedy := "Choose one of them."
		if nearest := suggest.Nearest(v.scalar(), names); len(nearest) > 2 && v.scalar() != "" {
			remedy = fmt.Sprintf("Did you mean %q?", nearest)
		}
		return "", v.want("one of "+strings.Join(names, ", "), remedy)
	}
}

var severity = oneOf("S1", "S2", "S3")

func boolean(v value) (bool, error) {
	switch strings.ToLower(v.scalar()) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, v.want("true or false", "Write one of the two, or remove the key for the default.")
}

// count refuses zero, as dollars and duration do: a cap of zero would read as "not set" and cap nothing.
func count(v value) (int, error) {
	n, err := strconv.Atoi(strings.TrimSuffix(v.scalar(), ".0"))
	if err != nil || n < 1 || n > maxCount {
		return 0, v.want(fmt.Sprintf("a whole number from 1 to %d", maxCount), "Write it in plain digits, or remove the key for the default.")
	}
	return n, nil
}

func dollars(v value) (float64, error) {
	x, err := strconv.ParseFloat(strings.TrimPrefix(v.scalar(), "$"), 64)
	if err != nil || x <= 0 || math.IsNaN(x) || math.IsInf(x, 0) {
		return 0, v.want("an amount of US dollars above 0", "Write it like 5 or 2.50, or remove the key for no cap.")
	}
	return x, nil
}

func duration(v value) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ToLower(v.scalar()))
	if err != nil || d <= 0 {
		return 0, v.want("a time above 0 with its unit", "Write it like 90s, 15m or 1h30m.")
	}
	return d, nil
}
