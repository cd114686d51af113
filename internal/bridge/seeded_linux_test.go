package bridge_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	stand "agentgram/internal/bridge/bridgetest"
	"agentgram/internal/bridge/session"
)

func TestEveryReplyReachesTheSessionThatItAnswersOnce(t *testing.T) {
	t.Parallel()
	playRandomDay(t, 1, 40)
}

// randomDay is three sessions that write to one chat, in which a person quotes them at random. The
// bridge runs the first two, and the third is attached.
type randomDay struct {
	*rig
	random   *rand.Rand
	sessions [3]string
	// sending waits for the calls that run while the day goes on.
	sending sync.WaitGroup
	// replies lists, for each session, the replies to its messages.
	replies [3][]string
}

var (
	// Every word of a session's message names the session, so that any part of it does.
	authorMark = regexp.MustCompile(`from(\d)x`)
	replyMark  = regexp.MustCompile(`reply\d+`)
)

func playRandomDay(t *testing.T, seed uint64, steps int) {
	d := &randomDay{random: rand.New(rand.NewPCG(seed, 0))}
	d.rig = newRig(t, withAgent("", stand.Rule{Match: `reply(\d+) to (\d)`, Do: "say from${2}xanswer$1"}))
	d.sessions = [3]string{d.pair(), d.startAgent(), "attached"}
	for i := range d.sessions {
		d.Call("message_owner", object{"sessionId": d.sessions[i], "text": fmt.Sprintf("from%dxhello", i)})
	}

	for step := range steps {
		switch roll := d.random.IntN(20); {
		case roll < 6:
			d.send(step)
		case roll < 15:
			d.quote(step)
		case roll < 19:
			d.fail()
		default:
			d.crash()
		}
	}

	// However the dice fell, each session is answered after a crash.
	d.crash()
	for i := range d.sessions {
		d.reply(steps+i, d.telegram.Await(fmt.Sprintf("from%dxhello", i)))
	}
	d.check()
}

// send has a session write one or several parts, and goes on once the first request has been made.
func (d *randomDay) send(step int) {
	author := d.random.IntN(len(d.sessions))
	text := strings.Repeat(fmt.Sprintf("from%dxnote%d ", author, step), []int{1, 1, 400, 800}[d.random.IntN(4)])

	tool := "message_owner"
	arguments := object{"sessionId": d.sessions[author], "text": text}
	if d.random.IntN(2) == 0 {
		tool = "transmit_message"
		arguments = toAna(d.sessions[author], text, object{"bind": d.random.IntN(2) == 0})
	}

	// The call may fail, or be cut off by a crash. Whatever reached the chat can be quoted all the same.
	connection := d.bridge.Runtime().Conn()
	before := d.telegram.Calls("sendMessage")
	done := make(chan struct{})
	d.sending.Go(func() {
		defer close(done)
		defer connection.Close()
		_ = connection.Call(d.t.Context(), tool, arguments, nil)
	})
	d.passUntil(100*time.Millisecond, "a request", func() bool {
		select {
		case <-done:
			return true
		default:
			return d.telegram.Calls("sendMessage") > before
		}
	})
}

// quote answers one of the latest parts, whose message may still be on its way.
func (d *randomDay) quote(step int) {
	parts := slices.DeleteFunc(d.telegram.Sent(), func(m stand.Sent) bool { return !authorMark.MatchString(m.Text) })
	d.reply(step, parts[len(parts)-1-d.random.IntN(3)])
}

func (d *randomDay) reply(number int, to stand.Sent) {
	author := authorMark.FindStringSubmatch(to.Text)[1][0] - '0'
	reply := fmt.Sprint("reply", number)
	d.replies[author] = append(d.replies[author], reply)
	d.telegram.Write(ana, fmt.Sprintf("%s to %d", reply, author), quoting(to))
}

func (d *randomDay) fail() {
	faults := []http.HandlerFunc{
		stand.Answer(502, "Bad Gateway"),
		stand.Hangup,
		stand.TelegramError(400, "Bad Request", nil),
		stand.TelegramError(401, "Unauthorized", nil),
		stand.TelegramError(429, "Too Many Requests", object{"retry_after": 1}),
		d.answerLost,
		d.answerLost,
	}
	passed := make([]http.HandlerFunc, d.random.IntN(2))
	d.telegram.Fail("sendMessage", append(passed, faults[d.random.IntN(len(faults))])...)
	d.telegram.Fail("getUpdates", faults[d.random.IntN(2)])
}

// crash lets nothing more reach the disk, whatever is under way, and starts another bridge on what is there.
func (d *randomDay) crash() {
	_, release := d.freezeState()
	d.stop()
	release()
	d.sending.Wait()
	d.start()
}

func (d *randomDay) check() {
	d.telegram.Drained()
	for _, id := range d.sessions[:2] {
		d.AwaitSession(id, "queued", 0)
	}

	// Both agents share a journal, in which their folders tell them apart.
	folders := map[int]string{}
	for _, start := range d.agent.Journal("new", "resume", "load") {
		folders[start.PID] = start.Cwd
	}

	for i, id := range d.sessions[:2] {
		folder := d.Session(id)["cwd"]
		var got []string
		for _, turn := range d.agent.Journal("turn") {
			reply := replyMark.FindString(turn.Text)
			isRepeat := strings.Contains(turn.Text, session.RepeatNote) && slices.Contains(got, reply)
			if folders[turn.PID] == folder && !isRepeat {
				got = append(got, reply)
			}
		}
		assert.Equal(d.t, d.replies[i], got, "session %d", i)
	}

	fetched := replyMark.FindAllString(strings.Join(d.Waiting("attached"), "\n"), -1)
	require.Equal(d.t, d.replies[2], fetched, "the attached session")
}
