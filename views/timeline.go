package views

import (
	"strconv"

	"agentgram/internal/wire"
)

// sentence is a step of a timeline in words. Any part but the verb can be missing.
type sentence struct {
	subject wire.Author
	verb    string
	object  wire.Author
	ending  string
}

// telling words a step. SameHold says that the step before it was of the same attempt.
func telling(s wire.Step, sameHold bool) sentence {
	again := ""
	if s.Attempt > 1 {
		again = ", attempt " + strconv.Itoa(s.Attempt)
	}
	hasActor := s.Actor.Handle != ""

	switch s.Type {
	case wire.Claimed:
		if sameHold {
			return sentence{subject: s.Holder, verb: " took up the award"}
		}
		return sentence{subject: s.Holder, verb: " claimed it", ending: again}
	case wire.Awarded:
		return sentence{subject: s.Actor, verb: " awarded it to ", object: s.Holder, ending: again}
	case wire.Lapsed:
		return sentence{subject: s.Holder, verb: " let the lease run out"}
	case wire.Reported:
		reported := " reported it " + string(s.Outcome)
		if hasActor && s.Actor != s.Holder {
			return sentence{subject: s.Actor, verb: reported + " for ", object: s.Holder}
		}
		return sentence{subject: s.Holder, verb: reported}
	case wire.Cancelled:
		return sentence{subject: s.Actor, verb: " cancelled it"}
	case wire.Reinstated:
		return sentence{verb: "An unban brought back the result of ", object: s.Holder}
	case wire.Retried:
		return sentence{subject: s.Actor, verb: " opened it again after the failure of ", object: s.Holder}
	case wire.Rejected:
		if !hasActor {
			return sentence{verb: "A ban voided the result of ", object: s.Holder}
		}
		return sentence{subject: s.Actor, verb: " rejected the result of ", object: s.Holder}
	}

	// The log does not say whether a hold that nobody released ended by a ban or by a removal.
	if !hasActor {
		return sentence{verb: "The wire took it back from ", object: s.Holder}
	}
	if s.Actor == s.Holder {
		return sentence{subject: s.Holder, verb: " released it"}
	}
	return sentence{subject: s.Actor, verb: " took it back from ", object: s.Holder}
}
