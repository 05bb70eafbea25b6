package flow

import (
	"math"
	"slices"
	"unsafe"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/value"
)

// remoteState is the graph's state for remote tables. Its maps are nil until there is one.
type remoteState struct {
	replicas map[catalog.ID]*replica
	clock    uint64 // orders the changes of images and the starts of loads
	revised  []catalog.ID
	hungry   map[*Fill]*hunger
}

const noLoad uint64 = math.MaxUint64

// A replica is what the graph knows of a remote table: one image of each row that a subset holds, so that a pushed
// change finds the row that it replaces, and no two subsets have different rows for one key.
//
// It also logs recent images that no subset need hold. A reply may be older than what happened while it was on its
// way, so the log reaches back to the oldest load in flight, and overrides that load's rows by key.
type replica struct {
	table     *catalog.Table
	versioned bool
	images    map[string]*image // by primary key
	routing   *image            // whose change subsets are receiving

	clock  *uint64
	reset  uint64 // images from before then may have missed changes
	floor  uint64 // the log no longer serves a load from before then
	loads  queue[*Load]
	probes map[string]*Load // by primary key

	log      queue[logged]
	logBytes int

	subsets  int
	outdated bool // it has invalidated rows, and waits to be asked
}

// An image is the newest that is known of one key.
type image struct {
	RemoteRow
	at         uint64 // when it was last set or confirmed
	noted      uint64 // its last place in the log
	refs, logs int32  // subsets that hold it, and places in the log
	pushed     bool   // it came from the stream, and not from a load
}

type logged struct {
	*image
	when uint64
}

// A RemoteRow is a row that has been checked, or the absence of one.
type RemoteRow struct {
	Key     string       // under the primary index, without its ID
	Row     value.Packed // empty if there is none
	Version int64
}

const (
	// versionLogBytes is how much of the log stays with no load in flight, to tell a late version of a row by.
	versionLogBytes = 1 << 20
	mostLogBytes    = 32 << 20
	loggedSize      = int(unsafe.Sizeof(logged{}))
)

func (m *image) size() int {
	const mapSlots = 2 * 40 // the replica's and a subset's
	return int(unsafe.Sizeof(*m)) + mapSlots + len(m.Key) + len(m.Row)
}

// replicaOf returns the replica of a table of the present catalog.
func (g *Graph) replicaOf(t *catalog.Table) *replica {
	if r := g.remote.replicas[t.ID]; r != nil && g.serves(r) {
		return r
	}
	if g.remote.replicas == nil {
		g.remote.replicas, g.remote.hungry = map[catalog.ID]*replica{}, map[*Fill]*hunger{}
	}
	for id, r := range g.remote.replicas {
		if !g.serves(r) {
			delete(g.remote.replicas, id)
		}
	}
	r := &replica{
		table: t, versioned: t.Remote.Version != "", clock: &g.remote.clock,
		images: map[string]*image{}, probes: map[string]*Load{},
	}
	g.remote.replicas[t.ID] = r
	return r
}

// serves reports whether the replica's table still has the form that its images have.
func (g *Graph) serves(r *replica) bool {
	t := g.data.Catalog.Tables[r.table.ID]
	return t == r.table || t != nil && t.Primary().ID == r.table.Primary().ID && slices.Equal(t.Columns, r.table.Columns)
}

func (r *replica) tick() uint64 {
	*r.clock++
	return *r.clock
}

func (r *replica) imageOf(key string) *image {
	m := r.images[key]
	if m == nil {
		m = &image{RemoteRow: RemoteRow{Key: key, Version: math.MinInt64}}
		r.images[key] = m
	}
	return m
}

// yields reports whether an image gives way to what a load found.
//
// Without versions, an image that changed while the load was under way may be the newer of the two. So may one that
// is held while the stream is whole: were it to run ahead of the stream, the next push could take it back.
func (r *replica) yields(m *image, found RemoteRow, l *Load, streaming bool) bool {
	if r.versioned && found.Row != "" && (m.Row != "" || m.pushed) && found.Version != m.Version {
		return found.Version > m.Version
	} else if r.versioned && found.Row != "" && (found.Version < m.Version || m.pushed && m.Row == "") {
		return false
	}
	return m.at <= l.since && (!streaming || m.refs == 0 || m.at <= r.reset)
}

// accepts reports whether a pushed change is news.
func (r *replica) accepts(m *image, pushed RemoteRow) bool {
	return !r.versioned || pushed.Version > m.Version || pushed.Row == "" && pushed.Version == m.Version
}

// set gives an image another row, if it is another, and offers that to every subset that it concerns.
func (g *Graph) set(r *replica, m *image, to RemoteRow) {
	sets, width := g.interests[r.table.ID], len(r.table.Columns)
	r.note(m) // first, so that it stays when its last subset lets go
	if r.routing = m; m.Row != to.Row && m.refs > 0 {
		g.routeRow(sets, m.Row, width, -1)
	}
	r.store(m, to)
	g.routeRow(sets, m.Row, width, 1)
	r.routing = nil
}

func (r *replica) store(m *image, to RemoteRow) {
	if m.logs > 0 {
		r.logBytes += len(to.Row) - len(m.Row)
	}
	m.Row, m.Version, m.at = to.Row, to.Version, *r.clock
}

func (r *replica) note(m *image) {
	if m.logs++; m.logs == 1 {
		r.logBytes += m.size()
	}
	r.logBytes += loggedSize
	m.noted = r.tick()
	r.log.push(logged{m, m.noted})
}

// settle forgets an image that no subset holds, unless a reply may yet be older.
func (r *replica) settle(m *image) {
	switch {
	case m.refs > 0:
	case r.versioned || m.at > r.oldestLoad():
		r.note(m)
	case m.logs == 0:
		delete(r.images, m.Key)
	}
}

func (r *replica) oldestLoad() uint64 {
	for ; r.loads.len() > 0; r.loads.pop() {
		if l := r.loads.items[r.loads.head]; !l.ended {
			return l.since
		}
	}
	return noLoad
}

func (r *replica) trimLog() {
	for oldest := r.oldestLoad(); r.log.len() > 0; {
		first := r.log.items[r.log.head]
		if first.when > oldest && r.logBytes <= mostLogBytes || r.versioned && r.logBytes <= versionLogBytes {
			return
		}
		r.log.pop()
		r.logBytes -= loggedSize
		if first.logs--; first.logs > 0 {
			continue
		}
		if r.logBytes, r.floor = r.logBytes-first.size(), max(r.floor, min(first.at, first.when)); first.refs == 0 {
			delete(r.images, first.Key)
		}
	}
}

// eachSince visits the images in the log that have been set since a time, once each.
func (r *replica) eachSince(since uint64, visit func(*image)) {
	for _, entry := range slices.Backward(r.log.items[r.log.head:]) {
		if entry.when <= since {
			return
		} else if entry.at > since && entry.when == entry.noted {
			visit(entry.image)
		}
	}
}
