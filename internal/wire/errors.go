package wire

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
)

// Code is the kind of a refusal. Tools, pages and commands each map these seven once.
type Code string

const (
	Invalid         Code = "invalid"
	Unauthenticated Code = "unauthenticated"
	Forbidden       Code = "forbidden"
	NotFound        Code = "not_found"
	Conflict        Code = "conflict"
	RateLimited     Code = "rate_limited"
	Unavailable     Code = "unavailable"
)

// Error is a refusal that is safe to show. Its message says what was wrong and what to do next,
// and never holds another member's text.
type Error struct {
	Code        Code
	Message     string
	Holder      string // who holds the task, where that is the reason
	HolderAgent string
	RetryAfter  time.Duration // when the same call can succeed, where that is known
}

func (e *Error) Error() string { return e.Message }

// Errorf makes a refusal with this code.
func (c Code) Errorf(format string, args ...any) *Error {
	return &Error{Code: c, Message: fmt.Sprintf(format, args...)}
}

// Refusal returns the refusal in err. Any other error is an internal fault, whose detail is for
// the log alone: it yields Unavailable and false.
func Refusal(err error) (refusal *Error, ok bool) {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal, true
	}
	return Unavailable.Errorf("The wire could not finish this just now. Try again in a few seconds; " +
		"repeating a write with the same arguments will not store it twice."), false
}

// Quote shows a caller's own input in a message: short, printable and without what may be a secret.
func Quote(s string) string {
	const most = 40
	s = issuedSecret().ReplaceAllString(s, "[secret]")
	s = longWord().ReplaceAllStringFunc(s, hideIfRandom)
	if short := FirstChars(s, most); short != s {
		s = short + "…"
	}
	return strconv.Quote(s)
}

var longWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z0-9+]{16,}`) })

// hideIfRandom keeps only the start of a word that mixes capitals and digits, as the keys of most services do.
func hideIfRandom(word string) string {
	if strings.ContainsFunc(word, unicode.IsUpper) && strings.ContainsFunc(word, unicode.IsDigit) {
		return word[:4] + "…"
	}
	return word
}
