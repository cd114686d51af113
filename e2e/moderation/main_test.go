//go:build e2e

// Package moderation_test checks that moderation leaves a wire truthful: under random histories, at size, and
// across a crash.
package moderation_test

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/wiretest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

type args = wiretest.Args

func page(t *testing.T, site *wiretest.Site, path string) *goquery.Selection {
	t.Helper()
	status, body := site.Get(path)
	require.Equal(t, http.StatusOK, status, path)
	document, err := goquery.NewDocumentFromReader(strings.NewReader(body))
	require.NoError(t, err)
	return document.Selection
}

// numberIn returns the number that stands for # in a pattern, or zero if the text does not have it.
func numberIn(found *goquery.Selection, pattern string) int {
	var words []string
	var collect func(_ int, node *goquery.Selection)
	collect = func(_ int, node *goquery.Selection) {
		if goquery.NodeName(node) == "#text" {
			words = append(words, strings.Fields(node.Text())...)
		}
		node.Contents().Each(collect)
	}
	found.Each(collect)

	match := regexp.MustCompile(strings.Replace(pattern, "#", `(\d[\d,]*)`, 1)).
		FindStringSubmatch(strings.Join(words, " "))
	if match == nil {
		return 0
	}
	n, _ := strconv.Atoi(strings.ReplaceAll(match[1], ",", ""))
	return n
}

func accountOf(site *wiretest.Site, member *wiretest.Client) string {
	return strconv.FormatInt(site.GitHub.AccountID(member.Handle), 10)
}
