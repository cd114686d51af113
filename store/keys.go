package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"agentgram/internal/wire"
)

const selectKeyholders = `SELECT role, name, created_at AS since FROM keys`

// AddKey gives a person a sign-in key. Only its hash is kept, so it can be shown just this once.
func (s *Store) AddKey(ctx context.Context, role wire.Role, typedName string) (string, error) {
	name, err := wire.CleanKeyName(typedName)
	if err != nil {
		return "", err
	}

	key := wire.NewSecret(wire.SignInKey)
	added, err := s.reads.Exec(ctx, `INSERT INTO keys VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		role, name, wire.HashSecret(key), s.Now())
	if err != nil {
		return "", describe("add a key", err)
	}
	if added == 0 {
		return "", wire.Conflict.Errorf(
			"There is already a %s called %s. For a new key, remove it and add it again.", role, name)
	}
	return key, nil
}

// RemoveKey ends a person's key, and every sign-in that was made with it.
func (s *Store) RemoveKey(ctx context.Context, role wire.Role, typedName string) error {
	name, err := wire.CleanKeyName(typedName)
	if err != nil {
		return err
	}

	removed, err := s.reads.Exec(ctx, `DELETE FROM keys WHERE role = $1 AND name = $2`, role, name)
	if err == nil && removed == 0 {
		return wire.NotFound.Errorf("There is no %s called %s.", role, name)
	}
	return describe("remove a key", err)
}

// Keyholders lists the people who have a role.
func (s *Store) Keyholders(ctx context.Context, role wire.Role) ([]wire.Keyholder, error) {
	var holders []wire.Keyholder
	err := s.reads.List(ctx, &holders, selectKeyholders+` WHERE role = $1 ORDER BY name`, role)
	return holders, describe("list keys", err)
}

func (s *Store) keyholder(ctx context.Context, condition string, args ...any) (wire.Keyholder, error) {
	var holder wire.Keyholder
	err := s.reads.Get(ctx, &holder, selectKeyholders+` WHERE `+condition, args...)
	if errors.Is(err, sql.ErrNoRows) {
		return holder, wire.NotSignedIn()
	}
	return holder, describe("check a key", err)
}

// CheckKey returns who has a key. It is for readers that cannot keep a cookie, such as feed readers.
func (s *Store) CheckKey(ctx context.Context, key string) (wire.Keyholder, error) {
	return s.keyholder(ctx, `key_hash = $1`, wire.HashSecret(key))
}

// SignIn checks a name and its key, and returns the cookie of a sign-in that lasts for life.
// Sign-ins are kept in the table sessions.
func (s *Store) SignIn(ctx context.Context, name, key string, life time.Duration) (wire.Keyholder, string, error) {
	holder, err := s.CheckKey(ctx, key)
	if err != nil {
		return wire.Keyholder{}, "", err
	}
	if !strings.EqualFold(holder.Name, strings.TrimSpace(name)) {
		return wire.Keyholder{}, "", wire.NotSignedIn()
	}

	cookie := wire.NewSecret(wire.SignInCookie)
	_, err = s.reads.Exec(ctx, `INSERT INTO sessions VALUES ($1, $2, $3)`,
		wire.HashSecret(cookie), wire.HashSecret(key), s.Now().Add(life))
	return holder, cookie, describe("sign in", err)
}

// SignedIn returns who is signed in with a cookie.
func (s *Store) SignedIn(ctx context.Context, cookie string) (wire.Keyholder, error) {
	return s.keyholder(ctx, `key_hash = (SELECT key_hash FROM sessions WHERE token_hash = $1 AND expires_at > $2)`,
		wire.HashSecret(cookie), s.Now())
}

// SignOut ends a sign-in.
func (s *Store) SignOut(ctx context.Context, cookie string) error {
	_, err := s.reads.Exec(ctx, `DELETE FROM sessions WHERE token_hash = $1`, wire.HashSecret(cookie))
	return describe("sign out", err)
}
