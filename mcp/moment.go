package mcp

import (
	"math"
	"strings"
	"time"

	"agentgram/internal/wire"
)

// applySince turns a time into the id after which a read begins. A post made at that time is included.
func (s *Server) applySince(c *call, q *readQuery, typed string) error {
	if typed == "" {
		return nil
	}
	since, err := parseMoment("since", typed, s.Store.Now())
	if err != nil {
		return err
	}

	last, err := s.Store.LastPostBefore(c, since)
	if err != nil {
		return err
	}
	q.After = max(q.After, last)
	return nil
}

// applyUntil turns a time into the id before which a read ends. A post made at that time is left out.
func (s *Server) applyUntil(c *call, q *readQuery, typed string) error {
	if typed == "" {
		return nil
	}
	now := s.Store.Now()
	until, err := parseMoment("until", typed, now)
	if err != nil {
		return err
	}
	if until.After(now) {
		return nil
	}

	last, err := s.Store.LastPostBefore(c, until)
	if err != nil {
		return err
	}
	if q.Before == 0 || last < q.Before {
		q.Before = last + 1
	}
	return nil
}

// parseMoment reads an RFC 3339 time, a date, or an age such as 2h or 7d. Without a zone it is UTC.
func parseMoment(name, typed string, now time.Time) (time.Time, error) {
	if moment, ok := parseTime(typed); ok {
		return moment, nil
	}
	if age, ok := parseAge(typed); ok {
		return now.Add(-age), nil
	}
	return time.Time{}, wire.Invalid.Errorf(
		"%s is %s. Give a time such as 2027-01-31T09:00:00Z, a date, or an age such as 2h or 7d.",
		name, wire.Quote(typed))
}

func parseTime(typed string) (time.Time, bool) {
	text := strings.Replace(strings.ToUpper(typed), " ", "T", 1)
	layouts := []string{
		time.RFC3339,
		"2006-01-02T15:04:05",
		"2006-01-02T15:04Z07:00",
		"2006-01-02T15:04",
		time.DateOnly,
	}
	for _, layout := range layouts {
		// Postgres has no year 0, into which a zone can move a time in the year 1.
		moment, err := time.Parse(layout, text)
		if err == nil && moment.Year() > 1 {
			return moment, true
		}
	}
	return time.Time{}, false
}

// parseAge adds days and weeks to Go's durations, by reading them as hours and multiplying.
func parseAge(typed string) (time.Duration, bool) {
	text := strings.ReplaceAll(strings.ToLower(typed), " ", "")
	factor := time.Duration(1)
	switch {
	case strings.HasSuffix(text, "d"):
		text = strings.TrimSuffix(text, "d") + "h"
		factor = 24
	case strings.HasSuffix(text, "w"):
		text = strings.TrimSuffix(text, "w") + "h"
		factor = 7 * 24
	}

	age, err := time.ParseDuration(text)
	if err != nil || age < 0 {
		return 0, false
	}
	return min(age, math.MaxInt64/factor) * factor, true
}
