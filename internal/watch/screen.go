package watch

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

func newView(c Config) view {
	f, ok := c.Out.(*os.File)
	if !ok || !term.IsTerminal(int(f.Fd())) || os.Getenv("TERM") == "dumb" {
		return &lines{bufio.NewWriter(c.Out), c.Log}
	}
	s := &screen{terminal: f, colours: os.Getenv("NO_COLOR") == "", stop: make(chan struct{})}
	s.frame.title = printable(strings.Join(strings.Fields(cmp.Or(c.Name, c.SQL)), " "))
	s.drawing.Go(s.keepDrawn)
	return s
}

// A screen redraws a table in place. It draws on a timer, which spares a terminal a storm of patches, and notices a new size.
type screen struct {
	terminal *os.File
	colours  bool
	stop     chan struct{}
	drawing  sync.WaitGroup

	mu    sync.Mutex
	frame frame
	drawn string
}

// mostShown is more rows than any terminal has.
const mostShown = 1000

func (s *screen) changed(r *result, edits []edit) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.frame.result, s.frame.total, s.frame.edits = *r, len(r.rows), edits
	s.frame.rows = slices.Clone(r.rows[:min(len(r.rows), mostShown)])
	return nil
}

func (s *screen) note(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.frame.note = text
}

func (s *screen) keepDrawn() {
	ticks := time.NewTicker(50 * time.Millisecond)
	defer ticks.Stop()
	for {
		select {
		case <-ticks.C:
			s.draw()
		case <-s.stop:
			return
		}
	}
}

func (s *screen) draw() {
	width, height, err := term.GetSize(int(s.terminal.Fd()))
	if err != nil || width == 0 || height == 0 {
		width, height = 80, 24
	}
	s.mu.Lock()
	f := s.frame
	s.mu.Unlock()
	if f.kind == "" {
		return
	}
	var text strings.Builder
	text.WriteString("\x1b[H\x1b[?7l") // a line that a terminal finds wider than we do is cut, and does not wrap
	for _, l := range f.lines(width, height-1) {
		if !s.colours {
			l.style = ""
		}
		fmt.Fprintf(&text, "\x1b[K\x1b[%sm%s\x1b[m\n", l.style, l.text)
	}
	text.WriteString("\x1b[?7h\x1b[J")
	if now := fmt.Sprint(width, height, text.String()); now != s.drawn {
		if s.drawn == "" {
			fmt.Fprint(s.terminal, "\x1b[2J")
		}
		s.drawn = now
		fmt.Fprint(s.terminal, text.String())
	}
}

// close leaves the last frame on the screen.
func (s *screen) close() {
	close(s.stop)
	s.drawing.Wait()
	s.draw()
}

// A frame is what the screen shows: the first rows of a result.
type frame struct {
	result
	title, note string
	total       int
	edits       []edit
}

type line struct{ text, style string }

var styles = map[mark]string{added: "32", updated: "33", moved: "36"}

func (f *frame) lines(width, height int) []line {
	all := []line{{f.title, "1"}, {f.status(), "2"}, {}}
	if f.note != "" {
		all[1] = line{"stale, " + f.note, "31"}
	}
	if f.failure != nil {
		all = append(all, line{"error: " + f.failure.Error(), "31"})
	} else {
		all = append(all, f.table(width, height-len(all))...)
	}
	for i := range all {
		all[i].text = cut(all[i].text, width)
	}
	return all[:min(len(all), max(height, 1))]
}

func (f *frame) status() string {
	text := fmt.Sprintf("%s at version %d", count(f.total), f.version)
	counts := map[mark]int{}
	for _, e := range f.edits {
		counts[e.mark]++
	}
	for _, kind := range []struct {
		mark mark
		name string
	}{{added, "added"}, {updated, "changed"}, {moved, "moved"}, {removed, "removed"}} {
		if n := counts[kind.mark]; n > 0 {
			text += fmt.Sprintf("   %s %d %s", kind.mark, n, kind.name)
		}
	}
	return text
}

func (f *frame) table(width, height int) []line {
	rows := f.rows
	if f.total > height-1 {
		rows = rows[:min(max(height-2, 0), len(rows))]
	}
	texts := [][]string{f.names()}
	for _, r := range rows {
		texts = append(texts, r.cells.texts("NULL"))
	}
	widths := fit(texts, width)
	table := []line{{f.join(unchanged, texts[0], widths), "4"}}
	for i, r := range rows {
		table = append(table, line{f.join(r.mark, texts[i+1], widths), styles[r.mark]})
	}
	if len(rows) < f.total {
		table = append(table, line{fmt.Sprintf("  … and %d more", f.total-len(rows)), "2"})
	}
	return table
}

const gap = "  "

// fit returns the width of each column. It narrows the widest until all fit, or would be unreadable.
func fit(texts [][]string, width int) []int {
	const narrowest = 8
	widths, total := make([]int, len(texts[0])), 0
	for i := range widths {
		for _, row := range texts {
			if i < len(row) {
				widths[i] = max(widths[i], min(uniseg.StringWidth(row[i]), width))
			}
		}
		total += len(gap) + widths[i]
	}
	for ; total > width && slices.Max(widths) > narrowest; total-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	return widths
}

var numbers = []string{"int2", "int4", "int8", "numeric", "float4", "float8"}

func (f *frame) join(m mark, texts []string, widths []int) string {
	padded := make([]string, min(len(texts), len(widths)))
	for i := range padded {
		text := cut(texts[i], widths[i])
		if padding := strings.Repeat(" ", max(widths[i]-uniseg.StringWidth(text), 0)); slices.Contains(numbers, f.columns[i].Type) {
			padded[i] = padding + text
		} else {
			padded[i] = text + padding
		}
	}
	return string(m) + " " + strings.Join(padded, gap)
}

// cut shortens a text to so many cells of a terminal.
func cut(text string, width int) string {
	kept, used := 0, 0
	for clusters := uniseg.NewGraphemes(text); clusters.Next(); {
		if used += clusters.Width(); used > width {
			return text[:kept] + "…"
		} else if used < width {
			_, kept = clusters.Positions()
		}
	}
	return text
}
