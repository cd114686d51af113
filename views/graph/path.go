package graph

import (
	"cmp"
	"strconv"
)

const (
	cornerRadius = 7
	headDown     = "m-4-5l4 5 4-5"
	headRight    = "m-5-4l5 4-5 4"
)

type point struct{ x, y int }

// arrowsTo returns the SVG path data of the arrows that lead to a node.
func (r *routes) arrowsTo(n *node) string {
	var p path
	if n.inLine {
		y := n.Y + n.Height/2
		p.line([]point{{n.parents[0].right(), y}, {n.X - 1, y}}, headRight)
		return string(p)
	}

	for _, parent := range n.drawnParents() {
		p.line(r.way(parent, n), headDown)
	}
	return string(p)
}

// way returns the ends and the corners of an arrow.
func (r *routes) way(from, to *node) []point {
	b := r.bundleOf[from]
	start := point{from.centreX(), from.bottom()}
	end := point{r.port(b, to), to.Y - 1}

	points := []point{start}
	cross := func(at, x int) {
		y := r.gaps[at].top + gapPadding + b.tracks[at]*trackSpacing
		if last := points[len(points)-1]; last.x != x {
			points = append(points, point{last.x, y}, point{x, y})
		}
	}

	if from.row < to.row-1 {
		cross(from.row, b.trunk)
	}
	cross(to.row-1, end.x)
	return append(points, end)
}

// path is SVG path data. It is written in relative steps, which repeat and so compress well.
type path []byte

// line adds a line with round corners through points, each of which is straight across or down from the last.
func (p *path) line(points []point, head string) {
	at := points[0]
	p.command('M', at.x, at.y)

	for i := 1; i < len(points)-1; i++ {
		corner := points[i]
		radius := min(cornerRadius, between(points[i-1], corner)/2, between(corner, points[i+1])/2)
		before := towards(corner, points[i-1], radius)
		after := towards(corner, points[i+1], radius)

		p.straight(at, before)
		p.command('q', corner.x-before.x, corner.y-before.y, after.x-before.x, after.y-before.y)
		at = after
	}

	p.straight(at, points[len(points)-1])
	*p = append(*p, head...)
}

func (p *path) straight(from, to point) {
	if from.x == to.x {
		p.command('v', to.y-from.y)
	} else {
		p.command('h', to.x-from.x)
	}
}

func (p *path) command(letter byte, numbers ...int) {
	*p = append(*p, letter)
	for i, number := range numbers {
		if i > 0 {
			*p = append(*p, ' ')
		}
		*p = strconv.AppendInt(*p, int64(number), 10)
	}
}

func between(a, b point) int { return distance(a.x, b.x) + distance(a.y, b.y) }

func towards(from, to point, by int) point {
	return point{from.x + by*cmp.Compare(to.x, from.x), from.y + by*cmp.Compare(to.y, from.y)}
}
