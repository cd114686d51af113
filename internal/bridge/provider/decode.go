package provider

import (
	"bytes"
	"encoding/json"
	"errors"
)

// Decode reads a JSON object. A field of an unexpected type is left empty, as if it were absent.
func Decode(body []byte, into any) error {
	body = bytes.TrimLeft(body, "\uFEFF \t\r\n")
	if !bytes.HasPrefix(body, []byte("{")) {
		return ErrInvalidJSON
	}

	err := json.Unmarshal(body, into)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mistyped {
		return ErrInvalidJSON
	}
	return nil
}

// ID is an identifier that arrives as a JSON string or number.
type ID string

// UnmarshalJSON leaves the id empty for any other kind of value.
func (id *ID) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(id))
	}
	if data[0] == '-' || ('0' <= data[0] && data[0] <= '9') {
		*id = ID(data)
	}
	return nil
}
