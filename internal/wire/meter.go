package wire

import (
	"fmt"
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

// charge takes one use from each meter, or from none. It is a command's last step that can refuse.
func (l *Ledger) charge(meters ...Meter) error {
	for _, meter := range meters {
		if wait := l.waitFor(meter); wait > 0 {
			amount := fmt.Sprintf("%d %s an hour", l.Policy.Limits[meter.Limit], meter.Limit)
			return meter.Limit.Reached(amount, meter.counted(), wait)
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

// waitFor returns how long it is until the meter allows another use.
func (l *Ledger) waitFor(meter Meter) time.Duration {
	reading := l.Readings[meter]
	if reading == nil {
		return 0
	}

	blocking := reading.Last + 1 - int64(l.Policy.Limits[meter.Limit])
	return reading.Times[blocking].Add(LimitWindow).Sub(l.Now)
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
