package flow

// Settled returns a channel that is closed once a pinned entry, which is pending now, has a result or is gone. It is
// for an entry that Work cannot help, such as one that waits for a source's reply.
func (g *Graph) Settled(e *Entry) <-chan struct{} {
	if g.awaited[e] == nil {
		if g.awaited == nil {
			g.awaited = map[*Entry]chan struct{}{}
		}
		g.awaited[e] = make(chan struct{})
	}
	return g.awaited[e]
}

func (g *Graph) wakeWaiters(e *Entry) {
	if ch := g.awaited[e]; ch != nil && (!e.pending || e.failure != nil) {
		delete(g.awaited, e)
		close(ch)
	}
}
