package provider

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"strings"
	"time"
)

const (
	requestTimeout = 2 * time.Minute
	maxResponse    = 16 << 20
	maxExcerpt     = 300
)

// Request is one call to a provider's HTTP API. Without a body it is a GET.
type Request struct {
	URL    string
	Bearer string
	Header http.Header
	Body   Body
}

// Body is a request's content.
type Body struct {
	Type string
	Data []byte
}

// Response is an answer, read whole.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// JSON encodes a value that is known to be encodable.
func JSON(value any) Body {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return Body{Type: "application/json", Data: data}
}

// Form encodes fields as a web form.
func Form(fields url.Values) Body {
	return Body{Type: "application/x-www-form-urlencoded", Data: []byte(fields.Encode())}
}

// Multipart encodes fields and files. It writes to memory, which cannot fail.
func Multipart(fields map[string]string, files map[string]Attachment) Body {
	var data bytes.Buffer
	form := multipart.NewWriter(&data)
	for name, value := range fields {
		_ = form.WriteField(name, value)
	}
	for name, file := range files {
		part, _ := form.CreatePart(textproto.MIMEHeader{
			"Content-Disposition": {multipart.FileContentDisposition(name, file.Name)},
			"Content-Type":        {file.MIME},
		})
		_, _ = part.Write(file.Data)
	}

	_ = form.Close()
	return Body{Type: form.FormDataContentType(), Data: data.Bytes()}
}

// Do makes the request and reads the answer, whatever its status.
func (r Request) Do(ctx context.Context) (Response, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()

	response, err := r.send(ctx)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()

	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponse))
	return Response{Status: response.StatusCode, Header: response.Header, Body: body}, err
}

// Download makes the request and returns the body of a successful answer.
func (r Request) Download(ctx context.Context) (io.ReadCloser, error) {
	response, err := r.send(ctx)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		failed := Response{Status: response.StatusCode, Header: response.Header}
		return nil, StatusError(failed, "the download was answered with "+response.Status)
	}
	return response.Body, nil
}

func (r Request) send(ctx context.Context) (*http.Response, error) {
	method := http.MethodGet
	if r.Body.Type != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, r.URL, bytes.NewReader(r.Body.Data))
	if err != nil {
		return nil, WithoutURL(err)
	}

	if r.Header != nil {
		request.Header = r.Header.Clone()
	}
	if r.Body.Type != "" {
		request.Header.Set("Content-Type", r.Body.Type)
	}
	if r.Bearer != "" {
		request.Header.Set("Authorization", "Bearer "+r.Bearer)
	}

	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("reach %s: %w", request.URL.Host, WithoutURL(err))
	}
	return response, nil
}

// WithoutURL drops the URL that net/http quotes in its errors, since it can hold a token.
func WithoutURL(err error) error {
	if quoted, ok := errors.AsType[*url.Error](err); ok {
		return quoted.Err
	}
	return err
}

// Excerpt returns the start of the body, for an error message.
func (r Response) Excerpt() string {
	start := string(r.Body[:min(len(r.Body), maxExcerpt)])
	return strings.ToValidUTF8(strings.TrimSpace(start), "")
}

// Failure classifies a response that failed in no way of its provider's own, and quotes it.
func (r Response) Failure(providerName string) error {
	return StatusError(r, fmt.Sprintf("%s_http_%d: %s", providerName, r.Status, r.Excerpt()))
}
