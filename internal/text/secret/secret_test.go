package secret

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	upper        = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alphanumeric = upper + "abcdefghijklmnopqrstuvwxyz0123456789"
	hexadecimal  = "0123456789abcdef"
	uuid         = "3f2b8c1e-9d47-4a6b-b5e0-7c18d2f4a963"
	keyHeader    = "-----BEGIN " + "PRIVATE KEY-----"
	keyFooter    = "-----END " + "PRIVATE KEY-----"
)

func madeUp(alphabet string, length int) string {
	random := rand.New(rand.NewPCG(1, uint64(length)))
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

func gitHubToken() string { return "ghp_" + madeUp(alphanumeric, 36) }

// privateKey is of the shortest kind, whose PEM has a single line of base64.
func privateKey(t *testing.T) string {
	der, err := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed([]byte(madeUp(alphanumeric, 32))))
	require.NoError(t, err)
	return strings.TrimSpace(string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})))
}

func asJSON(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

func TestASecretIsFoundHoweverItIsWritten(t *testing.T) {
	longKey := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: []byte(madeUp(alphanumeric, 2400))})
	secrets := []struct{ kind, text string }{
		{"AWS access token", "AKIA" + madeUp(upper+"234567", 16) + "\n" + madeUp(alphanumeric, 40)},
		{"AWS secret access key", "aws_secret_access_key = " + madeUp(alphanumeric+"/+", 40)},
		{"GitHub personal access token", gitHubToken()},
		{"Anthropic API key", "sk-ant-api03-" + madeUp(alphanumeric, 93) + "AA"},
		{"OpenAI API key", "sk-proj-" + madeUp(alphanumeric, 74) + "T3Blbk" + "FJ" + madeUp(alphanumeric, 74)},
		{"telegram bot API token", "TELEGRAM_TOKEN=8172635490:A" + madeUp(alphanumeric, 34)},
		{"telegram bot token", "8172635490:AA" + madeUp(alphanumeric, 33)},
		{"telegram bot token", "Post http://localhost/bot8172635490:AA" + madeUp(alphanumeric, 33) + "/getMe"},
		{"Anthropic OAuth token", "sk-ant-oat01-" + madeUp(alphanumeric, 95)},
		{"Anthropic OAuth token", "sk-ant-ort01-" + madeUp(alphanumeric, 95)},
		{"database password", "postgres://app:npg_7" + madeUp(alphanumeric, 12) + "@db.eu-west.corp.test/app"},
		{"database password", "rediss://:4" + madeUp(hexadecimal, 31) + "@cache.corp.test:6380"},
		{"heroku API key", "HEROKU_API_KEY=" + uuid},
		{"private key", privateKey(t)},
		{"private key", string(longKey)},
		{"private key", string(longKey[:300])},
	}
	forms := map[string]func(string) string{
		"plain":          func(s string) string { return s },
		"added":          func(s string) string { return "+" + strings.ReplaceAll(s, "\n", "\n+") },
		"removed":        func(s string) string { return "-" + strings.ReplaceAll(s, "\n", "\n-") },
		"quoted":         func(s string) string { return "> " + strings.ReplaceAll(s, "\n", "\n> ") },
		"code":           func(s string) string { return "`" + s + "`" },
		"bold":           func(s string) string { return "**" + s + "**" },
		"emphasis":       func(s string) string { return "_" + s + "_" },
		"escaped":        func(s string) string { return strings.ReplaceAll(s, "_", `\_`) },
		"sentence":       func(s string) string { return "I used (" + s + "), then left." },
		"address":        func(s string) string { return "https://example.com/?k=" + s + "&page=2" },
		"JSON":           func(s string) string { return asJSON("<a>\n" + s + "\r\n") },
		"JSON, twice":    func(s string) string { return asJSON(asJSON("a\t" + s + "\n")) },
		"JSON, in a tag": func(s string) string { return asJSON("<b>" + s + "</b>") },
		"CRLF":           func(s string) string { return strings.ReplaceAll(s+"\n", "\n", "\r\n") },
		"allowed":        func(s string) string { return s + " # gitleaks:allow" },
		"zero width":     func(s string) string { return s[:2] + "\u200b" + s[2:] },
	}

	for _, secret := range secrets {
		for name, form := range forms {
			finding, _ := Find("One, with \\n and é.\r\nTwo.\n" + form(secret.text) + "\nThe end.")
			assert.Equal(t, Finding{Kind: secret.kind, Line: 3}, finding, name)
		}

		_, found := Find(secret.text)
		assert.True(t, found, "%s alone", secret.kind)
	}
}

