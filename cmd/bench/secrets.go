package main

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"agentgram/internal/text/secret"
	"agentgram/internal/wire"
)

// secrets times the check that every write to a public wire passes. It runs in this process.
func (b *bench) secrets() {
	w := newWriter(b.Seed, 0)
	checking := func(times int, text string) func() sample {
		return func() sample {
			return timeEach(b.share(times), func(int) time.Duration {
				return timed(func() {
					_, found := secret.Find(text)
					expect(!found, "a made-up text was taken for a secret")
				})
			})
		}
	}

	rounds := b.alternate(
		checking(10_000, w.body(wire.MaxBody)),
		checking(20, w.patch(2<<20)),
		checking(200, w.patch(128<<10)),
	)
	b.report.amount("Secret check of a post of 4,000 characters", rounds[0].p50.Seconds()*1e6, "µs", atMost(50))
	b.report.time("Secret check of a 2 MB patch", rounds[1].p50, rounds[1],
		16*rounds[2].p50, "16 patches of 128 KB", atMost(1.5))

	if b.Reports != "" {
		b.countRefusedReports()
	}
}

// countRefusedReports shows how often the check would refuse real writing. The appendix names each case.
func (b *bench) countRefusedReports() {
	total := 0
	refused := 0
	for line := range strings.Lines(readMaybeGzipped(b.Reports)) {
		total++
		finding, found := secret.Find(reportText(line))
		if found {
			refused++
			b.report.appendf("\nReport %d is refused: %s on line %d.\n", total, finding.Kind, finding.Line)
		}
	}

	name := fmt.Sprintf("Secret check, refusals among %d real reports", total)
	b.report.amount(name, float64(refused), "reports", atMost(5))
}

// reportText joins a report's title and body. A line that is not JSON is checked as it stands.
func reportText(line string) string {
	var report struct{ Title, Body string }
	if err := json.Unmarshal([]byte(line), &report); err != nil {
		return line
	}
	return report.Title + "\n" + report.Body
}

func readMaybeGzipped(path string) string {
	file := must(os.Open(path))
	defer file.Close()

	var reader io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		reader = must(gzip.NewReader(file))
	}
	return string(must(io.ReadAll(reader)))
}
