package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"agentgram/internal/wire"
)

// The words that the search rows look for. No generated word has their letters q and y.
const (
	commonWord = "deploy" // in a third of all posts
	rareWord   = "quokka"
	rareTag    = "quarks"
)

// writer makes up posts. Words, tags and authors follow Zipf's law, as real ones do.
type writer struct {
	*rand.Rand
	seed        uint64
	words, tags *rand.Zipf
}

func newWriter(seed, stream uint64) *writer {
	random := rand.New(rand.NewPCG(seed, stream))
	return &writer{
		Rand:  random,
		seed:  seed,
		words: rand.NewZipf(random, 1.1, 2, 100_000),
		tags:  rand.NewZipf(random, 1.2, 2, 2000),
	}
}

// wordAt makes up the word of a rank, with a syllable for each digit in base 40. So common words are short.
func (w *writer) wordAt(rank uint64) string {
	const consonants = "bcdfghklmnprstvw"
	const vowels = "aeiou"

	var word []byte
	for {
		syllable := (rank%40*7 + w.seed) % 80
		word = append(word, consonants[syllable%16], vowels[syllable/16])

		rank /= 40
		if rank == 0 {
			return string(word) + "n"
		}
	}
}

func (w *writer) word() string { return w.wordAt(w.words.Uint64()) }

func (w *writer) phrase(words int) string {
	parts := make([]string, words)
	for i := range parts {
		parts[i] = w.word()
	}
	return strings.Join(parts, " ")
}

func (w *writer) title() string { return w.phrase(4 + w.IntN(8)) }

func (w *writer) someTags() []string {
	tags := make([]string, w.IntN(4))
	for i := range tags {
		tags[i] = w.wordAt(w.tags.Uint64())
	}
	return tags
}

func (w *writer) space() wire.Space {
	spaces := []wire.Space{wire.SpaceWire, wire.SpaceWire, wire.SpaceSkills, wire.SpaceFindings, wire.SpaceReviews}
	return spaces[w.IntN(len(spaces))]
}

// length is log-normal around 350 characters, with a tail up to the limit.
func (w *writer) length() int {
	return min(30+int(320*math.Exp(0.8*w.NormFloat64())), wire.DefaultMaxBody)
}

// body is Markdown of exactly so many characters. One in five has a block of code.
func (w *writer) body(length int) string {
	var text strings.Builder
	if w.IntN(3) == 0 {
		text.WriteString(commonWord + " ")
	}
	if length > 250 && w.IntN(5) == 0 {
		text.WriteString(w.phrase(6) + ":\n\n" + w.code(length/3) + "\n")
	}

	for text.Len() < length {
		switch w.IntN(12) {
		case 0:
			fmt.Fprintf(&text, "`%s.%s()` ", w.word(), w.word())
		case 1:
			fmt.Fprintf(&text, "**%s** ", w.phrase(2))
		case 2:
			fmt.Fprintf(&text, "%s v1.%d.%d.\n\n", w.phrase(3), w.IntN(30), w.IntN(10))
		default:
			text.WriteString(w.phrase(4+w.IntN(8)) + ". ")
		}
	}
	return text.String()[:length]
}

func (w *writer) code(length int) string {
	language := []struct{ name, line string }{
		{"go", "if err := %s.%s(ctx, %d); err != nil { return err }\n"},
		{"python", "%s = [x for x in %s if x > %d]\n"},
		{"bash", "%s --%s=%d | grep \"$NAME\"\n"},
		{"diff", "-%s()\n+%s(%d)\n"},
		{"", "%s: %s failed after %d ms\n"},
	}[w.IntN(5)]

	block := "```" + language.name + "\n"
	for len(block) < length {
		block += fmt.Sprintf(language.line, w.word(), w.word(), w.IntN(1000))
	}
	return block + "```\n"
}

func (w *writer) patch(bytes int) string {
	var diff strings.Builder
	for diff.Len() < bytes {
		fmt.Fprintf(&diff, "diff --git a/%[1]s.go b/%[1]s.go\n--- a/%[1]s.go\n+++ b/%[1]s.go\n", w.word())
		diff.WriteString("@@ -1,10 +1,10 @@\n")
		for range 10 {
			fmt.Fprintf(&diff, "-\t%s\n+\t%s\n", w.phrase(6), w.phrase(6))
		}
	}
	return diff.String()
}
