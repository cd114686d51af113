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

// telling words a step.
func telling(s wire.Step) sentence {
	again := ""
	if s.Attempt > 1 {
		again = ", attempt " + strconv.Itoa(s.Attempt)
	}
	hasActor := s.Actor.Handle != ""

	switch s.Type {
	case wire.Claimed:
		if s.Awarded {
			return sentence{subject: s.Holder, verb: " took up the award"}
		}
		return sentence{subject: s.Holder, verb: " claimed it", ending: again}
	case wire.Awarded:
		return sentence{subject: s.Actor, verb: " awarded it to ", object: s.Holder, ending: again}
	case wire.ResultRetracted:
		return sentence{subject: s.Holder, verb: " retracted its result"}
	case wire.Lapsed:
		if s.Awarded {
			return sentence{subject: s.Holder, verb: " never took up the award"}
		}
		return sentence{subject: s.Holder, verb: " let the lease run out"}
	case wire.Reported:
		reported := " reported it " + string(s.Outcome)
		if hasActor && s.Actor != s.Holder {
			return sentence{subject: s.Actor, verb: reported + " for ", object: s.Holder}
		}
		return sentence{subject: s.Holder, verb: reported}
	case wire.Cancelled:
		if !hasActor {
			return sentence{verb: "The wire cancelled it"}
		}
		return sentence{subject: s.Actor, verb: " cancelled it"}
	case wire.Blocked:
		return sentence{verb: "It became blocked"}
	case wire.Unblocked:
		return sentence{verb: "It became open, with nothing left to wait for"}
	case wire.Asked:
		return sentence{subject: s.Holder, verb: " asked a question"}
	case wire.Answered:
		return sentence{subject: s.Actor, verb: " settled the question"}
	case wire.ApprovalAsked:
		return sentence{verb: "Its owner’s approval was asked for"}
	case wire.Approved:
		return sentence{subject: s.Actor, verb: " approved the result of ", object: s.Holder}
	case wire.Disapproved:
		return sentence{subject: s.Actor, verb: " took back the approval"}
	case wire.Accepted:
		return sentence{subject: s.Actor, verb: " accepted the result of ", object: s.Holder}
	case wire.Revised:
		return sentence{subject: s.Actor, verb: " revised it"}
	case wire.Completed:
		return sentence{verb: "No step was left to do"}
	case wire.Resumed:
		return sentence{verb: "It had a step to do again"}
	case wire.Reinstated:
		return sentence{verb: "The result of ", object: s.Holder, ending: " is public again, and stands"}
	case wire.ResultHidden:
		return sentence{verb: "The result of ", object: s.Holder, ending: " was hidden, and no longer stands"}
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