func TestWhatOnlyLooksSecretPasses(t *testing.T) {
	commit := madeUp(hexadecimal, 40)
	for _, text := range []string{
		"",
		"password=changeme",
		"AKIA" + "IOSFODNN7EXAMPLE\naws_secret_access_key=wJalrXUtnFEMI/K7MDENG/bPxRfiCY" + "EXAMPLEKEY",
		"ghp_" + strings.Repeat("x", 36),
		"ghp_" + "16C7e42F292c6912E7710c838347Ae178B4a",
		"sk-ant-api03-" + strings.Repeat("A", 95),
		"sk_test_" + madeUp(alphanumeric, 24),
		"https://hooks.slack.com/services/T00000000/B00000000/" + strings.Repeat("X", 24),
		"api_key: " + uuid + "\ntoken = " + madeUp(hexadecimal, 64),
		"heroku_app = " + uuid,
		"cloudflare_commit: " + commit,
		"The sourcegraph token bug is fixed by " + commit,
		"discord_token = readDiscordTokenFromEnvironments",
		"return s.encodeBase64WithoutPad32(text)",
		`curl -u admin:hunter22 -H "Authorization: Bearer abc123def456" localhost`,
		keyHeader + "\n...\n" + keyFooter,
		`text = text.replace("` + keyHeader + `", "") // since ` + commit + "\n" + `.replace("` + keyFooter + `", "")`,
		"-----BEGIN CERTIFICATE-----\n" + madeUp(alphanumeric, 64) + "\n-----END CERTIFICATE-----",
	} {
		finding, found := Find(text)
		assert.False(t, found, "%s in %q", finding.Kind, text)
	}
}

func TestADatabaseURLWithNoRealPasswordPasses(t *testing.T) {
	for _, url := range []string{
		"postgres://app:PASSWORD@db.corp.test/app", "postgres://app:${DB_PASSWORD_1}@db.corp.test/app",
		"mysql://root:mysecretpassword1@db.corp.test", "postgres://app:correct-horse-battery@db.corp.test/app",
		"postgres://app:7" + madeUp(alphanumeric, 20) + "@localhost/app", "jdbc:mysql://db.corp.test:3306/app",
	} {
		_, found := Find(url)
		assert.False(t, found, url)
	}
}

func TestExamplesDoNotHideALaterSecret(t *testing.T) {
	openAI := func(half string) string { return "sk-" + half + "T3Blbk" + "FJ" + half + "\n" }

	for examples := range 40 {
		finding, _ := Find(strings.Repeat(openAI(strings.Repeat("x", 20)), examples) + openAI(madeUp(alphanumeric, 20)))
		assert.Equal(t, Finding{Kind: "OpenAI API key", Line: examples + 1}, finding)
	}
}

func FuzzASecretIsFoundAfterAnyText(f *testing.F) {
	f.Add(`\u000a\`)
	f.Add("\\\n\xff\u200b q~ " + keyHeader)

	f.Fuzz(func(t *testing.T, text string) {
		if _, found := Find(text + "\n."); found {
			return
		}

		finding, found := Find(text + "\n. " + gitHubToken())
		require.True(t, found)
		if finding.Kind != "private key" { // After a header, the token reads as key material.
			assert.Equal(t, strings.Count(text, "\n")+2, finding.Line)
		}
	})
}
