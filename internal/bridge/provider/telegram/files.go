package telegram

import (
	"bytes"
	"image"
	_ "image/gif"
	_ "image/jpeg"
	_ "image/png"
	"strconv"
	"strings"

	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/provider"
)

const (
	maxUpload = 50 << 20
	maxAlbum  = 10

	// A photo is limited in its bytes, in the sum of its sides, and in their ratio.
	maxPhoto      = 10 << 20
	maxPhotoSides = 10000
	maxPhotoRatio = 20
)

// fitFiles makes a document of a picture that cannot go as a photo, such as a long screenshot.
func fitFiles(files []provider.Attachment) error {
	for i, file := range files {
		if len(file.Data) > maxUpload {
			return provider.Refuse("%s is larger than Telegram's limit of %d MB", file.Name, maxUpload>>20)
		}
		if file.Type == provider.Photo && !fitsAsPhoto(file.Data) {
			files[i].Type = provider.Document
		}
	}
	return nil
}

func fitsAsPhoto(data []byte) bool {
	size, _, _ := image.DecodeConfig(bytes.NewReader(data))
	short := min(size.Width, size.Height)
	long := max(size.Width, size.Height)
	return len(data) <= maxPhoto && short+long <= maxPhotoSides && long <= maxPhotoRatio*short
}

// albums groups neighbours that Telegram lets share a message: photos with videos, and
// otherwise only files of one type.
func albums(files []provider.Attachment) [][]provider.Attachment {
	family := func(file provider.Attachment) string {
		if file.Type == provider.Video {
			return provider.Photo
		}
		return file.Type
	}

	var groups [][]provider.Attachment
	for _, file := range files {
		last := len(groups) - 1
		if last >= 0 && len(groups[last]) < maxAlbum && family(groups[last][0]) == family(file) {
			groups[last] = append(groups[last], file)
		} else {
			groups = append(groups, []provider.Attachment{file})
		}
	}
	return groups
}

// fields is the target as a form's fields.
func (t target) fields() map[string]string {
	fields := map[string]string{"chat_id": t.Chat}
	if t.Thread != 0 {
		fields["message_thread_id"] = strconv.FormatInt(t.Thread, 10)
	}
	return fields
}

func fileRequest(file provider.Attachment) builder {
	return func(at target, write format) (string, provider.Body) {
		fields := at.fields()
		if file.Caption != "" {
			fields["caption"], fields["parse_mode"] = write(markup.Parse(file.Caption))
		}

		// The methods are sendPhoto, sendVideo, sendAudio and sendDocument.
		method := "send" + strings.ToUpper(file.Type[:1]) + file.Type[1:]
		return method, provider.Multipart(fields, map[string]provider.Attachment{file.Type: file})
	}
}

type albumItem struct {
	Type    string `json:"type"`
	Media   string `json:"media"`
	Caption string `json:"caption,omitempty"`
	Mode    string `json:"parse_mode,omitempty"`
}

func albumRequest(album []provider.Attachment) builder {
	return func(at target, write format) (string, provider.Body) {
		var items []albumItem
		parts := map[string]provider.Attachment{}
		for i, file := range album {
			name := "file" + strconv.Itoa(i)
			parts[name] = file

			item := albumItem{Type: file.Type, Media: "attach://" + name}
			if file.Caption != "" {
				item.Caption, item.Mode = write(markup.Parse(file.Caption))
			}
			items = append(items, item)
		}

		fields := at.fields()
		fields["media"] = string(provider.JSON(items).Data)
		return "sendMediaGroup", provider.Multipart(fields, parts)
	}
}
