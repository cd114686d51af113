package outbox

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// textTimeout bounds a request that carries no file. The chat's later messages wait behind it.
const textTimeout = 15 * time.Second

var errNoAnswer = fmt.Errorf("the chat app did not answer within %s", textTimeout)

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
	// SessionID is the session that replies to it go to, if any.
	SessionID string
	// Edits, if set, is the key of the message that it replaces.
	Edits string
	// StepsDone counts the steps that an earlier attempt finished.
	StepsDone int
	// MaxWait is how long, in all, to wait out a provider's requests to slow down.
	MaxWait time.Duration
	// Wanted, if set, is asked before each step. An error from it ends the send.
	Wanted func(*state.Tx) error
	// OnStep runs in the change that records a finished step, and can run again if that is not written.
	OnStep func(*state.Tx, Part)
}

// Part is a finished step.
type Part struct {
	provider.Receipt
	// Number counts from 1.
	Number int
	// RepliesFrom is the address that replies to it will come from.
	RepliesFrom provider.Address
}

// Send makes each of a message's requests, and stops at the first that fails.
func (s *Sender) Send(ctx context.Context, shipment Shipment) error {
	p, err := s.Providers.Find(shipment.To.Provider, provider.Sends)
	if err != nil {
		return err
	}
	steps, err := s.prepare(p, shipment)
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
		err := s.step(ctx, lane, shipment, steps[shipment.StepsDone])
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
	}
	return nil
}

func (s *Sender) prepare(p provider.Provider, shipment Shipment) ([]provider.Step, error) {
	if shipment.Edits != "" {
		return s.editSteps(p, shipment)
	}
	return p.Prepare(shipment.To, shipment.Message)
}

// step makes one request when the lane's pace allows it.
func (s *Sender) step(ctx context.Context, lane *lane, shipment Shipment, request provider.Step) error {
	clock := s.Store.Clock()
	now := clock.Now()
	if err := clock.Sleep(ctx, lane.pace.ReserveN(now, 1).DelayFrom(now)); err != nil {
		return err
	}
	return s.recorded(ctx, shipment, request)
}

// request waits for a real connection, so its time does not follow the bridge's clock.
func (s *Sender) request(ctx context.Context, shipment Shipment, request provider.Step) (provider.Receipt, error) {
	if len(shipment.Message.Attachments) > 0 {
		return request(ctx)
	}

	ctx, cancel := context.WithTimeoutCause(ctx, textTimeout, errNoAnswer)
	defer cancel()

	receipt, err := request(ctx)
	if err != nil && errors.Is(context.Cause(ctx), errNoAnswer) {
		return receipt, errNoAnswer
	}
	return receipt, err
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
