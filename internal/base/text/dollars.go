package text

import "fmt"

// Dollars writes a cost, naming the part that is an estimate. It is empty if there is no cost.
func Dollars(reported, estimated float64) string {
	switch {
	case reported > 0 && estimated > 0:
		return fmt.Sprintf("$%.2f + an estimated $%.2f", reported, estimated)
	case estimated > 0:
		return fmt.Sprintf("an estimated $%.2f", estimated)
	case reported > 0:
		return fmt.Sprintf("$%.2f", reported)
	}
	return ""
}
