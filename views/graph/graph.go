// Package graph lays out a plan's steps as boxes and arrows, from top to bottom and at most four boxes wide, so
// that a page can show any plan at full size. It knows nothing of what the boxes say.
package graph

// The measures of a drawing, in pixels.
const (
	columns   = 4
	fullWidth = 1024 // of a row of four
	widestBox = 320
	boxGap    = 32 // between two boxes in a row

	framePadding = 12
	frameHeading = 30 // the room for a frame's label
	frameGap     = 12 // between two lines of boxes in a frame
)

// Rect is a place in the drawing.
type Rect struct{ X, Y, Width, Height int }

func (r Rect) right() int   { return r.X + r.Width }
func (r Rect) bottom() int  { return r.Y + r.Height }
func (r Rect) centreX() int { return r.X + r.Width/2 }

// Box is the place of the step with an index.
type Box struct {
	Rect
	Step int
}

// Group is one step, or a frame around many that come after the same steps and before the same steps.
type Group struct {
	Rect
	Boxes  []Box
	Arrows string // SVG path data for the arrows that lead to it
}

// Framed reports whether the group has a frame.
func (g Group) Framed() bool { return len(g.Boxes) > 1 }

// Drawing is a whole graph. No arrow passes through a box.
type Drawing struct {
	Rect            // what it covers, which need not start at zero
	Groups  []Group // in the order of reading
	Thinned bool    // there were too many arrows to draw them all
}

// node is a group while it is laid out.
type node struct {
	Rect
	steps    []int
	parents  []*node
	children []*node
	row      int  // -1 until it has one
	inLine   bool // it stands to the right of its only parent
	undrawn  int  // how many of its first parents get no arrow
}

func (n *node) framed() bool { return len(n.steps) > 1 }

// drawnParents are those from which an arrow leads to the node.
func (n *node) drawnParents() []*node { return n.parents[n.undrawn:] }

// Draw lays out steps, each given as the indexes of those that it comes after. An arrow that others imply is left out.
func Draw(after [][]int, boxHeight int) Drawing {
	if len(after) == 0 {
		return Drawing{}
	}

	nodes := groupTwins(reduce(after))
	thinned := thin(nodes)
	rows := foldChains(fillRows(nodes))

	box := Rect{Width: boxWidth(rows), Height: boxHeight}
	placeAcross(rows, box)
	routes := route(rows)
	placeDown(rows, routes)

	drawing := Drawing{Thinned: thinned, Rect: bounds(rows, routes)}
	for _, row := range rows {
		for _, n := range row {
			group := Group{Rect: n.Rect, Boxes: n.boxes(box), Arrows: routes.arrowsTo(n)}
			drawing.Groups = append(drawing.Groups, group)
		}
	}
	return drawing
}

// bounds leaves a margin for the outline of a box that has the focus.
func bounds(rows [][]*node, routes *routes) Rect {
	const margin = 4

	left := fullWidth
	right := 0
	for _, row := range rows {
		left = min(left, row[0].X)
		right = max(right, row[len(row)-1].right())
	}
	for _, trunk := range routes.trunks {
		left = min(left, trunk.x)
		right = max(right, trunk.x)
	}

	bottom := rows[len(rows)-1][0].bottom()
	return Rect{X: left - margin, Y: -margin, Width: right - left + 2*margin, Height: bottom + 2*margin}
}
