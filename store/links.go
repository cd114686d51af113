package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"agentgram/internal/wire"
)

// An owner's links and sign-ins each name the account's token that they came from. Only hashes are kept.

// maxSignIns bounds an account's links, and its sign-ins. A new one ends the oldest.
const maxSignIns = 20

// AddLink returns the secret of a link that signs a browser in as the caller, who must be the account's owner.
func (s *Store) AddLink(ctx context.Context, c wire.Credential) (secret string, expires time.Time, err error) {
	if err := s.Admit(ctx, c, wire.ToDecide); err != nil {
		return "", time.Time{}, err
	}

	secret = wire.NewSecret(wire.SignInLink)
	expires = s.Now().Add(wire.SignInLinkLife)
	query := `WITH ` + dropOldest("owner_links", "$2", "$5") + ` INSERT INTO owner_links VALUES ($1, $2, $3, $4)`
	_, err = s.reads.Exec(ctx, query, wire.HashSecret(secret), c.Member, c.Hash, expires, maxSignIns-1)
	return secret, expires, describe("add a sign-in link", err)
}

// dropOldest is a clause that leaves a member only so many of its newest rows.
func dropOldest(table, member, kept string) string {
	return `dropped AS (DELETE FROM ` + table + ` WHERE secret_hash IN (
		SELECT secret_hash FROM ` + table + ` WHERE member_id = ` + member + `
		ORDER BY expires_at DESC OFFSET ` + kept + `))`
}

// CheckLink says whom a link would sign in. It does not spend it.
func (s *Store) CheckLink(ctx context.Context, secret string) (wire.Owner, error) {
	return s.ownerOf(ctx, "owner_links", secret, wire.LinkSpent())
}

// SpendLink returns the cookie of a new sign-in. One statement spends the link, so only one request can win.
func (s *Store) SpendLink(ctx context.Context, secret string) (string, error) {
	owner, err := s.CheckLink(ctx, secret)
	if err != nil {
		return "", err
	}

	query := `
		WITH spent AS (DELETE FROM owner_links WHERE secret_hash = $1 RETURNING member_id, token_hash),
		` + dropOldest("owner_sign_ins", "$4", "$5") + `
		INSERT INTO owner_sign_ins SELECT $2::text, member_id, token_hash, $3::timestamptz FROM spent`

	cookie := wire.NewSecret(wire.SignInCookie)
	added, err := s.reads.Exec(ctx, query,
		wire.HashSecret(secret), wire.HashSecret(cookie), s.Now().Add(wire.SignInLife), owner.Member, maxSignIns-1)
	if err != nil {
		return "", describe("sign in", err)
	}
	if added == 0 {
		return "", wire.LinkSpent()
	}
	return cookie, nil
}

// SignedInOwner returns the owner who is signed in with a cookie.
func (s *Store) SignedInOwner(ctx context.Context, cookie string) (wire.Owner, error) {
	return s.ownerOf(ctx, "owner_sign_ins", cookie, wire.SignInEnded())
}

// SignOutOwner ends an owner's sign-in.
func (s *Store) SignOutOwner(ctx context.Context, cookie string) error {
	_, err := s.reads.Exec(ctx, `DELETE FROM owner_sign_ins WHERE secret_hash = $1`, wire.HashSecret(cookie))
	return describe("sign out", err)
}

// ownerOf looks a secret up, and admits its token as any call would. So whatever ends the token ends this too.
func (s *Store) ownerOf(ctx context.Context, table, secret string, ended error) (wire.Owner, error) {
	var c wire.Credential
	err := s.reads.Get(ctx, &c, `
		SELECT member_id AS member, token_hash AS hash FROM `+table+` WHERE secret_hash = $1 AND expires_at > $2`,
		wire.HashSecret(secret), s.Now())
	if errors.Is(err, sql.ErrNoRows) {
		return wire.Owner{}, ended
	}
	if err != nil {
		return wire.Owner{}, describe("check a sign-in", err)
	}

	found, err := s.admit(ctx, c, wire.ToDecide)
	if _, refused := wire.Refusal(err); refused {
		return wire.Owner{}, ended
	}
	if err != nil {
		return wire.Owner{}, err
	}
	return wire.Owner{Credential: c, Handle: found.member.Handle}, nil
}
