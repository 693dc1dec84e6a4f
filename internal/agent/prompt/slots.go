package prompt

import (
	"fmt"
	"strings"
	"time"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/internal/base/text"
)

// The slots of the recipes are briefed as angles are, but are in no catalogue, and so earn no coverage.

func slot(name, title, brief string, detail any) angles.Angle {
	var b strings.Builder
	if err := templates.ExecuteTemplate(&b, brief, detail); err != nil {
		panic(err) // the templates are embedded, and a test renders each
	}
	return angles.Angle{Name: name, Title: title, Prompt: b.String()}
}

// Scanner returns the nth of three rapid scanners, counted from 1, for a prompt with these files.
func Scanner(n int, files []string) angles.Angle {
	third := []string{"first", "middle", "last"}[n-1]
	lean := fmt.Sprintf("the %s third of the code shown", third)
	if len(files) >= 3 {
		var names []string
		for _, f := range files[len(files)*(n-1)/3 : len(files)*n/3] {
			names = append(names, name(f))
		}
		lean = fmt.Sprintf("the %s third of the files by name (%s)", third, strings.Join(names, ", "))
	}
	return slot(fmt.Sprint("scanner-", n), "a rapid scan", "scanner", lean)
}

// Analyst returns the nth deep analyst, counted from 1.
func Analyst(n int, change bool) angles.Angle {
	return slot(fmt.Sprint("analyst-", n), "a deep analysis", "analyst", map[string]any{"N": n, "Change": change})
}

// Hunter returns the one finder of the referee recipe.
func Hunter() angles.Angle { return slot("hunter", "every bug there is", "hunter", nil) }

// Collaborator returns the scanner of the collab recipe, which is stopped after limit.
func Collaborator(limit time.Duration) angles.Angle {
	after := text.Count(int(limit.Seconds()), "second")
	if limit >= 2*time.Minute {
		after = text.Count(int(limit.Minutes()), "minute")
	}
	return slot("scanner", "a scan for the team", "collaborator", after)
}
