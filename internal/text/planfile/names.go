package planfile

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"agentgram/internal/wire"
)

// nameSteps gives a name to each step that has none. A rerun matches steps by name, so it comes from the step's title
// alone, and not from its number or its place.
func (r *reader) nameSteps() error {
	named := map[string]*section{}
	for _, step := range r.sections {
		if step.Name == "" {
			continue
		}
		if first := named[step.Name]; first != nil {
			return repeatedName(step, first)
		}
		named[step.Name] = step
	}

	for _, step := range r.sections {
		if step.Name != "" {
			continue
		}

		name := deriveName(step.Title)
		if first := named[name]; first != nil && step.number == "" && strings.EqualFold(step.Title, first.Title) {
			return repeatedName(step, first)
		}

		// Numbered steps often share a title, such as "Checkpoint". Ticked ones count, so that a tick renames nothing.
		step.Name = name
		for n := 2; named[step.Name] != nil; n++ {
			step.Name = fmt.Sprintf("%s.%d", name, n)
		}
		named[step.Name] = step
	}
	return nil
}

func repeatedName(step, first *section) error {
	return problemAt(step.nameLine, "the step on line %d is already called %s. "+
		"Give this one another name, with \"name:\" under its heading", first.Line, first.Name)
}

// deriveName makes a name of a title's words. If some do not fit or are not ASCII, a digest stands for them.
func deriveName(title string) string {
	const longest = wire.MaxStepName - len(".200")
	const digestLength = len("-0000")

	all := words(norm.NFC.String(title))
	ascii := strings.FieldsFunc(withoutAccents(all), func(r rune) bool { return r == ' ' || r > unicode.MaxASCII })
	name := strings.Join(ascii, "-")
	if name != "" && len(name) <= longest && name == strings.ReplaceAll(all, " ", "-") {
		return name
	}

	if len(name) > longest-digestLength {
		name = name[:longest-digestLength]
		if lastWord := strings.LastIndex(name, "-"); lastWord > 0 {
			name = name[:lastWord]
		}
	}
	if name == "" {
		name = "step"
	}
	digest := sha256.Sum256([]byte(all))
	return fmt.Sprintf("%s-%x", name, digest[:2])
}

// withoutAccents writes lower-case Latin letters in ASCII, so that an accent does not split a word.
func withoutAccents(text string) string {
	dropMark := func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}
	bare := strings.Map(dropMark, norm.NFD.String(text))

	// Unicode does not take these apart.
	return strings.NewReplacer("ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ı", "i").Replace(bare)
}

// words is a text's letters and digits in lower case, with one space wherever it has anything else.
func words(text string) string {
	isSeparator := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) }
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), isSeparator), " ")
}
