package web

import (
	"fmt"
	"slices"

	"belay/internal/plan"
)

// The measures of the graph, in pixels.
const (
	nodeWidth, nodeHeight = 132, 30
	columnPitch, rowPitch = 176, 42
	margin                = 4
)

// A graph is the phases in columns, each to the right of all that it waits for.
type graph struct {
	Width, Height int
	Nodes         []node
	// Edges are SVG paths.
	Edges []string
}

type node struct {
	X, Y           int
	Key, ID, Title string
	State          plan.State
}

// layOut returns the graph of the phases, or nil if they are a single chain.
func layOut(pl *plan.Plan, phases []phase) *graph {
	waits := dependencies(pl)
	columns := make([]int, len(waits))
	var column func(i int) int
	column = func(i int) int {
		if columns[i] == 0 {
			columns[i] = 1 // ends a cycle
			for _, j := range waits[i] {
				columns[i] = max(columns[i], column(j)+1)
			}
		}
		return columns[i]
	}

	g, rows, chain := &graph{}, map[int]int{}, true
	for i, ph := range phases {
		c := column(i) - 1
		n := node{margin + c*columnPitch, margin + rows[c]*rowPitch, ph.Key, ph.ID, ph.Title, ph.State}
		g.Nodes, rows[c], chain = append(g.Nodes, n), rows[c]+1, chain && c == i
		g.Width, g.Height = max(g.Width, n.X+nodeWidth+margin), max(g.Height, n.Y+rowPitch)
	}
	if chain {
		return nil
	}
	for i, to := range g.Nodes {
		for _, j := range waits[i] {
			g.Edges = append(g.Edges, edge(g.Nodes[j], to))
		}
	}
	return g
}

// dependencies returns, for each phase, the positions of those it waits for. Of
// "every earlier phase" it keeps only those that nothing has waited for yet.
func dependencies(pl *plan.Plan) [][]int {
	position := make(map[string]int, len(pl.Phases))
	for i := range pl.Phases {
		position[pl.Phases[i].ID] = i
	}
	waits := make([][]int, len(pl.Phases))
	awaited := make([]bool, len(pl.Phases))
	first := 0 // every phase before it is awaited
	for i := range pl.Phases {
		if ph := &pl.Phases[i]; ph.DependenciesNamed {
			for _, id := range ph.DependsOn {
				if j, ok := position[id]; ok && j != i && !slices.Contains(waits[i], j) {
					waits[i], awaited[j] = append(waits[i], j), awaited[j] || j < i
				}
			}
			continue
		}
		for ; first < i; first++ {
			if !awaited[first] {
				waits[i] = append(waits[i], first)
			}
		}
	}
	return waits
}

// edge joins two nodes. One that passes a column runs between its rows, so that
// it does not seem to touch the nodes there.
func edge(from, to node) string {
	const gap = columnPitch - nodeWidth
	x, y, endY := from.X+nodeWidth, from.Y+nodeHeight/2, to.Y+nodeHeight/2
	curve := func(x, y, endX, endY int) string {
		return fmt.Sprintf("C%d %d %d %d %d %d", x+gap/2, y, endX-gap/2, endY, endX, endY)
	}
	if to.X-x <= gap {
		return fmt.Sprintf("M%d %d", x, y) + curve(x, y, to.X, endY)
	}
	lane := max(y, endY) - rowPitch/2
	if lane < 0 {
		lane += rowPitch
	}
	return fmt.Sprintf("M%d %d%sH%d%s", x, y, curve(x, y, x+gap, lane), to.X-gap, curve(to.X-gap, lane, to.X, endY))
}
