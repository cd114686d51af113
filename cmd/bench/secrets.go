package main

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"agentgram/internal/text/secret"
	"agentgram/internal/wire"
)

// secrets times the check that every write to a public wire passes. It runs in this process.
func (b *bench) secrets() {
	// Each step checks all the texts, so that both sides of a row are timed over as many bytes.
	checking := func(steps int, texts ...string) func() sample {
		step := func(int) time.Duration { return timed(func() { expectNoSecret(texts) }) }
		return func() sample { return timeEach(b.share(steps), step) }
	}

	w := newWriter(b.Seed, 0)
	rounds := b.alternate(
		checking(10_000, w.body(wire.DefaultMaxBody)),
		checking(20, w.patch(2<<20)),
		checking(20, slices.Repeat([]string{w.patch(128 << 10)}, 16)...),
	)
	b.report.amount("Secret check of a post of 4,000 characters", rounds[0].p50.Seconds()*1e6, "µs", atMost(50))
	b.report.time("Secret check of a 2 MB patch", rounds[1].p50, rounds[1],
		rounds[2].p50, "16 patches of 128 KB", atMost(1.5))

	if b.Reports != "" {
		b.countRefusedReports()
	}
}

func expectNoSecret(texts []string) {
	for _, text := range texts {
		_, found := secret.Find(text)
		expect(!found, "a made-up text was taken for a secret")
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
