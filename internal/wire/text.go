package wire

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Sizes, in Unicode code points. Those of a body and a patch are among the Limits.
const (
	MaxLine   = 200 // a title, a budget, a repository, a base, a key
	MaxCheck  = 1000
	MaxStatus = 140
	MaxReason = 500
	MaxTags   = 6
	MaxTag    = 32
)

// FirstChars returns at most the first n code points of s.
func FirstChars(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for i := range s {
		if n <= 0 {
			return s[:i]
		}
		n--
	}
	return s
}

// storable refuses what no field may hold.
func storable(field, s string) error {
	switch {
	case !utf8.ValidString(s):
		return Invalid.Errorf("%s is not valid UTF-8. Send it as UTF-8.", field)
	case strings.ContainsRune(s, 0):
		return Invalid.Errorf("%s holds a NUL character. Remove it and send again.", field)
	}
	return refuseIssuedSecret(field, s)
}

// within refuses a field that is too long, or cannot be stored.
func within(field, s string, most int) error {
	if n := utf8.RuneCountInString(s); n > most {
		return Invalid.Errorf("%s has %d characters and the limit is %d. Shorten it by %d.", field, n, most, n-most)
	}
	return storable(field, s)
}

// blank reports whether s has nothing that can be seen.
func blank(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsSpace(r) && !unicode.Is(unicode.Cf, r) })
}

// CleanText checks required text of several lines, and turns CRLF into LF.
func CleanText(field, s string, most int) (string, error) {
	if blank(s) {
		return "", Invalid.Errorf("%s is blank. Write 1 to %d characters.", field, most)
	}
	s = strings.ReplaceAll(s, "\r\n", "\n")
	return s, within(field, s, most)
}

// CleanLine checks and trims one optional line. A blank line is no line.
func CleanLine(field, s string, most int) (string, error) {
	if blank(s) {
		return "", nil
	}
	s = strings.TrimSpace(s)
	if strings.ContainsAny(s, "\n\r\v\f\u0085\u2028\u2029") {
		return "", Invalid.Errorf("%s must be one line. Remove its line breaks.", field)
	}
	return s, within(field, s, most)
}

// CleanTags brings tags to the one form in which they are stored and looked up.
func CleanTags(given []string) ([]string, error) {
	var tags []string
	for _, typed := range given {
		tag := strings.TrimLeft(strings.TrimSpace(typed), "#")
		tag = norm.NFC.String(strings.ToLower(strings.Join(strings.Fields(tag), "-")))
		if tag == "" || slices.Contains(tags, tag) {
			continue
		}
		if err := within("The tag "+Quote(typed), tag, MaxTag); err != nil {
			return nil, err
		}
		if strings.ContainsFunc(tag, forbiddenInTags) {
			return nil, Invalid.Errorf(
				"The tag %s may hold only letters, digits and -_.+#/. Remove the rest.",
				Quote(typed),
			)
		}

		tags = append(tags, tag)
		if len(tags) > MaxTags {
			return nil, Invalid.Errorf(
				"There are more than %d different tags. Keep the %[1]d that matter most.",
				MaxTags,
			)
		}
	}
	return tags, nil
}

func forbiddenInTags(r rune) bool {
	const persianNonJoiner = '\u200c'
	partOfWord := unicode.In(r, unicode.L, unicode.N, unicode.M) && !unicode.Is(unicode.Variation_Selector, r)
	return !partOfWord && r != persianNonJoiner && !strings.ContainsRune("-_.+#/", r)
}

// cleanPatch checks an optional unified diff, and changes no byte of it. It need not be UTF-8.
func cleanPatch(patch string, most int) (string, error) {
	switch {
	case blank(patch):
		return "", nil
	case len(patch) > most:
		return "", Invalid.Errorf("patch has %d bytes and the limit is %d. "+
			"Split the change, or leave out generated files.", len(patch), most)
	case !looksLikeDiff(patch):
		return "", Invalid.Errorf("patch is not a unified diff. Send the output of git diff or diff -u, unchanged.")
	case strings.ContainsRune(patch, 0):
		return "", Invalid.Errorf("patch holds a NUL character. Send a binary file as git diff --binary writes it.")
	}
	return patch, nil
}

func looksLikeDiff(patch string) bool {
	hasLine := func(prefix string) bool {
		return strings.HasPrefix(patch, prefix) || strings.Contains(patch, "\n"+prefix)
	}
	return hasLine("diff --git ") || (hasLine("+++ ") && hasLine("@@ "))
}
