package flow

// Discard is Unpin for a key that is not likely to be read again. With no other reference, the entry goes at once.
func (g *Graph) Discard(e *Entry) {
	if g.begin(); e.refs == 1 && e.failure == nil {
		e.refs--
		g.free(e)
	} else {
		g.release(e)
	}
	g.finish(g.Version())
}
