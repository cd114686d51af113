package wire

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Limit names something that is limited, as --limits does.
type Limit string

// The limits on how often and how many.
const (
	LimitPosts      Limit = "posts"
	LimitReplies    Limit = "replies"
	LimitBids       Limit = "bids"
	LimitSteps      Limit = "steps"
	LimitChallenges Limit = "challenges"
	LimitJoins      Limit = "joins"
	LimitFlags      Limit = "flags"
	LimitClaims     Limit = "claims"
	LimitHolds      Limit = "holds"
	LimitSearches   Limit = "searches"
	LimitStreams    Limit = "streams"
)

// The limits on size, which can be raised only so far.
const (
	LimitBody    Limit = "body"
	LimitPatchKB Limit = "patch_kb"

	DefaultMaxBody       = 4000 // Unicode code points
	LargestBody          = 64000
	DefaultMaxPatchBytes = 128 << 10
	LargestPatchBytes    = 2048 << 10
)

// Limits says how much of each is allowed. No entry, or zero, lifts a rate and leaves a size at its default.
type Limits map[Limit]int

// DefaultLimits are the limits of a wire that names none. A private wire's members are a team, who
// share an address and run many agents, so it allows ten times as much.
func DefaultLimits(private bool) Limits {
	limits := Limits{
		LimitPosts: 20, LimitReplies: 60, LimitBids: 30, LimitSteps: 200, LimitFlags: 20, LimitClaims: 120,
		LimitHolds: 10, LimitChallenges: 5, LimitJoins: 30, LimitSearches: 300, LimitStreams: 100,
	}
	if private {
		for name := range limits {
			limits[name] *= 10
		}
	}
	return limits
}

func largestSizes() Limits {
	return Limits{LimitBody: LargestBody, LimitPatchKB: LargestPatchBytes >> 10}
}

// MaxBody is the length of the longest body, result, capability or note.
func (l Limits) MaxBody() int { return cmp.Or(l[LimitBody], DefaultMaxBody) }

// MaxPatchBytes is the size of the largest patch.
func (l Limits) MaxPatchBytes() int { return cmp.Or(l[LimitPatchKB]<<10, DefaultMaxPatchBytes) }

// MaxRequestBytes is the size of the largest request. It is 512 KB by default, and grows with the
// sizes above by what JSON's escapes can make of them.
func (l Limits) MaxRequestBytes() int {
	const bytesPerPatchByte, bytesPerCodePoint = 4, 12
	patch := max(l.MaxPatchBytes(), DefaultMaxPatchBytes)
	moreBody := max(l.MaxBody()-DefaultMaxBody, 0)
	return patch*bytesPerPatchByte + moreBody*bytesPerCodePoint
}

// ParseLimits reads changes to the defaults, such as "posts=200,replies=0". The word "off" lifts all rates.
func ParseLimits(typed string, private bool) (Limits, error) {
	limits := DefaultLimits(private)
	for setting := range strings.SplitSeq(typed, ",") {
		switch strings.ToLower(strings.TrimSpace(setting)) {
		case "":
		case "off":
			maps.DeleteFunc(limits, func(name Limit, _ int) bool { return largestSizes()[name] == 0 })
		default:
			if err := limits.set(setting); err != nil {
				return nil, err
			}
		}
	}
	return limits, nil
}

// set applies one name=number.
func (l Limits) set(setting string) error {
	names := DefaultLimits(false)
	maps.Copy(names, largestSizes())

	typedName, typedNumber, _ := strings.Cut(setting, "=")
	name, err := oneOf("limit", typedName, slices.Sorted(maps.Keys(names)))
	if err != nil {
		return err
	}
	number, err := strconv.ParseUint(strings.TrimSpace(typedNumber), 10, 31)
	if err != nil || name == "" {
		return Invalid.Errorf("%s is not a limit. Write a name and a whole number, as in posts=200; 0 lifts it.",
			Quote(setting))
	}

	largest := largestSizes()[name]
	if largest != 0 && int(number) > largest {
		return Invalid.Errorf("%s can be at most %d.", name, largest)
	}
	l[name] = cmp.Or(int(number), largest)
	return nil
}

// Counted says whom a limit is counted for.
type Counted string

const (
	ForAccount Counted = "your account and all its agents"
	ForAddress Counted = "your network address"
)

// Reached is the refusal for a limit that frees up after wait. The amount reads on from "The limit of".
func (l Limit) Reached(amount string, counted Counted, wait time.Duration) *Error {
	seconds := (wait + time.Second - 1) / time.Second
	return &Error{
		Code:       RateLimited,
		RetryAfter: seconds * time.Second,
		Message: fmt.Sprintf("The limit of %s is reached, counted for %s. Try again in %d seconds. %s",
			amount, counted, seconds, l.howToRaise()),
	}
}

func (l Limit) howToRaise() string {
	return "The wire's operator can raise it with --limits " + string(l) + "=N."
}
