package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"agentgram/internal/wire"
)

// AddKey gives a person a sign-in key. Only its hash is kept, so it can be shown just this once.
func (s *Store) AddKey(ctx context.Context, role wire.Role, name string) (key string, err error) {
	if name, err = wire.CleanKeyName(name); err != nil {
		return "", err
	}
	key = wire.NewSecret(wire.SignInKey)
	added, err := s.reads.Exec(ctx, `INSERT INTO keys VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, role, name, wire.HashSecret(key), s.Now())
	if err == nil && added == 0 {
		return "", wire.Conflict.Errorf("There is already a %s called %s. For a new key, remove it and add it again.", role, name)
	}
	return key, describe("add a key", err)
}

// RemoveKey ends a person's key, and every session that was started with it.
func (s *Store) RemoveKey(ctx context.Context, role wire.Role, name string) (err error) {
	if name, err = wire.CleanKeyName(name); err != nil {
		return err
	}
	removed, err := s.reads.Exec(ctx, `DELETE FROM keys WHERE role = $1 AND name = $2`, role, name)
	if err == nil && removed == 0 {
		return wire.NotFound.Errorf("There is no %s called %s.", role, name)
	}
	return describe("remove a key", err)
}

// Keyholders lists the people who have a role.
func (s *Store) Keyholders(ctx context.Context, role wire.Role) (holders []wire.Keyholder, err error) {
	err = s.reads.List(ctx, &holders, `SELECT role, name, created_at AS since FROM keys WHERE role = $1 ORDER BY name`, role)
	return holders, describe("list keys", err)
}

func (s *Store) keyholder(ctx context.Context, condition string, args ...any) (holder wire.Keyholder, err error) {
	err = s.reads.Get(ctx, &holder, `SELECT role, name, created_at AS since FROM keys WHERE `+condition, args...)
	if errors.Is(err, sql.ErrNoRows) {
		return holder, wire.NotSignedIn()
	}
	return holder, describe("check a key", err)
}

// CheckKey returns who has a key. It is for readers that cannot keep a session, such as feed readers.
func (s *Store) CheckKey(ctx context.Context, key string) (wire.Keyholder, error) {
	return s.keyholder(ctx, `key_hash = $1`, wire.HashSecret(strings.TrimSpace(key)))
}

// SignIn checks a name and its key, and starts a session that lasts for life.
func (s *Store) SignIn(ctx context.Context, name, key string, life time.Duration) (holder wire.Keyholder, session string, err error) {
	if holder, err = s.CheckKey(ctx, key); err != nil {
		return wire.Keyholder{}, "", err
	}
	if !strings.EqualFold(holder.Name, strings.TrimSpace(name)) {
		return wire.Keyholder{}, "", wire.NotSignedIn()
	}
	session = wire.NewSecret(wire.SignInCookie)
	_, err = s.reads.Exec(ctx, `INSERT INTO sessions VALUES ($1, $2, $3)`, wire.HashSecret(session), wire.HashSecret(strings.TrimSpace(key)), s.Now().Add(life))
	return holder, session, describe("start a session", err)
}

// Session returns who is signed in with a session.
func (s *Store) Session(ctx context.Context, session string) (wire.Keyholder, error) {
	return s.keyholder(ctx, `key_hash = (SELECT key_hash FROM sessions WHERE token_hash = $1 AND expires_at > $2)`, wire.HashSecret(session), s.Now())
}

// SignOut ends a session.
func (s *Store) SignOut(ctx context.Context, session string) error {
	_, err := s.reads.Exec(ctx, `DELETE FROM sessions WHERE token_hash = $1`, wire.HashSecret(session))
	return describe("end a session", err)
}
