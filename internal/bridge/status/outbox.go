package status

import (
	"context"

	"agentgram/internal/bridge/state"
)

// Outbox checks that messages get out.
type Outbox struct{ Store *state.Store }

func (o Outbox) Checks(context.Context) []Check {
	var waiting, failed int
	var whyWaiting, whyFailed string
	err := o.Store.View(func(tx *state.Tx) {
		for _, letter := range state.Outbox.Scan(tx, "") {
			waiting++
			if letter.Error != "" {
				whyWaiting = letter.Error
			}
		}
		for _, letter := range state.Failed.Scan(tx, "") {
			failed++
			whyFailed = letter.Error
		}
	})

	switch {
	case err != nil:
		return []Check{Checkf(Failing, "outbox", "%v", err)}
	case whyWaiting != "":
		return []Check{Checkf(Failing, "outbox", "%d waiting: %s", waiting, whyWaiting)}
	case failed > 0:
		return []Check{Checkf(Notice, "outbox", "%d not delivered (see outbox_list), the last: %s", failed, whyFailed)}
	}
	return []Check{Checkf(Works, "outbox", "%d waiting", waiting)}
}
