package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http/httputil"
	"slices"
	"strconv"
	"time"
)

// conn is the load generator's HTTP client. It shares two cores with what it measures, so it does
// as little as it can: requests are ready-made bytes, and answers land in one buffer.
type conn struct {
	net.Conn
	reader *bufio.Reader
	body   []byte
}

func (p *process) connect() *conn {
	check(p.bench.ctx.Err())
	c := must(net.Dial("tcp", p.address))
	check(c.SetDeadline(time.Now().Add(10 * time.Minute)))
	return &conn{Conn: c, reader: bufio.NewReaderSize(c, 16<<10)}
}

// do sends a request and returns the body of its answer, which is good until the next.
func (c *conn) do(request []byte) []byte {
	must(c.Write(request))
	return c.answer()
}

func (c *conn) answer() []byte {
	status, length := c.head()
	if length < 0 {
		body := bytes.NewBuffer(c.body[:0])
		must(body.ReadFrom(httputil.NewChunkedReader(c.reader)))
		must(c.reader.Discard(len("\r\n")))
		c.body = body.Bytes()
	} else {
		c.body = slices.Grow(c.body[:0], length)[:length]
		must(io.ReadFull(c.reader, c.body))
	}
	if status != 200 {
		check(fmt.Errorf("status %d: %.300s", status, c.body))
	}
	return c.body
}

// head reads up to the body. The length is negative for a body in chunks.
func (c *conn) head() (status, length int) {
	statusLine := must(c.reader.ReadSlice('\n'))
	status = must(strconv.Atoi(string(statusLine[len("HTTP/1.1 "):len("HTTP/1.1 200")])))

	length = -1
	for {
		line := must(c.reader.ReadSlice('\n'))
		if len(line) == len("\r\n") {
			return status, length
		}
		if value, ok := bytes.CutPrefix(line, []byte("Content-Length: ")); ok {
			length = must(strconv.Atoi(string(bytes.TrimSpace(value))))
		}
	}
}

// pageRequest asks as a browser does.
func pageRequest(path string) []byte {
	return []byte("GET " + path + " HTTP/1.1\r\nHost: localhost\r\nAccept-Encoding: gzip\r\n\r\n")
}

func plainRequest(path string) []byte {
	return []byte("GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n")
}

// get returns a page as text.
func (c *conn) get(path string) string { return string(c.do(plainRequest(path))) }

func postRequest(path, headers string, body []byte) []byte {
	return fmt.Appendf(nil,
		"POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n%sContent-Length: %d\r\n\r\n%s",
		path, headers, len(body), body)
}

// args are a tool's arguments. The wire reads numbers, booleans and lists from strings.
type args map[string]string

func toolRequest(token, tool string, given args) []byte {
	headers := "Accept: application/json, text/event-stream\r\nMcp-Protocol-Version: 2025-06-18\r\n"
	if token != "" {
		headers += "Authorization: Bearer " + token + "\r\n"
	}

	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`
	return postRequest("/mcp", headers, fmt.Appendf(nil, call, tool, must(json.Marshal(given))))
}

// result is what the rows need of any tool's result.
type result struct {
	raw json.RawMessage

	ID, Cursor, Older string
	More              bool
}

func parseResult(body []byte) (r result) {
	var envelope struct {
		Result struct{ StructuredContent json.RawMessage }
	}
	check(json.Unmarshal(body, &envelope))
	r.raw = envelope.Result.StructuredContent
	expect(r.raw != nil, "a call failed: %.300s", body)
	check(json.Unmarshal(r.raw, &r))
	return r
}

func (c *conn) call(token, tool string, given args) result {
	return parseResult(c.do(toolRequest(token, tool, given)))
}
