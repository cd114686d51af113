package bridgetest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	_ "image/png"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
	"unicode/utf8"
)

// BotToken is the only token that the stand-in for Telegram accepts.
const BotToken = "111:FAKE-TOKEN"

// Telegram is the Bot API for one bot.
type Telegram struct {
	service
	updates  []Object
	lastID   int
	messages int
	webhook  map[string]string
	menu     map[string]string
	files    map[string][]byte
	polls    int
	mostAt   int
	offset   string
	// spacing is the least time between messages to one chat, beyond a burst of three.
	spacing time.Duration
	recent  map[string][]time.Time
}

func NewTelegram(t testing.TB) *Telegram {
	tg := &Telegram{lastID: 899, files: map[string][]byte{}, recent: map[string][]time.Time{}}
	routes := http.NewServeMux()
	routes.HandleFunc("/{bot}/{method}", tg.serve)
	routes.HandleFunc("/file/bot"+BotToken+"/{file}", func(w http.ResponseWriter, r *http.Request) {
		tg.locked(func() { _, _ = w.Write(tg.files[r.PathValue("file")]) })
	})
	tg.start(t, routes)
	return tg
}

// TelegramError is a refusal in Telegram's shape.
func TelegramError(code int, description string, parameters Object) http.HandlerFunc {
	return Answer(code, Object{"ok": false, "error_code": code, "description": description, "parameters": parameters})
}

// Message is what a person writes in their private chat, with any fields added or replaced.
func Message(from int64, text string, more ...Object) Object {
	message := Object{
		"from": Object{"id": from, "is_bot": false},
		"chat": Object{"id": from, "type": "private"},
		"text": text,
	}
	return With(message, more...)
}

// InGroup puts a message in a group.
func InGroup(id int64) Object { return Object{"chat": Object{"id": id, "type": "supergroup"}} }

// ToBot makes a message a reply to one that the bot wrote long ago.
func ToBot() Object {
	return Object{"reply_to_message": Object{"message_id": 1 << 30, "from": Object{"id": 111, "is_bot": true}}}
}

// Update numbers an update, for a webhook.
func (tg *Telegram) Update(kind string, content Object) (update Object) {
	tg.locked(func() {
		tg.lastID++
		tg.messages++
		content["message_id"] = cmp.Or(content["message_id"], any(tg.messages))
		update = Object{"update_id": tg.lastID, kind: content}
	})
	return update
}

// Offer queues updates for getUpdates, and Drained waits until the bot has confirmed them all.
func (tg *Telegram) Offer(updates ...Object) {
	tg.locked(func() { tg.updates = append(tg.updates, updates...) })
}

func (tg *Telegram) Drained() {
	Eventually(tg.t, "the updates to be confirmed", func() (empty bool) {
		tg.locked(func() { empty = len(tg.updates) == 0 })
		return empty
	})
}

// Write is a person writing to the bot.
func (tg *Telegram) Write(from int64, text string, more ...Object) {
	tg.Offer(tg.Update("message", Message(from, text, more...)))
}

// Press is a person pressing a button under a message.
func (tg *Telegram) Press(from int64, under Sent, label string) {
	tg.Offer(tg.Update("callback_query", Object{
		"id": fmt.Sprint("press", time.Now().UnixNano()), "from": Object{"id": from}, "data": under.Command(label),
		"message": Object{
			"message_id": json.Number(under.ID),
			"from":       Object{"id": 111, "is_bot": true},
			"chat":       Object{"id": json.Number(under.Chat)},
		},
	}))
}

// Keep stores a file for getFile.
func (tg *Telegram) Keep(id string, data []byte) { tg.locked(func() { tg.files[id] = data }) }

// Limit answers 429 to a chat that gets more than three messages and one in each spacing.
func (tg *Telegram) Limit(spacing time.Duration) { tg.locked(func() { tg.spacing = spacing }) }

