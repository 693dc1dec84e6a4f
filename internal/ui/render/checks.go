package render

import "github.com/bugbot/bugbot/internal/service/doctor"

// Checks writes what the doctor found.
func (p *Printer) Checks(checks []doctor.Check) {
	marks := map[doctor.Status]Span{doctor.OK: Green.Of("✓ "), doctor.Warning: Yellow.Of("! "), doctor.Problem: Red.Of("✗ ")}
	for _, c := range checks {
		mark := marks[c.Status]
		p.Hang(mark.Style.Pad(mark.Text+c.Name, labelWidth+1), Plain.Of(c.Detail))
		if c.Remedy != "" {
			p.Hang(Plain.Pad("", labelWidth+1), Dim.Of(c.Remedy))
		}
	}
}
