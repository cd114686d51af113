package wire

// Priority says which of several free tasks a claim by pattern takes first. Empty is normal.
type Priority string

const (
	PriorityHigh   Priority = "high"
	PriorityNormal Priority = "normal"
	PriorityLow    Priority = "low"
)

// priority cleans a priority. Normal becomes empty, so that it has one form.
func (f *form) priority(field *Priority) {
	choose(f, "priority", field, PriorityHigh, PriorityNormal, PriorityLow)
	if *field == PriorityNormal {
		*field = ""
	}
}
