package workload

import (
	"bytes"
	"fmt"
	"math"
	"slices"
)

// The plot's size, and the edges of its axes.
const (
	width, height            = 760, 460
	left, right, top, bottom = 70, 600, 60, 400
)

type series struct {
	name, style string
	points      [][2]float64 // MiB and percent
}

// seriesOf puts the ideal at the sizes of the first policy.
func seriesOf(runs []*Result) []series {
	colors := []string{"#0072b2", "#d55e00", "#8c8c8c", "#009e73", "#cc79a7"} // told apart without color vision too
	all := []series{{name: "ideal", style: `stroke="#000" stroke-dasharray="5 4"`}}
	for _, r := range runs {
		if name := r.Config.Policy; name != all[len(all)-1].name {
			all = append(all, series{name: name, style: fmt.Sprintf("stroke=%q", colors[(len(all)-1)%len(colors)])})
		}
		size, last := float64(max(r.Bytes, 1))/(1<<20), &all[len(all)-1]
		if last.points = append(last.points, [2]float64{size, 100 * r.HitRate}); len(all) == 2 {
			all[0].points = append(all[0].points, [2]float64{size, 100 * r.IdealHitRate})
		}
	}
	return all
}

// Plots reports whether Plot has anything to draw after a run of the named rows.
func Plots(names []string) bool { return slices.Contains(names, policiesRow) }

// Plot draws hit rate against memory for each policy, as SVG.
func Plot(rows []Row) []byte {
	runs := rows[slices.IndexFunc(rows, func(r Row) bool { return r.Name == policiesRow })].Runs
	all := seriesOf(runs)
	least, most, worst := math.Inf(1), 0.0, 95.0
	for _, s := range all {
		for _, p := range s.points {
			least, most, worst = min(least, p[0]/1.15), max(most, p[0]*1.15), min(worst, 5*math.Floor(p[1]/5))
		}
	}
	x := func(size float64) float64 { return left + (right-left)*math.Log(size/least)/math.Log(most/least) }
	y := func(rate float64) float64 { return bottom - (bottom-top)*(rate-worst)/(100-worst) }

	var svg bytes.Buffer
	element := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	text := func(x, y float64, anchor, s string) {
		element(`<text x="%.1f" y="%.1f" text-anchor="%s">%s</text>`, x, y, anchor, s)
	}
	element(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="13">`, width, height)
	element(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	element(`<text x="%d" y="32" font-size="16">Hit rate against memory: %d keys, Zipf %v</text>`, left, runs[0].Config.Keys, runs[0].Config.Skew)
	for rate := worst; rate <= 100; rate += 5 {
		element(`<path d="M%d %.1fH%d" stroke="#e3e3e3"/>`, left, y(rate), right)
		text(left-8, y(rate)+4, "end", fmt.Sprint(rate, "%"))
	}
	for decade := math.Pow(10, math.Floor(math.Log10(least))); decade < most; decade *= 10 {
		for _, size := range []float64{decade, 2 * decade, 5 * decade} {
			if least <= size && size <= most {
				element(`<path d="M%.1f %dV%d" stroke="#e3e3e3"/>`, x(size), top, bottom)
				text(x(size), bottom+18, "middle", fmt.Sprintf("%.3g", size))
			}
		}
	}
	text((left+right)/2, bottom+42, "middle", "Resident entries in MiB, on a log scale")
	for i, s := range all {
		legend := float64(top + 10 + 22*i)
		element(`<g fill="none" stroke-width="1.8" %s>`, s.style)
		path, verb := fmt.Sprintf("M%d %.1fh28", right+16, legend), 'M'
		for _, p := range s.points {
			if path, verb = path+fmt.Sprintf("%c%.1f %.1f", verb, x(p[0]), y(p[1])), 'L'; i > 0 {
				element(`<circle cx="%.1f" cy="%.1f" r="2"/>`, x(p[0]), y(p[1]))
			}
		}
		element(`<path d=%q/></g>`, path)
		text(right+52, legend+4, "start", s.name)
	}
	element(`</svg>`)
	return svg.Bytes()
}
