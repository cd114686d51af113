package graph

import (
	"cmp"
	"slices"
)

// lastParentRow is -1 for a node without parents.
func (n *node) lastParentRow() int {
	last := -1
	for _, parent := range n.parents {
		last = max(last, parent.row)
	}
	return last
}

func (n *node) ready() bool {
	return n.row < 0 && !slices.ContainsFunc(n.parents, func(parent *node) bool { return parent.row < 0 })
}

// fillRows puts each node in a row below its parents. Those whose parents came last go first, so that a line of work
// stays together where there are more lines than columns. A frame has a row to itself.
func fillRows(nodes []*node) [][]*node {
	var waiting []*node
	for _, n := range nodes {
		if n.ready() {
			waiting = append(waiting, n)
		}
	}

	var rows [][]*node
	for len(waiting) > 0 {
		slices.SortFunc(waiting, func(a, b *node) int {
			return cmp.Or(b.lastParentRow()-a.lastParentRow(), a.steps[0]-b.steps[0])
		})

		row := nextRow(waiting)
		for _, n := range row {
			n.row = len(rows)
		}
		rows = append(rows, row)

		waiting = slices.DeleteFunc(waiting, func(n *node) bool { return n.row >= 0 })
		for _, n := range row {
			for _, child := range n.children {
				if child.ready() && !slices.Contains(waiting, child) {
					waiting = append(waiting, child)
				}
			}
		}
	}
	return rows
}

func nextRow(waiting []*node) []*node {
	if waiting[0].framed() {
		return []*node{waiting[0]}
	}

	var row []*node
	for _, n := range waiting {
		if !n.framed() && len(row) < columns {
			row = append(row, n)
		}
	}
	return row
}

// shortestFold is the shortest chain that is written across the page.
const shortestFold = 3

// foldChains writes a chain of steps like text, from left to right and line by line, where nothing stands beside it.
func foldChains(rows [][]*node) [][]*node {
	var folded [][]*node
	for len(rows) > 0 {
		length := 1
		for length < len(rows) && continuesChain(rows[length-1], rows[length]) {
			length++
		}

		if length < shortestFold {
			folded = append(folded, rows[:length]...)
		} else {
			folded = append(folded, lines(slices.Concat(rows[:length]...))...)
		}
		rows = rows[length:]
	}

	for i, row := range folded {
		for _, n := range row {
			n.row = i
		}
	}
	return folded
}

func continuesChain(above, below []*node) bool {
	if len(above) != 1 || len(below) != 1 || above[0].framed() || below[0].framed() {
		return false
	}
	return slices.Equal(above[0].children, below) && slices.Equal(below[0].parents, above)
}

func lines(chain []*node) [][]*node {
	lines := slices.Collect(slices.Chunk(chain, perLine(len(chain))))
	for _, line := range lines {
		for _, n := range line[1:] {
			n.inLine = true
		}
	}
	return lines
}

// perLine spreads boxes evenly over as few lines as they need, so that five make lines of three and two.
func perLine(boxes int) int {
	return divideUp(boxes, divideUp(boxes, columns))
}

func divideUp(a, b int) int { return (a + b - 1) / b }
