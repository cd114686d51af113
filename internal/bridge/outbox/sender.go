package outbox

import (
	"cmp"
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// Sender sends messages now: the parts of each in order, at the pace that its chat allows.
type Sender struct {
	Store     *state.Store
	Providers provider.Set
	// Pace scales the providers' intervals between messages to one chat.
	Pace float64

	lanes sync.Map // the state.Key of a chat, to its *lane
}

// lane is the way to one chat. Whoever holds it sends all the parts of a message.
type lane struct {
	held chan struct{}
	pace *rate.Limiter
}

// Shipment is one message to send.
type Shipment struct {
	To      provider.Address
	Message provider.Outgoing
	// StepsDone counts the steps that an earlier attempt finished.
	StepsDone int
	// MaxWait is how long, in all, to wait out a provider's requests to slow down.
	MaxWait time.Duration
	// OnStep records a finished step. An error from it ends the send.
	OnStep func(stepsDone int, receipt provider.Receipt) error
}

// Send makes each of a message's requests, and stops at the first that fails.
func (s *Sender) Send(ctx context.Context, shipment Shipment) error {
	p, err := s.Providers.Find(shipment.To.Provider, provider.Sends)
	if err != nil {
		return err
	}
	steps, err := p.Prepare(shipment.To, shipment.Message)
	if err != nil {
		return err
	}

	lane := s.laneTo(p, shipment.To)
	select {
	case lane.held <- struct{}{}:
		defer func() { <-lane.held }()
	case <-ctx.Done():
		return ctx.Err()
	}

	for shipment.StepsDone < len(steps) {
		receipt, err := s.step(ctx, lane, shipment.To, steps[shipment.StepsDone])
		if wait := provider.RetryAfter(err); wait > 0 && wait <= shipment.MaxWait {
			shipment.MaxWait -= wait
			if err := s.Store.Clock().Sleep(ctx, wait); err != nil {
				return err
			}
			continue
		}
		if err != nil {
			return err
		}

		shipment.StepsDone++
		if err := shipment.OnStep(shipment.StepsDone, receipt); err != nil {
			return err
		}
	}
	return nil
}

// step makes one request when the lane's pace allows it. Everything that the bridge sends passes
// here, so this is where a contact who was cut off stops getting anything.
func (s *Sender) step(
	ctx context.Context, lane *lane, to provider.Address, request provider.Step,
) (provider.Receipt, error) {
	clock := s.Store.Clock()
	now := clock.Now()
	if err := clock.Sleep(ctx, lane.pace.ReserveN(now, 1).DelayFrom(now)); err != nil {
		return provider.Receipt{}, err
	}

	var revoked bool
	if err := s.Store.View(func(tx *state.Tx) { revoked = tx.Revoked(to) }); err != nil {
		return provider.Receipt{}, err
	}
	if revoked {
		return provider.Receipt{}, &provider.Refusal{
			Message:    state.RevokedReason,
			Suggestion: "The owner can let them in again, with allow or binding_set.",
		}
	}
	return request(ctx)
}

func (s *Sender) laneTo(p provider.Provider, to provider.Address) *lane {
	interval, burst := p.Pace(to)
	interval = time.Duration(float64(interval) * s.Pace)

	fresh := &lane{held: make(chan struct{}, 1), pace: rate.NewLimiter(rate.Every(interval), burst)}
	stored, _ := s.lanes.LoadOrStore(state.AddressKey(to.Chat()), fresh)
	return stored.(*lane)
}

// ForgetIdle drops the lanes that a new one would replace with no difference.
func (s *Sender) ForgetIdle() {
	now := s.Store.Clock().Now()
	for chat, stored := range s.lanes.Range {
		lane := stored.(*lane)
		if len(lane.held) == 0 && lane.pace.TokensAt(now) >= float64(lane.pace.Burst()) {
			s.lanes.Delete(chat)
		}
	}
}

// Remember notes which session wrote a message, so that a reply to it finds that session. It
// returns the address that replies will come from.
func Remember(tx *state.Tx, to provider.Address, session string, receipt provider.Receipt) provider.Address {
	to.Contact = cmp.Or(receipt.Contact, to.Contact)
	if receipt.Source != "" && receipt.Source != to.Source && !endpointSetsSource(tx, to) {
		to.Source = receipt.Source
	}

	for _, ref := range receipt.Refs {
		if ref != "" && session != "" {
			state.Sent.Put(tx, state.SentKey(to, ref), state.Origin{SessionID: session, Ts: tx.Now()})
		}
	}
	return to
}

// endpointSetsSource reports whether replies will carry the address's source, whatever the provider says.
func endpointSetsSource(tx *state.Tx, to provider.Address) bool {
	for _, endpoint := range state.Endpoints.Scan(tx, "") {
		if to.Source != "" && endpoint.Alias == to.Alias && endpoint.Source == to.Source {
			return true
		}
	}
	return false
}
