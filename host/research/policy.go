package research

import "time"

// A Standing is where an inquiry is against its limits.
type Standing struct {
	TurnsLeft    int
	EvidenceLeft int // tokens
	// Fullness is the share of the room in use. ExploreUntil is the depth's limit on it, and WindUpAt the soft reserve's.
	Fullness, ExploreUntil, WindUpAt float64
	// Late is set once most of the reader's deadline has passed.
	Late bool
}

// A Policy steers every inquiry of a brief.
type Policy interface {
	// Stop is asked before each move after the first; true makes the inquiry write what it has.
	Stop(Standing) bool
	// Explore scores a result against the tool's query alone; otherwise the brief's question counts too.
	Explore(Standing) bool
	// Recover says whether the model writes for an inquiry that ran out of room or turns; otherwise its evidence is quoted.
	Recover(Standing) bool
}

// DefaultPolicy follows the depth's limits. Embed it to change one decision.
type DefaultPolicy struct{}

// Stop keeps two turns: one to offer the section, and one in case it is refused.
func (DefaultPolicy) Stop(s Standing) bool {
	const sentence = 30 // tokens
	return s.Late || s.TurnsLeft <= 2 || s.EvidenceLeft < sentence || s.Fullness >= s.WindUpAt
}

// Explore lasts until the room is as full as the depth allows.
func (DefaultPolicy) Explore(s Standing) bool { return s.Fullness < s.ExploreUntil }

// Recover asks the model unless time is short.
func (DefaultPolicy) Recover(s Standing) bool { return !s.Late }

func (r *Run) policy() Policy {
	if r.Recipe.Policy == nil {
		return DefaultPolicy{}
	}
	return r.Recipe.Policy
}

func (q *inquiry) standing() Standing {
	r := q.Run
	s := Standing{
		TurnsLeft: q.agent.MaxTurns - q.agent.Turns, EvidenceLeft: r.limits.evidence - q.spent,
		ExploreUntil: r.limits.explore, WindUpAt: 1 - r.limits.soft,
		Late: r.Ask.Seconds > 0 && time.Since(r.began).Seconds() > lateAt*r.Ask.Seconds,
	}
	if r.Model != nil {
		held := r.held()
		if q.branch != nil {
			held = max(held, q.branch.Cells())
		}
		s.Fullness = float64(held) / float64(r.Model.Info().Room)
	}
	return s
}