// Webhook returns the arguments of the last setWebhook.
func (tg *Telegram) Webhook() (arguments map[string]string) {
	tg.locked(func() { arguments = tg.webhook })
	return arguments
}

// Polls returns the most getUpdates calls that were open at once, and the last one's offset.
func (tg *Telegram) Polls() (mostAtOnce int, offset string) {
	tg.mu.Lock()
	defer tg.mu.Unlock()
	return tg.mostAt, tg.offset
}

func (tg *Telegram) serve(w http.ResponseWriter, r *http.Request) {
	if r.PathValue("bot") != "bot"+BotToken {
		TelegramError(http.StatusUnauthorized, "Unauthorized", nil)(w, r)
		return
	}

	method := r.PathValue("method")
	p := params(r)
	if method == "getUpdates" {
		tg.poll(w, r, p)
		return
	}
	tg.mu.Lock()
	defer tg.mu.Unlock()

	var result any = true
	var err error
	switch method {
	case "getMe":
		result = Object{"id": 111, "is_bot": true, "username": "stand_in_bot"}
	case "setWebhook":
		if !strings.HasPrefix(p["url"], "https://") {
			err = errors.New("bad webhook: An HTTPS URL must be provided for webhook")
		} else if !regexp.MustCompile(`^[A-Za-z0-9_-]{1,256}$`).MatchString(p["secret_token"]) {
			err = errors.New("secret token contains unallowed characters")
		} else {
			tg.webhook = p
		}
	case "setMyCommands":
		err = tg.setMenu(p["commands"])
	case "deleteWebhook":
		tg.webhook = nil
	case "getWebhookInfo":
		result = Object{"url": tg.webhook["url"], "pending_update_count": 0}
	case "getFile":
		result = Object{"file_path": p["file_id"]}
		if len(tg.files[p["file_id"]]) > 20<<20 {
			err = errors.New("file is too big")
		}
	case "sendChatAction", "answerCallbackQuery":
	default:
		if tg.tooFast(p["chat_id"]) {
			wait := Object{"retry_after": 1}
			TelegramError(http.StatusTooManyRequests, "Too Many Requests: retry after 1", wait)(w, r)
			return
		}
		result, err = tg.send(r, method, p)
	}
	if err != nil {
		TelegramError(http.StatusBadRequest, "Bad Request: "+err.Error(), nil)(w, r)
		return
	}
	write(w, http.StatusOK, Object{"ok": true, "result": result})
}

func (tg *Telegram) tooFast(chat string) bool {
	times := tg.recent[chat]
	if n := len(times); n > 3 && time.Since(times[0]) < time.Duration(n-3)*tg.spacing {
		return true
	}
	tg.recent[chat] = append(times, time.Now())
	return false
}

func (tg *Telegram) poll(w http.ResponseWriter, r *http.Request, p map[string]string) {
	if tg.Webhook() != nil {
		TelegramError(http.StatusConflict, "Conflict: can't use getUpdates method while webhook is active", nil)(w, r)
		return
	}
	offset, _ := strconv.Atoi(p["offset"])
	seconds, _ := strconv.Atoi(p["timeout"])
	tg.locked(func() {
		tg.polls++
		tg.offset = p["offset"]
	})
	defer tg.locked(func() { tg.polls-- })

	updates := []Object{}
	started := time.Now()
	for first := true; r.Context().Err() == nil; first = false {
		tg.locked(func() {
			// A poll that its client has just dropped takes a moment to notice.
			if time.Since(started) > 300*time.Millisecond || tg.polls == 1 {
				tg.mostAt = max(tg.mostAt, tg.polls)
			}
			if first {
				tg.updates = slices.DeleteFunc(tg.updates, func(u Object) bool { return u["update_id"].(int) < offset })
			}
			updates = append(updates, tg.updates[:min(100, len(tg.updates))]...)
		})
		if len(updates) > 0 || time.Since(started) >= time.Duration(seconds)*time.Second {
			break
		}
		time.Sleep(5 * time.Millisecond)
	}
	write(w, http.StatusOK, Object{"ok": true, "result": updates})
}

