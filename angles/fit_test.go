package angles

import (
	"slices"
	"strings"
	"testing"
)

var databaseCode = strings.Split(`func (s *Store) upsertOrder(ctx context.Context, o Order) error {
	tx, err := s.postgres.BeginTx(ctx, &sql.TxOptions{})
	if err != nil {
		return fmt.Errorf("begin: %w", err)
	}
	defer tx.Rollback()
	if _, err := tx.ExecContext(ctx, "INSERT INTO orders VALUES ($1) ON CONFLICT DO NOTHING", o.ID); err != nil {
		return err
	}
	return tx.Commit()`, "\n")

func TestOnlyStrongSignsChangeThePlan(t *testing.T) {
	c := catalogue(t)
	if plan := names(c.Plan(nil, FitOf(slices.Repeat(databaseCode, 20)), Required)); !slices.Contains(plan, "queries") {
		t.Errorf("plan for database code = %v", plan)
	}
	for name, fit := range map[string]Fit{
		"no files":                 FitOf(),
		"an empty file":            FitOf(nil),
		"one word many times":      FitOf(slices.Repeat([]string{"sql.Open()"}, 500)),
		"a few hints in much code": FitOf(databaseCode, slices.Repeat([]string{"x := y + 1"}, 2000)),
	} {
		if plan := sortedNames(c.Plan(nil, fit, Required)); !slices.Equal(plan, usualPlan) {
			t.Errorf("plan for %s = %v", name, plan)
		}
	}
}

func TestWordsCutsIdentifiersApart(t *testing.T) {
	var got []string
	for w := range words([]string{"parseSQLQuery(MAX_RETRY, utf8) é A", "Tx"}) {
		got = append(got, string(w))
	}
	if want := strings.Fields("parse sql query max retry utf a tx"); !slices.Equal(got, want) {
		t.Errorf("words = %q, want %q", got, want)
	}
}

func TestEveryHintCanBeFound(t *testing.T) {
	for hint := range hinted() {
		if len(FitOf([]string{hint})) == 0 {
			t.Errorf("the hint %q never matches", hint)
		}
	}
}

func BenchmarkFitOf2000Lines(b *testing.B) {
	lines := slices.Repeat(databaseCode, 2000/len(databaseCode))
	for b.Loop() {
		FitOf(lines)
	}
}
