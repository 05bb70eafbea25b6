package flow

import (
	"slices"
	"time"

	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/value"
)

// SetTime moves the time that views see, as part of the Commit that must follow. It never goes back.
func (g *Graph) SetTime(now time.Time) {
	if now.After(g.now) {
		g.now, g.timeMoved = now, true
	}
}

// Advance moves the time that views see, in a step of its own.
func (g *Graph) Advance(now time.Time) {
	if g.SetTime(now); g.timeMoved {
		g.begin()
		g.tick()
		g.finish(g.Version())
	}
}

func (g *Graph) tick() {
	g.timeMoved = false
	for e := range g.clocks {
		g.markDirty(e)
	}
}

// NextTick returns when Advance is next needed: when a row expires, and each second for other uses of the clock.
func (g *Graph) NextTick() (at time.Time, needed bool) {
	at = g.now.Truncate(time.Second).Add(time.Second)
	for e := range g.clocks {
		if wait, ok := e.untilAlarm(); ok && wait < at.Sub(g.now) {
			at = g.now.Add(wait)
		}
	}
	g.rescheduled = false
	return at, len(g.clocks) > 0
}

// Rescheduled reports whether NextTick may have moved earlier since it was last called.
func (g *Graph) Rescheduled() bool { return g.rescheduled }

// untilAlarm returns how long it is until the first alarm on a clock that yields a timestamp.
func (e *Entry) untilAlarm() (time.Duration, bool) {
	now, ok := e.rows.First()
	if !ok || e.selective == nil || len(e.selective.alarms) == 0 {
		return 0, false
	}
	first := e.selective.alarms[0]
	bound, _ := now.Row().Next()
	micros := first.at.Int() - bound.Int()
	isTime := first.part.Type.Is(value.Timestamptz) || first.part.Type.Is(value.Timestamp)
	return time.Duration(micros+1) * time.Microsecond, isTime && first.key != "" && 0 <= micros && micros < 1e6
}

func (p *pass) followClock() { p.clocks[p.entry], p.rescheduled = struct{}{}, true }

type clockNode struct{ *plan.Clock }

// clock emits its row again whenever it differs.
type clock struct {
	clockNode
	entry *Entry
	shown change
}

func (n clockNode) open(p *pass) operator { return counted(p, &clock{clockNode: n}) }

func (c *clock) close(g *Graph) { delete(g.clocks, c.entry) }

func (c *clock) pull(p *pass) (delta, bool) {
	out := evaluate(p, c.Clock)
	now := change{slices.Clone(out[0].row), -1, out[0].fault}
	if c.entry == nil {
		c.entry = p.entry
		p.followClock()
	} else {
		out = append(out, c.shown)
	}
	c.shown = now
	return out, true
}
