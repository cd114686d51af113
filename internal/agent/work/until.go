package work

import (
	"fmt"
	"strings"
	"time"
)

// ParseUntil reads --until: a length of time, a time of day, which is the next such, or a date with a time.
// Nothing at all gives the zero time.
func ParseUntil(typed string, now time.Time) (time.Time, error) {
	text := strings.TrimSpace(typed)
	if text == "" {
		return time.Time{}, nil
	}
	if length, err := time.ParseDuration(text); err == nil {
		return now.Add(length).Round(0), nil
	}

	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04"} {
		if moment, err := time.ParseInLocation(layout, text, now.Location()); err == nil && !moment.IsZero() {
			return moment, nil
		}
	}

	compact := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	for _, layout := range []string{"15:04", time.TimeOnly, "3pm", "3:04pm"} {
		if timeOfDay, err := time.Parse(layout, compact); err == nil {
			return nextTimeOfDay(timeOfDay, now), nil
		}
	}
	return time.Time{}, fmt.Errorf("--until %q is not a time: write one like 07:00, 8h or 2030-01-31T07:00", typed)
}

func nextTimeOfDay(timeOfDay, now time.Time) time.Time {
	year, month, day := now.Date()
	hour, minute, second := timeOfDay.Clock()

	today := time.Date(year, month, day, hour, minute, second, 0, now.Location())
	if today.After(now) {
		return today
	}
	return time.Date(year, month, day+1, hour, minute, second, 0, now.Location())
}
