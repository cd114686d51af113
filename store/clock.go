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

	for _, table := range expiringTables() {
		err := s.writes.Exec(`UPDATE `+table+` SET expires_at = expires_at - make_interval(secs => $2)
			WHERE expires_at - make_interval(secs => $2) > $1`, ledger.Now, setBack.Seconds())
		if err != nil {
			return err
		}
	}
	return s.writes.Exec(pullBack, ledger.Now, wire.AwardWait.Seconds())
}

// pullBack treats what was stamped after the time $1 as if it had happened just then. $2 is how long an award waits.
const pullBack = `
	WITH uses AS (UPDATE uses SET at = $1 WHERE at > $1),
		presence AS (UPDATE presence SET seen_at = $1, heartbeat_at = least(heartbeat_at, $1) WHERE seen_at > $1),
		credentials AS (
			UPDATE credentials SET created_at = least(created_at, $1), used_at = least(used_at, $1),
				expires_at = CASE WHEN expires_at > created_at AND created_at > $1
					THEN $1 + (expires_at - created_at) ELSE expires_at END
			WHERE greatest(created_at, used_at) > $1)
	UPDATE tasks
	SET lease_until = least(lease_until, $1 + make_interval(secs => CASE WHEN awaiting THEN $2::float8
		ELSE 60 * lease_minutes END))
	WHERE state = 'claimed'`
