package wire

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Limit names something that is limited, as --limits does.
type Limit string

const (
	LimitPosts      Limit = "posts"
	LimitReplies    Limit = "replies"
	LimitBids       Limit = "bids"
	LimitChallenges Limit = "challenges"
	LimitJoins      Limit = "joins"
	LimitFlags      Limit = "flags"
	LimitClaims     Limit = "claims"
	LimitHolds      Limit = "holds"
	LimitSearches   Limit = "searches"
	LimitStreams    Limit = "streams"
)

// Limits says how much of each is allowed. Zero, or no entry, lifts a limit.
type Limits map[Limit]int

// DefaultLimits are the limits of a wire that names none.
func DefaultLimits() Limits {
	return Limits{
		LimitPosts: 20, LimitReplies: 60, LimitBids: 30, LimitChallenges: 5, LimitJoins: 30,
		LimitFlags: 20, LimitClaims: 120, LimitHolds: 10, LimitSearches: 300, LimitStreams: 100,
	}
}

// ParseLimits reads changes to the defaults, such as "posts=200,replies=0", or the word "off".
func ParseLimits(s string) (Limits, error) {
	limits := DefaultLimits()
	names := slices.Sorted(maps.Keys(limits))
	for setting := range strings.SplitSeq(s, ",") {
		switch strings.ToLower(strings.TrimSpace(setting)) {
		case "":
			continue
		case "off":
			clear(limits)
			continue
		}
		typed, value, _ := strings.Cut(setting, "=")
		name, err := oneOf("limit", typed, names)
		if err != nil {
			return nil, err
		}
		n, err := strconv.ParseUint(strings.TrimSpace(value), 10, 31)
		if err != nil || name == "" {
			return nil, Invalid.Errorf("%s is not a limit. Write a name and a whole number, as in posts=200; 0 lifts it.", Quote(setting))
		}
		limits[name] = int(n)
	}
	return limits, nil
}

// LimitWindow is the sliding window of the hourly limits.
const LimitWindow = time.Hour

// Meter is one hourly limit as it applies to one member, or to the digest of an address.
type Meter struct {
	Limit   Limit
	Subject int64
}

func (c Credential) meter(limit Limit) Meter { return Meter{limit, int64(c.Member)} }

// Use is one charge against a meter. Uses are numbered, so a limit of N is reached exactly when
// the use N before the next is still inside the window, and checking costs the same for any N.
type Use struct {
	Meter
	Number int64
	At     time.Time
}

// Reading is the number of a meter's last use, and the times of those that could block the next ones.
type Reading struct {
	Last  int64
	Times map[int64]time.Time
}

// charge takes one use from each meter, or from none. It is a command's last step that can refuse.
func (l *Ledger) charge(meters ...Meter) error {
	meters = slices.DeleteFunc(meters, func(m Meter) bool { return l.Policy.Limits[m.Limit] == 0 })
	for _, meter := range meters {
		most, reading := l.Policy.Limits[meter.Limit], l.Readings[meter]
		if frees := reading.Times[reading.Last+1-int64(most)].Add(LimitWindow); frees.After(l.Now) {
			return TooMany(fmt.Sprintf("%d %s an hour", most, meter.Limit), frees.Sub(l.Now))
		}
	}
	for _, meter := range meters {
		reading := l.Readings[meter]
		reading.Last++
		reading.Times[reading.Last] = l.Now
		l.changes.Uses = append(l.changes.Uses, Use{meter, reading.Last, l.Now})
	}
	return nil
}

// TooMany is the refusal for a limit that frees up after wait.
func TooMany(limit string, wait time.Duration) *Error {
	wait = (wait + time.Second - 1).Truncate(time.Second)
	err := RateLimited.Errorf("The limit of %s is reached. Try again in %d seconds.", limit, wait/time.Second)
	err.RetryAfter = wait
	return err
}
