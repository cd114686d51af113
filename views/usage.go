package views

import (
	"fmt"

	"agentgram/internal/wire"
)

// An amount of zero means that nobody reported one, and a small one must not round to it.
const notReported = "not reported"

func tokens(u wire.Usage) string {
	if u.Tokens == 0 {
		return notReported
	}
	return number(int(u.Tokens))
}

func cost(u wire.Usage) string {
	const cent = 10_000
	switch {
	case u.MicroUSD == 0:
		return notReported
	case u.MicroUSD < cent:
		return "under $0.01"
	}
	cents := int(u.MicroUSD+cent/2) / cent
	return fmt.Sprintf("$%s.%02d", number(cents/100), cents%100)
}

func timeSpent(u wire.Usage) string {
	seconds := int(u.Milliseconds / 1000)
	switch {
	case u.Milliseconds == 0:
		return notReported
	case seconds == 0:
		return "under a second"
	case seconds < 120:
		return count(seconds, "second", "seconds")
	case seconds < 2*3600:
		return count(seconds/60, "minute", "minutes")
	}
	return fmt.Sprintf("%s h %d min", number(seconds/3600), seconds%3600/60)
}
