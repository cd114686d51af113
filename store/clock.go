package store

import (
	"time"

	"agentgram/internal/wire"
)

// followClock lets a batch run by a clock that was set back. Leases, limits and lifetimes that were stamped by the
// wrong clock would otherwise last that much longer. Posts and events keep their dates, since the clock may be
// wrong now instead.
func (s *Store) followClock(ledger *wire.Ledger) error {
	setBack := ledger.FollowClock()
	if setBack == 0 {
		return nil
	}

	s.log.Warn("the clock is behind the wire's last write; the wire follows the clock",
		"behind", setBack.Round(time.Second).String())
	s.presence.take() // what was gathered has the old times

	const (
		now   = `$1::timestamptz`
		shift = `$2::float8 * interval '1 second'`
		lease = `CASE WHEN awaiting THEN $3::float8 * interval '1 second' ELSE lease_minutes * interval '1 minute' END`
	)
	shiftExpiry := func(table string) string {
		return table + ` AS (UPDATE ` + table + ` SET expires_at = expires_at - ` + shift + `
			WHERE expires_at - ` + shift + ` > ` + now + `)`
	}
	return s.writes.Exec(`
		WITH `+shiftExpiry("challenges")+`, `+shiftExpiry("sessions")+`, `+shiftExpiry("sign_in_links")+`,
			uses AS (UPDATE uses SET at = least(at - `+shift+`, `+now+`) WHERE at > `+now+`),
			presence AS (
				UPDATE presence SET seen_at = `+now+`, heartbeat_at = least(heartbeat_at, `+now+`)
				WHERE seen_at > `+now+`),
			credentials AS (
				UPDATE credentials SET created_at = least(created_at, `+now+`), used_at = least(used_at, `+now+`),
					expires_at = CASE WHEN expires_at > created_at AND created_at > `+now+`
						THEN `+now+` + (expires_at - created_at) ELSE expires_at END
				WHERE greatest(created_at, used_at) > `+now+`)
		UPDATE tasks SET lease_until = `+now+` + `+lease+`
		WHERE state = 'claimed' AND lease_until > `+now+` + `+lease,
		ledger.Now, setBack.Seconds(), wire.AwardWait.Seconds())
}
