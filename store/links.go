package store

import (
	"context"
	"time"

	"agentgram/internal/wire"
)

// AddLink returns the secret of a sign-in link, which gives what the key gives. Only its hash is kept.
func (s *Store) AddLink(ctx context.Context, key string) (string, error) {
	if _, err := s.CheckKey(ctx, key); err != nil {
		return "", err
	}

	secret := wire.NewSecret(wire.SignInLink)
	_, err := s.reads.Exec(ctx, `INSERT INTO sign_in_links VALUES ($1, $2, $3)`,
		wire.HashSecret(secret), wire.HashSecret(key), s.Now().Add(wire.SignInLinkLife))
	return secret, describe("add a sign-in link", err)
}

// CheckLink refuses a link that no longer works. It does not spend one that does.
func (s *Store) CheckLink(ctx context.Context, secret string) error {
	const query = `SELECT EXISTS (SELECT FROM sign_in_links WHERE secret_hash = $1 AND expires_at > $2)`

	var works bool
	err := s.reads.Get(ctx, &works, query, wire.HashSecret(secret), s.Now())
	if err == nil && !works {
		return wire.LinkSpent()
	}
	return describe("check a sign-in link", err)
}

// SpendLink returns the cookie of a sign-in that lasts for life. It is one statement, so only one request can win.
func (s *Store) SpendLink(ctx context.Context, secret string, life time.Duration) (string, error) {
	const query = `
		WITH spent AS (DELETE FROM sign_in_links WHERE secret_hash = $1 AND expires_at > $2 RETURNING key_hash)
		INSERT INTO sessions SELECT $3::text, key_hash, $4::timestamptz FROM spent`

	cookie := wire.NewSecret(wire.SignInCookie)
	now := s.Now()
	added, err := s.reads.Exec(ctx, query, wire.HashSecret(secret), now, wire.HashSecret(cookie), now.Add(life))
	if err != nil {
		return "", describe("sign in", err)
	}
	if added == 0 {
		return "", wire.LinkSpent()
	}
	return cookie, nil
}
