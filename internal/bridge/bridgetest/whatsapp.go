package bridgetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

// The credentials of the stand-in for WhatsApp.
const (
	WhatsAppToken = "EAAG-access-token"
	PhoneNumberID = "99"
)

// WhatsApp is the Cloud API for one number. The 24-hour window of the number ending 0000 is closed.
type WhatsApp struct {
	service
	media map[string]Sent
}

// WhatsAppError is a refusal in Meta's shape.
func WhatsAppError(status, code int, details string) http.HandlerFunc {
	return Answer(status, Object{"error": Object{
		"message":    fmt.Sprintf("(#%d)", code),
		"type":       "OAuthException",
		"code":       code,
		"error_data": Object{"details": details},
	}})
}

func NewWhatsApp(t testing.TB) *WhatsApp {
	wa := &WhatsApp{media: map[string]Sent{}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /"+PhoneNumberID+"/messages", wa.send)
	routes.HandleFunc("POST /"+PhoneNumberID+"/media", func(w http.ResponseWriter, r *http.Request) {
		p := params(r)
		id := fmt.Sprint("media", len(wa.media))
		name, data := upload(r, "file")
		if p["messaging_product"] != "whatsapp" || data == nil {
			WhatsAppError(http.StatusBadRequest, 100, "a parameter is missing")(w, r)
			return
		}
		const known = `^(text/plain|image/(jpeg|png|webp)|video/(mp4|3gpp)|` +
			`audio/(aac|mp4|mpeg|amr|ogg|opus)|application/(octet-stream|pdf|msword|vnd\.(ms-|openxml).*))$`
		if !regexp.MustCompile(known).MatchString(r.MultipartForm.File["file"][0].Header.Get("Content-Type")) {
			WhatsAppError(http.StatusBadRequest, 100, "Param file must be a file with one of the following types")(w, r)
			return
		}
		if strings.HasPrefix(p["type"], "image/") && len(data) > 5<<20 {
			WhatsAppError(http.StatusBadRequest, 100, "File Too Large")(w, r)
			return
		}
		wa.media[id] = Sent{Kind: p["type"], Name: name, Data: data}
		write(w, http.StatusOK, Object{"id": id})
	})
	routes.Handle("GET /"+PhoneNumberID, Answer(http.StatusOK, Object{"display_phone_number": "+1 555 9999"}))
	routes.HandleFunc("GET /{id}", func(w http.ResponseWriter, r *http.Request) {
		write(w, http.StatusOK, Object{"url": wa.URL + "/download/" + r.PathValue("id")})
	})
	routes.HandleFunc("GET /download/{id}", func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(wa.media[r.PathValue("id")].Data)
	})
	wa.start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+WhatsAppToken {
			WhatsAppError(http.StatusUnauthorized, 190, "the access token has expired")(w, r)
			return
		}
		wa.locked(func() { routes.ServeHTTP(w, r) })
	}))
	return wa
}

// Keep stores a file that someone sent.
func (wa *WhatsApp) Keep(id string, data []byte) {
	wa.locked(func() { wa.media[id] = Sent{Data: data} })
}

func (wa *WhatsApp) send(w http.ResponseWriter, r *http.Request) {
	p := params(r)
	if p["status"] == "read" {
		write(w, http.StatusOK, Object{"success": true})
		return
	}
	var content struct {
		ID, Caption string
		Body        json.RawMessage
		Action      whatsAppAction
	}
	_ = json.Unmarshal([]byte(p[p["type"]]), &content)
	file := wa.media[content.ID]
	sent := Sent{
		ID: fmt.Sprint("wamid.out", len(wa.sent)), Chat: cmp.Or(p["to"], p["recipient"]), Text: content.Caption,
		Buttons: map[string]string{},
	}
	largest := map[string]int{"image": 5 << 20, "audio": 16 << 20, "video": 16 << 20, "document": 100 << 20}[p["type"]]

	longest := 1024
	switch p["type"] {
	case "text":
		_ = json.Unmarshal(content.Body, &sent.Text)
		longest = 4096
	case "interactive":
		var body struct{ Text string }
		_ = json.Unmarshal(content.Body, &body)
		sent.Text = body.Text
		if !content.Action.read(sent.Buttons) {
			WhatsAppError(http.StatusBadRequest, 131009, "the buttons or rows are not valid")(w, r)
			return
		}
	default:
		sent.Kind = p["type"]
		sent.Name = file.Name
		sent.Data = file.Data
	}

	switch {
	case p["messaging_product"] != "whatsapp", strings.Trim(p["to"], "0123456789") != "",
		sent.Kind != "" && file.Data == nil,
		sent.Kind == "audio" && sent.Text != "", utf8.RuneCountInString(sent.Text) > longest:
		WhatsAppError(http.StatusBadRequest, 100, "a parameter is invalid")(w, r)
	case len(sent.Data) > largest, sent.Kind == "image" && file.Kind != "image/png" && file.Kind != "image/jpeg":
		WhatsAppError(http.StatusBadRequest, 131053, "the media is not supported")(w, r)
	case strings.HasSuffix(sent.Chat, "0000"):
		WhatsAppError(http.StatusBadRequest, 131047, "the customer last replied over 24 hours ago")(w, r)
	default:
		wa.sent = append(wa.sent, sent)
		write(w, http.StatusOK, Object{"messages": []Object{{"id": sent.ID}}})
	}
}

type whatsAppChoice struct{ ID, Title string }

type whatsAppAction struct {
	Buttons  []struct{ Reply whatsAppChoice }
	Button   string
	Sections []struct{ Rows []whatsAppChoice }
}

// read adds the choices to a message's buttons, and reports whether they are within WhatsApp's limits.
func (a whatsAppAction) read(buttons map[string]string) bool {
	var choices []whatsAppChoice
	most, longest := 3, 20
	for _, button := range a.Buttons {
		choices = append(choices, button.Reply)
	}
	for _, section := range a.Sections {
		choices = append(choices, section.Rows...)
		most, longest = 10, 24
	}

	for _, choice := range choices {
		length := utf8.RuneCountInString(choice.Title)
		if length == 0 || length > longest || buttons[choice.Title] != "" || len(choice.ID) > 200 {
			return false
		}
		buttons[choice.Title] = choice.ID
	}
	return len(choices) > 0 && len(choices) <= most && (len(a.Sections) > 0) == (a.Button != "")
}

// WhatsAppPress is one message of a webhook: a press of a button, or of a row of a list.
func WhatsAppPress(id, from string, under Sent, label string) Object {
	kind := "button_reply"
	if len(under.Buttons) > 3 {
		kind = "list_reply"
	}
	return Object{
		"id": id, "from": from, "type": "interactive", "context": Object{"id": under.ID},
		"interactive": Object{"type": kind, kind: Object{"id": under.Command(label), "title": label}},
	}
}

// WhatsAppBody is a webhook whose value has these messages or statuses.
func WhatsAppBody(field string, items ...Object) Object {
	change := Object{"field": "messages", "value": Object{field: items}}
	return Object{"object": "whatsapp_business_account", "entry": []Object{{"changes": []Object{change}}}}
}

// WhatsAppText is one message of a webhook.
func WhatsAppText(id, from, text string) Object {
	return Object{"id": id, "from": from, "type": "text", "text": Object{"body": text}}
}
