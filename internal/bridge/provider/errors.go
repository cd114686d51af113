package provider

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

var (
	ErrUnsupported = errors.New("unsupported_provider")
	ErrInvalidJSON = errors.New("invalid_json")
	// ErrUnavailable means that a webhook could not be read without the provider's help, and should come again.
	ErrUnavailable = errors.New("provider_unavailable")
)

// Refusal is a provider's "no". Any other error from a request leaves its outcome unknown.
type Refusal struct {
	Message string
	// RetryAfter is set when the provider asks us to slow down. Without it, trying again is no use.
	RetryAfter time.Duration
	// Unauthorized means that the token was not accepted, so the same request may work with a new one.
	Unauthorized bool
	// Blocked and Suggestion explain a refusal that the owner can do something about.
	Blocked, Suggestion string
}

func (r *Refusal) Error() string { return r.Message }

// Refuse returns a final refusal.
func Refuse(format string, args ...any) *Refusal {
	return &Refusal{Message: fmt.Sprintf(format, args...)}
}

// Unsupported refuses what a provider cannot do, or cannot do yet, with advice.
func Unsupported(format string, args ...any) *Refusal {
	return &Refusal{Message: ErrUnsupported.Error(), Suggestion: fmt.Sprintf(format, args...)}
}

// StatusError classifies a failed response by its status alone.
func StatusError(response Response, message string) error {
	switch {
	case response.Status == http.StatusTooManyRequests:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		return &Refusal{Message: message, RetryAfter: time.Duration(max(1, seconds)) * time.Second}
	case response.Status >= http.StatusInternalServerError, response.Status == http.StatusRequestTimeout:
		return errors.New(message)
	}
	return &Refusal{Message: message, Unauthorized: response.Status == http.StatusUnauthorized}
}

// RetryAfter is how long a provider has asked us to wait, or zero.
func RetryAfter(err error) time.Duration {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.RetryAfter
	}
	return 0
}

// IsFinal reports whether trying again is no use.
func IsFinal(err error) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.RetryAfter == 0
}

// NeedsToken reports whether a request failed for want of a valid token.
func NeedsToken(err error) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Unauthorized
}

// Explain adds a refusal's advice to its message.
func Explain(err error) string {
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Suggestion != "" {
		return err.Error() + ". " + refusal.Suggestion
	}
	return err.Error()
}
