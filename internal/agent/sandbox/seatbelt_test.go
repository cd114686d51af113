package sandbox

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// profileAllows reads the generated arguments as Seatbelt does: of the rules that match, the last one decides.
func profileAllows(args []string, operation, path string) bool {
	parameters := map[string]string{}
	for _, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		parameters[name] = value
	}

	allowed := false
	pathRule := regexp.MustCompile(`\((allow|deny) ([^(]+)\(subpath \(param "(\w+)"\)\)\)`)
	for _, rule := range pathRule.FindAllStringSubmatch(args[len(args)-2], -1) {
		if strings.Contains(rule[2], operation+" ") && Within(parameters[rule[3]], path) {
			allowed = rule[1] == "allow"
		}
	}
	return allowed
}

func TestTheMacProfileShowsNoOtherProcess(t *testing.T) {
	args := Spec{Home: "/task/home", Network: true}.seatbelt("")
	profile := args[len(args)-2]

	assert.Equal(t, strings.Count(profile, "("), strings.Count(profile, ")"))
	assert.Equal(t, 1, strings.Count(profile, "sysctl-read"))
	assert.Regexp(t, `\(allow sysctl-read\s+\(sysctl-name\s`, profile)
	assert.NotRegexp(t, `"kern\.(proc|")`, profile)
	assert.Equal(t,
		[]string{"(deny process-info*)", "(allow signal process-info* (target same-sandbox))"},
		regexp.MustCompile(`.*process-info.*`).FindAllString(profile, -1))
}

func TestTheMacProfileOpensHomebrewsGitAndNotItsServices(t *testing.T) {
	args := Spec{Home: "/task/home"}.seatbelt("")
	for _, prefix := range []string{"/opt/homebrew/", "/usr/local/"} {
		for _, name := range []string{"bin/git", "Cellar/git/2.50.0/bin/git", "opt/pcre2/lib", "etc/gitconfig"} {
			assert.True(t, profileAllows(args, "file-read*", prefix+name), prefix+name)
			assert.False(t, profileAllows(args, "file-write*", prefix+name), prefix+name)
		}
		for _, name := range []string{"etc/redis.conf", "var/postgresql"} {
			assert.False(t, profileAllows(args, "file-read*", prefix+name), prefix+name)
		}
	}
}

func TestOnMacOSACommandUsesTmpWithoutSeeingWhatIsThere(t *testing.T) {
	dir := t.TempDir()
	outside := t.TempDir()
	owners := filepath.Join(dir, "owners.txt")
	made := filepath.Join(dir, "made.txt")
	require.NoError(t, os.WriteFile(owners, nil, 0o600))

	for range 3 {
		tmp, err := openSharedTmp(dir, outside)
		require.NoError(t, err)
		args := tmp.addTo(Spec{Home: "/task/home"}).seatbelt("")

		for _, operation := range []string{"file-read*", "file-write*", "file-link"} {
			assert.True(t, profileAllows(args, operation, made), operation)
			assert.False(t, profileAllows(args, operation, owners), operation)
		}
		require.NoError(t, os.WriteFile(made, nil, 0o600))
		tmp.close()
	}
}
