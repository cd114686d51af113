package graph

import "slices"

// boxWidth gives a narrow plan wider boxes.
func boxWidth(rows [][]*node) int {
	widest := 1
	for _, row := range rows {
		widest = max(widest, len(row), perLine(len(row[0].steps)))
	}
	return min(widestBox, (fullWidth+boxGap)/widest-boxGap)
}

// placeAcross gives each node its size and its X.
func placeAcross(rows [][]*node, box Rect) {
	for i, row := range rows {
		for _, n := range row {
			n.Rect = box
		}

		first := row[0]
		switch {
		case first.framed():
			first.sizeFrame(box)
		case i > 0 && isLine(rows[i-1]) && continuesChain(rows[i-1][len(rows[i-1])-1:], row[:1]):
			placeFrom(rows[i-1][0].X, row)
		case isLine(row):
			placeFrom((fullWidth-spanOf(row))/2, row)
		default:
			placeUnderParents(row)
		}
	}
}

func isLine(row []*node) bool { return row[len(row)-1].inLine }

// spanOf is the width of boxes that stand next to each other.
func spanOf(boxes []*node) int { return len(boxes)*(boxes[0].Width+boxGap) - boxGap }

func placeFrom(x int, boxes []*node) {
	for _, n := range boxes {
		n.X = x
		x += n.Width + boxGap
	}
}

// wantedCentre is under the middle of a node's parents.
func (n *node) wantedCentre() int {
	if len(n.parents) == 0 {
		return fullWidth / 2
	}

	sum := 0
	for _, parent := range n.parents {
		sum += parent.centreX()
	}
	return sum / len(n.parents)
}

// placeUnderParents puts each box as near to where it is wanted as its neighbours allow. Boxes that would overlap
// are placed as one block.
func placeUnderParents(row []*node) {
	slices.SortStableFunc(row, func(a, b *node) int { return a.wantedCentre() - b.wantedCentre() })

	var starts []int // of the blocks so far
	for i := range row {
		start := i
		placeBlock(row[start : i+1])
		for start > 0 && row[start-1].right()+boxGap > row[start].X {
			start = starts[len(starts)-1]
			starts = starts[:len(starts)-1]
			placeBlock(row[start : i+1])
		}
		starts = append(starts, start)
	}
}

// placeBlock keeps to a grid of half columns, so that boxes line up and most arrows are straight.
func placeBlock(block []*node) {
	sum := 0
	for _, n := range block {
		sum += n.wantedCentre()
	}

	span := spanOf(block)
	halfColumn := (block[0].Width + boxGap) / 2
	x := max(0, sum/len(block)-span/2)
	x = (x + halfColumn/2) / halfColumn * halfColumn
	placeFrom(min(x, fullWidth-span), block)
}

func (n *node) sizeFrame(box Rect) {
	across := perLine(len(n.steps))
	down := divideUp(len(n.steps), across)

	n.Width = across*(box.Width+boxGap) - boxGap + 2*framePadding
	n.Height = frameHeading + down*(box.Height+frameGap) - frameGap + framePadding
	n.X = (fullWidth - n.Width) / 2
}

// placeDown gives each node its Y, and leaves each gap between two rows the room that its arrows need.
func placeDown(rows [][]*node, routes *routes) {
	y := 0
	for i, row := range rows {
		for _, n := range row {
			n.Y = y
		}

		gap := &routes.gaps[i]
		gap.top = row[0].bottom()
		y = gap.top + gap.height()
	}
}

// boxes returns the places of a node's steps.
func (n *node) boxes(box Rect) []Box {
	if !n.framed() {
		return []Box{{Rect: n.Rect, Step: n.steps[0]}}
	}

	across := perLine(len(n.steps))
	boxes := make([]Box, len(n.steps))
	for i, step := range n.steps {
		box.X = n.X + framePadding + i%across*(box.Width+boxGap)
		box.Y = n.Y + frameHeading + i/across*(box.Height+frameGap)
		boxes[i] = Box{Rect: box, Step: step}
	}
	return boxes
}
