package bridgetest

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"unicode/utf8"
)

func (tg *Telegram) edit(r *http.Request, p map[string]string) (any, error) {
	sent := tg.find(p["chat_id"], p["message_id"])
	if sent == nil || sent.Deleted {
		return nil, errors.New("message to edit not found")
	}
	if sent.Kind != "" {
		return nil, errors.New("there is no text in the message to edit")
	}

	var edited Sent
	item := mediaItem{Type: "message", Caption: p["text"], Mode: p["parse_mode"]}
	if err := errors.Join(edited.read(r, item), edited.readButtons(p["reply_markup"])); err != nil {
		return nil, err
	}
	sameText := edited.Text == sent.Text && slices.Equal(edited.Styles, sent.Styles)
	if sameText && maps.Equal(edited.Buttons, sent.Buttons) {
		return nil, errors.New("message is not modified")
	}

	sent.replace(edited)
	return Object{"message_id": json.Number(sent.ID)}, nil
}

// Menu maps the commands of the bot's menu to their descriptions.
func (tg *Telegram) Menu() (menu map[string]string) {
	tg.locked(func() { menu = tg.menu })
	return menu
}

func (tg *Telegram) setMenu(list string) error {
	var commands []struct{ Command, Description string }
	if err := json.Unmarshal([]byte(list), &commands); err != nil || len(commands) > 100 {
		return errors.New("BOT_COMMANDS_TOO_MUCH")
	}

	menu := map[string]string{}
	for _, c := range commands {
		if !regexp.MustCompile(`^[a-z0-9_]{1,32}$`).MatchString(c.Command) {
			return errors.New("BOT_COMMAND_INVALID")
		}
		if length := utf8.RuneCountInString(c.Description); length == 0 || length > 256 {
			return errors.New("BOT_COMMAND_DESCRIPTION_INVALID")
		}
		menu[c.Command] = c.Description
	}
	tg.menu = menu
	return nil
}