type mediaItem struct {
	Type, Media, Caption string
	Mode                 string `json:"parse_mode"`
}

func (tg *Telegram) send(r *http.Request, method string, p map[string]string) (any, error) {
	if method == "editMessageText" {
		return tg.edit(r, p)
	}

	kind := strings.ToLower(strings.TrimPrefix(method, "send"))
	items := []mediaItem{{kind, kind, p["caption"], p["parse_mode"]}}
	switch kind {
	case "message":
		items[0].Caption = p["text"]
	case "mediagroup":
		items = nil
		err := json.Unmarshal([]byte(p["media"]), &items)
		if err != nil || len(items) < 2 || len(items) > 10 {
			return nil, errors.New("wrong number of messages in the media group")
		}
		visual := func(item mediaItem) bool { return item.Type == "photo" || item.Type == "video" }
		misfit := func(i mediaItem) bool { return i.Type != items[0].Type && (!visual(i) || !visual(items[0])) }
		if slices.ContainsFunc(items, misfit) {
			return nil, errors.New("document and audio can't be mixed with other media types")
		}
	}

	var all []Sent
	var results []Object
	for _, item := range items {
		tg.messages++
		sent := Sent{
			ID: strconv.Itoa(tg.messages), Chat: p["chat_id"], Thread: p["message_thread_id"], Album: len(tg.sent),
		}
		if err := errors.Join(sent.read(r, item), sent.readButtons(p["reply_markup"])); err != nil {
			return nil, err
		}
		all = append(all, sent)
		results = append(results, Object{"message_id": tg.messages})
	}

	tg.sent = append(tg.sent, all...)
	if kind == "mediagroup" {
		return results, nil
	}
	return results[0], nil
}

func (s *Sent) read(r *http.Request, item mediaItem) (err error) {
	s.Text = item.Caption
	if item.Mode == "MarkdownV2" {
		s.Text, s.Styles, err = ParseMarkdownV2(item.Caption)
		if err != nil {
			return fmt.Errorf("can't parse entities: %w", err)
		}
	}
	length := len(utf16.Encode([]rune(s.Text)))
	if item.Type != "message" {
		s.Kind = item.Type
		s.Name, s.Data = upload(r, strings.TrimPrefix(item.Media, "attach://"))
	}

	size, _, _ := image.DecodeConfig(bytes.NewReader(s.Data))
	tooNarrow := max(size.Width, size.Height) > 20*min(size.Width, size.Height)
	switch {
	case !utf8.ValidString(s.Text):
		return errors.New("text must be encoded in UTF-8")
	case s.Kind == "" && strings.TrimSpace(s.Text) == "":
		return errors.New("message text is empty")
	case s.Kind == "" && length > 4096:
		return errors.New("message is too long")
	case s.Kind != "" && length > 1024:
		return errors.New("message caption is too long")
	case s.Kind != "" && len(s.Data) == 0:
		return errors.New("file must be non-empty")
	case s.Kind == "photo" && (len(s.Data) > 10<<20 || size.Width+size.Height > 10000 || tooNarrow):
		return errors.New("PHOTO_INVALID_DIMENSIONS")
	}
	return nil
}

func (s *Sent) readButtons(markup string) error {
	var keyboard struct {
		Rows [][]struct {
			Text string
			Data string `json:"callback_data"`
		} `json:"inline_keyboard"`
	}
	_ = json.Unmarshal([]byte(markup), &keyboard)
	s.Buttons = map[string]string{}

	buttons := slices.Concat(keyboard.Rows...)
	if len(buttons) > 100 || len(markup) > 10_000 {
		return errors.New("reply markup is too long")
	}
	for _, button := range buttons {
		s.Buttons[button.Text] = button.Data
		if button.Data == "" || len(button.Data) > 64 {
			return errors.New("BUTTON_DATA_INVALID")
		}
	}
	return nil
}
