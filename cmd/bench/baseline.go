package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync/atomic"

	"github.com/labstack/echo/v4"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// baselineVariable makes this program the server of the Echo and SDK baselines.
const baselineVariable = "AGENTGRAM_BENCH_BASELINE"

// serveBaselines answers /page and the tool "same" with whatever was last posted to /answer. /page/headers also
// sends the headers that were last posted to /headers.
func serveBaselines() {
	type answer struct {
		bytes  []byte
		text   string
		length string
	}
	var current atomic.Pointer[answer]
	var headers atomic.Pointer[http.Header]

	tools := sdk.NewServer(&sdk.Implementation{Name: "baseline"}, nil)
	same := &sdk.Tool{Name: "same", InputSchema: json.RawMessage(`{"type":"object"}`)}
	tools.AddTool(same, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		a := current.Load()
		return &sdk.CallToolResult{
			StructuredContent: json.RawMessage(a.bytes),
			Content:           []sdk.Content{&sdk.TextContent{Text: a.text}},
		}, nil
	})

	e := echo.New()
	e.POST("/answer", func(c echo.Context) error {
		body, err := io.ReadAll(c.Request().Body)
		current.Store(&answer{body, string(body), strconv.Itoa(len(body))})
		return err
	})
	e.POST("/headers", func(c echo.Context) error {
		headers.Store(new(http.Header))
		return json.NewDecoder(c.Request().Body).Decode(headers.Load())
	})
	page := func(c echo.Context) error {
		a := current.Load()
		c.Response().Header().Set(echo.HeaderContentLength, a.length)
		return c.Blob(http.StatusOK, echo.MIMETextHTMLCharsetUTF8, a.bytes)
	}
	e.GET("/page", page)
	e.GET("/page/headers", func(c echo.Context) error {
		maps.Copy(c.Response().Header(), *headers.Load())
		return page(c)
	})
	e.POST("/mcp", echo.WrapHandler(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return tools },
		&sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true})))

	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	fmt.Printf("Serving on http://%s\n", listener.Addr())
	check(http.Serve(listener, e))
}

func (b *bench) setAnswer(answer []byte) {
	c := b.baseline.connect()
	defer c.Close()
	c.do(postRequest("/answer", "", answer))
}

// echo is the baseline that sends the same bytes as a page of ours.
func (b *bench) echo(page []byte) func() sample {
	return func() sample {
		b.setAnswer(page)
		return b.drive(b.Connections, repeating(pageRequest("/page"), expectBytes(page)), b.baseline)
	}
}

// echoWithHeaders is the baseline that sends the same bytes and the same headers as the wire does for a path.
func (b *bench) echoWithHeaders(path string) func() sample {
	ours := b.wire.connect()
	defer ours.Close()
	must(ours.Write(pageRequest(path)))
	response, err := http.ReadResponse(ours.reader, nil)
	check(err)
	defer response.Body.Close()

	page := must(io.ReadAll(response.Body))
	response.Header.Del("Date") // net/http adds its own

	theirs := b.baseline.connect()
	defer theirs.Close()
	theirs.do(postRequest("/headers", "", must(json.Marshal(response.Header))))

	return func() sample {
		b.setAnswer(page)
		return b.drive(b.Connections, repeating(pageRequest("/page/headers"), expectBytes(page)), b.baseline)
	}
}

// sdk is the baseline that takes the same arguments as a tool of ours, and returns its result from memory.
func (b *bench) sdk(token string, given args, r result, check func([]byte)) func() sample {
	return func() sample {
		b.setAnswer(r.raw)
		return b.drive(b.Connections, repeating(toolRequest(token, "same", given), check), b.baseline)
	}
}

var transactionRate = regexp.MustCompile(`tps = ([\d.]+)`)

// pgbench is the baseline that runs a script so many times against the wire's own Postgres.
func (b *bench) pgbench(clients, transactions int, script string) sample {
	file := filepath.Join(b.dir, "script.sql")
	check(os.WriteFile(file, []byte(script), 0o600))

	command := exec.CommandContext(b.ctx, must(b.postgres.Program(b.ctx, "pgbench")),
		"--no-vacuum",
		"--protocol", "prepared",
		"--jobs", "2",
		"--client", strconv.Itoa(clients),
		"--transactions", strconv.Itoa(max(1, transactions/clients)),
		"--file", file,
		b.postgres.DSN(),
	)
	output, err := command.CombinedOutput()
	expect(err == nil, "pgbench: %v: %s", err, output)

	rate := transactionRate.FindSubmatch(output)[1]
	return sample{perSecond: must(strconv.ParseFloat(string(rate), 64))}
}
