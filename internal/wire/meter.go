package wire

import (
	"fmt"
	"slices"
	"time"
)

// LimitWindow is the sliding window of the hourly limits.
const LimitWindow = time.Hour

// Meter is one hourly limit as it applies to one account, or to the digest of an address.
type Meter struct {
	Limit   Limit
	Subject int64
}

func (c Credential) meter(limit Limit) Meter { return Meter{Limit: limit, Subject: int64(c.Member)} }

func addressMeter(limit Limit, parts ...string) Meter {
	return Meter{Limit: limit, Subject: int64(digest(parts...))}
}

func (m Meter) counted() Counted {
	if m.Limit == LimitJoins || m.Limit == LimitChallenges {
		return ForAddress
	}
	return ForAccount
}

// Use is one charge against a meter. Uses are numbered, so a limit of N is reached exactly when
// the use N before the next is still inside the window, and checking costs the same for any N.
type Use struct {
	Meter
	Number int64
}

// Reading is the number of a meter's last use, and the times of those that could block the next ones.
type Reading struct {
	Last  int64
	Times map[int64]time.Time
}

// charge takes one use for each time that a meter is named, or none at all.
// It is a command's last step that can refuse.
func (l *Ledger) charge(meters ...Meter) error {
	wanted := map[Meter]int{}
	for _, meter := range meters {
		wanted[meter]++
	}
	for _, meter := range slices.Compact(slices.Clone(meters)) {
		if err := l.checkMeter(meter, wanted[meter]); err != nil {
			return err
		}
	}

	for _, meter := range meters {
		reading := l.Readings[meter]
		if reading == nil { // its limit is lifted
			continue
		}
		reading.Last++
		reading.Times[reading.Last] = l.Now
		l.changes.Uses[Use{Meter: meter, Number: reading.Last}] = l.Now
	}
	return nil
}

// checkMeter refuses if the meter does not allow so many more uses now.
func (l *Ledger) checkMeter(meter Meter, uses int) error {
	reading := l.Readings[meter]
	if reading == nil {
		return nil
	}

	most := l.Policy.Limits[meter.Limit]
	if uses > most {
		return Invalid.Errorf("That is %d %s, and the limit is %d an hour. %s",
			uses, meter.Limit, most, meter.Limit.howToRaise())
	}

	blocking := reading.Last + int64(uses-most)
	wait := reading.Times[blocking].Add(LimitWindow).Sub(l.Now)
	if wait > 0 {
		return meter.Limit.Reached(fmt.Sprintf("%d %s an hour", most, meter.Limit), meter.counted(), wait)
	}
	return nil
}

// refund takes back a meter's last uses. Their numbers were allowed once, so they are free to use again.
func (l *Ledger) refund(meter Meter, uses int) {
	reading := l.Readings[meter]
	if reading == nil {
		return
	}

	for range min(int64(uses), reading.Last) {
		l.changes.Uses[Use{Meter: meter, Number: reading.Last}] = time.Time{}
		reading.Last--
	}
}
