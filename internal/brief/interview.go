package brief

import "belay/internal/plan"

// An Interview is all that the brief of one turn of an interview is written
// from. What the user has said so far is in the plan, not here.
type Interview struct {
	// PlanPath is the one file that the agent may write.
	PlanPath string
	Format   plan.Format
	// Checks are the plan-wide checks that the project supplies.
	Checks []string
	// Finished lists the phases that must be left alone.
	Finished []string
	// Notes say what has just happened, and Faults what must be mended.
	Notes, Faults []string
	// Finishing is set once no more questions are taken.
	Finishing bool
}

// Write returns the brief.
func (in Interview) Write() (string, error) { return render("interview.tmpl", in) }
