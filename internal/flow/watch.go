package flow

// Watch says whether Changed is to list a pinned entry.
func (e *Entry) Watch(on bool) { e.watched = on }

func (g *Graph) noteChange(e *Entry) {
	if e.watched {
		g.changed = append(g.changed, e)
	}
}

// Changed lists the watched entries that have got another result, lost theirs or ended since ForgetChanged. One may
// be listed more than once.
func (g *Graph) Changed() []*Entry { return g.changed }

// ForgetChanged empties that list.
func (g *Graph) ForgetChanged() { g.changed = reuse(g.changed) }
