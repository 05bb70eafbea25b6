package server

import (
	"math"
	"net"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/engine"
)

func TestParseLoopbackAddress(t *testing.T) {
	for text, want := range map[string]Address{
		"127.0.0.1:5433": "127.0.0.1:5433", "[::1]:0": "[::1]:0", "localhost:80": "127.0.0.1:80",
		":5433": "", "0.0.0.0:5433": "", "[::]:5433": "", "192.0.2.1:5433": "", "db.example:5433": "",
		"5433": "", "127.0.0.1:": "", "127.0.0.1:65536": "",
	} {
		if got, err := ParseLoopbackAddress(text); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q and %v, want %q", text, got, err, want)
		}
	}
}

func listen(t *testing.T, a Address) net.Listener {
	t.Helper()
	l, err := a.ListenOrPick()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func TestATakenPortGivesWay(t *testing.T) {
	taken := listen(t, "127.0.0.1:0").Addr().String()
	if got := listen(t, Address(taken)).Addr().String(); got == taken || !strings.HasPrefix(got, "127.0.0.1:") {
		t.Errorf("listening on %s while %s is taken", got, taken)
	}
}

func TestAFailedListenerStopsTheServer(t *testing.T) {
	config := Config{Data: engine.Memory, PG: listen(t, "127.0.0.1:0"), HTTP: listen(t, "127.0.0.1:0")}
	s, err := Start(config)
	if err != nil {
		t.Fatal(err)
	}
	_ = config.HTTP.Close()
	if err := s.Wait(t.Context()); err == nil || !strings.Contains(err.Error(), config.HTTP.Addr().String()) {
		t.Errorf("got %v, want the listener's failure", err)
	}
	if _, err := s.Engine.NewSession().Script(t.Context(), "CREATE TABLE t ()"); err == nil {
		t.Error("the database is still open")
	}
}

func TestPace(t *testing.T) {
	const code = 32 * mebibyte
	for budget := int64(mebibyte); budget <= 1<<36; budget *= 4 {
		for live := int64(4 * mebibyte); live <= 16*budget; live *= 2 {
			percent, limit := pace(budget, live)
			if live <= budget && limit+code > 2*budget+96*mebibyte {
				t.Errorf("budget %d, live %d: a limit of %d breaks the bound", budget, live, limit)
			}
			if room := min(limit-live, live*int64(percent)/100); room < max(live, 32*mebibyte) {
				t.Errorf("budget %d, live %d: collects every %d bytes", budget, live, room)
			}
		}
	}
}

func TestTheLimitFollowsTheHeapUnlessTheUserSetOne(t *testing.T) {
	limit := func() int64 { return debug.SetMemoryLimit(-1) }
	debug.SetMemoryLimit(math.MaxInt64)
	t.Setenv("GOMEMLIMIT", "")
	t.Setenv("GOGC", "100")
	if TuneCollector(mebibyte); limit() != math.MaxInt64 {
		t.Fatal("GOGC was overridden")
	}
	t.Setenv("GOGC", "")
	if TuneCollector(mebibyte); limit() > 64*mebibyte {
		t.Fatalf("the limit for a small heap is %d", limit())
	}
	rows := make([]byte, 100*mebibyte)
	for tries := 0; limit() < 200*mebibyte; tries++ {
		if runtime.GC(); tries == 1000 {
			t.Fatalf("the limit stays at %d", limit())
		}
	}
	runtime.KeepAlive(rows)
}
