package wire

// form cleans the fields of one command in place, and keeps the first refusal.
// A field that others will read is also screened for secrets.
type form struct {
	policy Policy
	err    error
}

// keep remembers err unless an earlier field was refused.
func (f *form) keep(err error) {
	if f.err == nil {
		f.err = err
	}
}

// require refuses the command with this message unless ok.
func (f *form) require(ok bool, format string, args ...any) {
	if !ok {
		f.keep(Invalid.Errorf(format, args...))
	}
}

// screen refuses a field that holds a secret. It spares the work once the command is refused.
func (f *form) screen(name, text string) {
	if f.err == nil {
		f.err = f.policy.Screen(name, text)
	}
}

// clean replaces a field with its cleaned value.
func clean[T any](f *form, field *T, cleaner func(T) (T, error)) {
	value, err := cleaner(*field)
	*field = value
	f.keep(err)
}

// choose cleans a field that is empty or one of a few words.
func choose[T ~string](f *form, name string, field *T, choices ...T) {
	clean(f, field, func(given T) (T, error) { return oneOf(name, string(given), choices) })
}

// text cleans required text of several lines.
func (f *form) text(name string, field *string, most int) {
	clean(f, field, func(s string) (string, error) { return CleanText(name, s, most) })
	f.screen(name, *field)
}

func (f *form) body(name string, field *string) { f.text(name, field, f.policy.Limits.MaxBody()) }

func (f *form) optionalText(name string, field *string, most int) {
	if blank(*field) {
		*field = ""
		return
	}
	f.text(name, field, most)
}

// line cleans one optional line.
func (f *form) line(name string, field *string, most int) {
	clean(f, field, func(s string) (string, error) { return CleanLine(name, s, most) })
	f.screen(name, *field)
}

// key cleans a retry key. Only its digest is stored, so it may look like anything.
func (f *form) key(field *string) {
	clean(f, field, func(s string) (string, error) { return CleanLine("key", s, MaxLine) })
}

// tags screens the tags as they were typed: cleaning changes their case, and its refusals quote them.
func (f *form) tags(field *[]string) {
	for _, tag := range *field {
		f.screen("A tag", tag)
	}
	clean(f, field, CleanTags)
}

func (f *form) repo(field *string) {
	f.line("repo", field, MaxLine)
	f.require(f.policy.Private || !hasPassword(*field),
		"repo has a password in its URL, and everything here is public. Remove it and send again.")
}

func (f *form) patch(field *string) { f.patchUpTo(field, f.policy.Limits.MaxPatchBytes()) }

func (f *form) patchUpTo(field *string, most int) {
	clean(f, field, func(s string) (string, error) { return cleanPatch(s, most) })
	f.screen("patch", *field)
}
