package headless

import (
	"regexp"
	"strings"
	"time"
)

// resetTime finds when a quota is reset in a client's words, or returns zero. It knows "retry in 1m30s" and
// "reset after 2h5m", "resets 1:10am (Europe/Paris)", and "try again at Jan 5th, 2027 3:04 PM".
func resetTime(text string, now time.Time) time.Time {
	wait := regexp.MustCompile(`(?i)(?:retry|again|resets?) (?:in|after) ((?:[\d.]+(?:h|ms|m|s))+)\b`)
	if match := wait.FindStringSubmatch(text); match != nil {
		if duration, err := time.ParseDuration(match[1]); err == nil && duration > 0 {
			return now.Add(duration)
		}
	}

	clock := regexp.MustCompile(`(?i)(?:resets|again at) (?:([a-z]{3} \d+)(?:st|nd|rd|th)?,? (?:\d{4} |at )?)?` +
		`(\d+)(:\d\d)? ?([ap]m)(?: \(([\w/+-]+)\))?`)
	match := clock.FindStringSubmatch(text)
	if match == nil {
		return time.Time{}
	}
	day, hour, minutes, half, zone := match[1], match[2], match[3], match[4], match[5]

	if zone != "" {
		location, err := time.LoadLocation(zone)
		if err != nil {
			return time.Time{}
		}
		now = now.In(location)
	}
	if minutes == "" {
		minutes = ":00"
	}
	return nextTime(now, day, hour+minutes+strings.ToUpper(half))
}

// nextTime is the first such time from now on. Without a day, that is today or tomorrow.
func nextTime(now time.Time, day, clock string) time.Time {
	years, days := 1, 0
	if day == "" {
		day = now.Format("Jan 2")
		years, days = 0, 1
	}

	at, err := time.ParseInLocation("2006 Jan 2 3:04PM", now.Format("2006 ")+day+" "+clock, now.Location())
	if err != nil {
		return time.Time{}
	}

	// A time that has only just passed is this one, with its seconds cut off or on a clock that differs.
	if at.Before(now.Add(-time.Hour)) {
		return at.AddDate(years, 0, days)
	}
	return at
}
