package httpapi

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/golang-jwt/jwt/v5"

	"github.com/freshetdb/freshet/internal/access"
	"github.com/freshetdb/freshet/internal/named"
)

func TestSocketSubscribesInEveryForm(t *testing.T) {
	const rows = `'event':'reset','first':true,'tables':['t'],'rows':[[1,10],[2,20]]`
	for form, events := range map[string][2]string{
		"patches":       {rows, `'event':'patch','first':false,'ops':[{'op':'update','index':1,'row':[2,21]}]`},
		"results":       {rows, `'event':'reset','rows':[[1,10],[2,21]]`},
		"changes":       {rows + `,'key':['id']`, `'event':'changes','changes':[{'op':'update','key':[2],'previous':[2,20]}]`},
		"invalidations": {`'event':'invalidate','first':true`, `'event':'invalidate','tables':['t'],'digest':null`},
		"differences":   {`'event':'invalidate','first':true`, `'event':'invalidate','rows':null`},
	} {
		_, p := withRows(t, Options{})
		p.say("subscribe", 1, `'sql':'SELECT * FROM t ORDER BY id','form':'%s'`, form)
		p.hears(`'type':'update','events':[{'id':1,%s}]`, events[0])
		p.say("query", 2, `'sql':'UPDATE t SET n = 21 WHERE id = 2'`)
		p.wrote(2, `{'id':1,`+events[1]+`}`)
		p.say("cancel", 1, "")
		p.hears(`'type':'end','id':1`)
		p.say("query", 1, `'sql':'DELETE FROM t'`)
		p.wrote(1, "")
	}
}

func TestSocketSubscriptionFailsAndHeals(t *testing.T) {
	s, p := withRows(t, Options{})
	p.say("subscribe", 1, `'sql':'SELECT 20 / n FROM t ORDER BY id','min_version':%d`, s.engine.Version()+1)
	p.isQuiet()
	s.sql("UPDATE t SET n = 0")
	p.hears(`'events':[{'id':1,'event':'error','first':true,'error':{'code':'22012'}}]`)
	s.sql("UPDATE t SET n = 5")
	p.hears(`'events':[{'id':1,'event':'reset','rows':[[4],[4]]}]`)
}

// Each commit moves an amount between two rows, and floods a feed's buffer now and then.
func TestSocketNeverShowsTwoMoments(t *testing.T) {
	s, p := withRows(t, Options{})
	s.sql("CREATE TABLE log (id int PRIMARY KEY, n int); INSERT INTO log VALUES (0, 10), (1000000, 10), (1000001, 10)")
	p.say("feed", 3, `'sql':'SELECT (SELECT n FROM t WHERE id = 1) FROM log ORDER BY id','initial':1,'keep':1,'hold':true`)
	p.next()
	p.say("load", 4, `'feed':3`)
	p.next()
	p.next()
	for id := 1; id <= 2; id++ {
		p.say("subscribe", id, `'sql':'SELECT n FROM t WHERE id = $1','params':[%d],'form':'results'`, id)
		p.next()
	}
	const commits = 100
	var writer sync.WaitGroup
	defer writer.Wait() // the last commit is shown before its writer has the answer
	writer.Go(func() {
		for i := range commits {
			s.sql(fmt.Sprintf("UPDATE t SET n = n + 3 - 2 * id; INSERT INTO log SELECT generate_series(%d, %d)", 5*i+1, 5*i+5))
		}
	})
	feedRow := regexp.MustCompile(`"row":\[(\d+)\]`)
	for shown := [3]int{}; shown[1] != 10+commits; {
		r := p.next()
		for _, e := range r.Events {
			if e.ID < 3 {
				shown[e.ID] = e.Rows[0][0]
			}
		}
		inFeed := feedRow.FindAllStringSubmatch(r.text, -1)
		if shown[1]+shown[2] != 30 || len(inFeed) == 0 || inFeed[len(inFeed)-1][1] != strconv.Itoa(shown[1]) {
			t.Fatalf("%v after %s", shown, r.text)
		}
	}
}

func TestSocketAnswersAWriteBeforeShowingIt(t *testing.T) {
	_, p := withRows(t, Options{})
	p.say("subscribe", 1, `'sql':'SELECT n FROM t WHERE id = 1'`)
	p.next()
	for n := range 200 {
		p.say("query", 2, `'sql':'UPDATE t SET n = $1 WHERE id = 1','params':[%d]`, 100+n)
		p.wrote(2, fmt.Sprintf(`{'ops':[{'row':[%d]}]}`, 100+n))
	}
}

func TestSocketResumesOnAnotherServer(t *testing.T) {
	const query = `'sql':'SELECT id FROM t ORDER BY n','resume':'%s'`
	s, p := withRows(t, Options{})
	p.say("subscribe", 1, query, "")
	old := p.next().Events[0].Digest
	s.sql("INSERT INTO t VALUES (3, 0)")
	digest := p.hears(`'events':[{'event':'patch'}]`).Events[0].Digest

	// This one has the same rows, by other sort keys.
	s, p = withRows(t, Options{})
	s.sql("INSERT INTO t VALUES (3, 5)")
	p.say("subscribe", 1, query, digest)
	p.hears(`'events':[{'id':1,'event':'same','first':true,'rows':null,'digest':'%s'}]`, digest)
	s.sql("DELETE FROM t WHERE id = 3")
	p.hears(`'events':[{'id':1,'ops':[{'op':'delete','index':0}],'digest':'%s'}]`, old)
	for id, other := range []string{
		fmt.Sprintf(query, digest),
		fmt.Sprintf(query+`,'format':'text'`, old),
		fmt.Sprintf(`'sql':'SELECT id AS key FROM t ORDER BY n','resume':'%s'`, old),
		fmt.Sprintf(`'sql':'SELECT id FROM t ORDER BY n DESC','resume':'%s'`, old),
	} {
		p.say("subscribe", 2+id, "%s", other)
		p.hears(`'events':[{'event':'reset'}]`)
	}
}

func TestSocketFeedScrollsAndResumes(t *testing.T) {
	const query = `'sql':'SELECT id FROM t WHERE id > $1 ORDER BY n','params':[2],'initial':2,'keep':3`
	s, p := withRows(t, Options{})
	s.sql("INSERT INTO t SELECT n, n FROM generate_series(3, 9) n")
	p.say("feed", 1, query+`,'start':[5]`)
	p.hears(`'events':[{'id':1,'event':'reset','columns':[{'name':'id'}],'rows':[[5],[6]],'more_before':true,'more_after':true}]`)
	p.say("load", 2, `'feed':1,'rows':3`)
	p.hears(`'type':'result','id':2`)
	last := p.hears(`'events':[{'event':'patch','loaded':true,'more_after':false}]`).Events[0]

	p = s.dial()
	p.say("feed", 1, query+`,'bookmark':'%s','resume':'%s'`, last.Bookmark, last.Digest)
	p.hears(`'events':[{'event':'same','more_before':true,'more_after':false}]`)
	p.say("load", 2, `'feed':1,'side':'before','rows':1`)
	p.next()
	p.hears(`'events':[{'ops':[{'op':'insert','index':0,'row':[6]},{'op':'delete','index':3}],'more_after':true}]`)
}

func TestSocketHasTheViewHandle(t *testing.T) {
	const view = `'sql':'SELECT n FROM t WHERE id = $1'`
	_, p := withRows(t, Options{})
	p.say("follow", 1, `'op':'events',`+view)
	p.hears(`'type':'next','id':1,'result':{'events':[]}`)
	p.say("cancel", 1, "")
	p.hears(`'type':'end','id':1`)
	p.say("view", 1, `'op':'pin','params':[1],`+view)
	p.say("view", 2, `'op':'read','keys':[[1],[2]],'consistency':'immediate',`+view)
	p.hears(`'type':'result','id':1`)
	p.hears(`'id':2,'result':{'results':[{'complete':true,'rows':[[10]]},{'complete':false}]}`)
	p.say("view", 3, `'op':'unpin',`+view)
	p.hears(`'id':3,'result':{'unpinned':1}`)
	p.say("follow", 4, `'op':'status','params':[1],`+view)
	before := p.hears(`'type':'next','id':4`)
	p.say("view", 5, `'op':'evict','params':[1],`+view)
	if after := p.next().text + p.next().text; !strings.Contains(after, `"evicted":1`) || !strings.Contains(after, `"next"`) || strings.Contains(after, before.text) {
		t.Errorf("got %s after %s", after, before.text)
	}
}

const (
	operatorToken = "an operator's token that is long enough"
	jwtSecret     = "a secret that is thirty-two bytes or more"
)

func guarded(t *testing.T, limits access.Limits) (*site, peer) {
	file, err := named.Parse("app.sql", `
		-- query: mine
		-- claim: row = row
		SELECT 100 / n FROM t WHERE id = $row ORDER BY n;
		-- query: total
		SELECT sum(n) FROM t;
		-- query: endless
		SELECT count(*) FROM big a, big b, big c WHERE a.n + b.n < c.n;
		-- mutation: set
		-- param: n
		-- claim: row = row
		UPDATE t SET n = $n WHERE id = $row;`)
	must(t, err)
	gate, err := access.New(t.Context(), access.Config{Token: operatorToken, JWT: access.JWT{Secret: jwtSecret}, Queries: file, Client: limits})
	must(t, err)
	s := start(t, Options{Gate: gate})
	_, err = s.engine.NewSession().Script(t.Context(), `CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 10), (2, 20);
		CREATE TABLE big AS SELECT generate_series(1, 2000) n`)
	must(t, err)
	return s, s.dial()
}

func (p peer) presents(subject string, row int, life time.Duration) {
	p.t.Helper()
	claims := jwt.MapClaims{"sub": subject, "row": row, "exp": time.Now().Add(life).Unix()}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(jwtSecret))
	must(p.t, err)
	p.say("hello", 0, `'token':'%s'`, token)
}

func TestSocketCallsByNameWithAToken(t *testing.T) {
	s, p := guarded(t, access.Limits{})
	p.say("subscribe", 1, `'name':'mine'`)
	p.refused(1, "28000")
	p.say("hello", 0, `'token':'wrong'`)
	p.refused(0, "28000")
	p.presents("ada", 1, time.Hour)
	p.hears(`'id':0,'result':{'max_message':1048576}`)
	for kind, fields := range map[string]string{
		"query": `'sql':'SELECT 1'`, "subscribe": `'sql':'SELECT 1'`, "feed": `'sql':'SELECT 1 ORDER BY 1'`, "begin": "",
		"batch": `'statements':[{'sql':'SELECT 1'}]`, "view": `'op':'evict','name':'total'`, "follow": `'op':'events','name':'total'`,
	} {
		p.say(kind, 1, "%s", fields)
		p.refused(1, "42501")
	}
	p.say("feed", 1, `'name':'mine'`)
	p.hears(`'events':[{'id':1,'rows':[[10]],'tables':null}]`)
	p.say("batch", 2, `'statements':[{'name':'set','params':{'n':0}}]`)
	if r := p.wrote(2, `{'id':1,'error':{'code':'22012'}}`); strings.Contains(r.text, "division") {
		t.Errorf("the error is not redacted: %s", r.text)
	}
	p.say("subscribe", 2, `'name':'total'`)
	p.next()

	p.presents("eve", 1, time.Hour)
	p.refused(0, "28000")
	p.presents("ada", 1, 2*time.Hour)
	p.hears(`'type':'result','id':0`)
	p.presents("ada", 2, time.Hour)
	p.refused(1, "28000")
	p.hears(`'type':'result','id':0`)
	p.say("query", 1, `'name':'set','params':[7]`)
	p.wrote(1, `{'id':2,'ops':[{'row':[7]}]}`)

	p = s.dial()
	p.say("hello", 0, `'token':'%s'`, strings.ReplaceAll(operatorToken, "'", `\'`))
	p.say("query", 1, `'sql':'SELECT 1'`)
	p.hears(`'type':'result','id':0`)
	p.hears(`'id':1,'result':{'rows':[[1]]}`)
}

func TestSocketClosesWhenItsTokenExpires(t *testing.T) {
	s, p := guarded(t, access.Limits{})
	for life := 2 * time.Second; ; life *= 2 { // a busy machine may take longer than that to present it
		if p.presents("ada", 1, life); p.next().Type == "result" {
			break
		}
	}
	p.isClosed("28000", websocket.StatusPolicyViolation)
	must(t, s.Shutdown(context.Background()))
}

func TestSocketKeepsItsCallersLimits(t *testing.T) {
	s, p := guarded(t, access.Limits{Subscriptions: 1, Connections: 1})
	p.presents("ada", 1, time.Hour)
	p.next()
	p.say("subscribe", 1, `'name':'total'`)
	p.next()
	for kind, fields := range map[string]string{"subscribe": "", "feed": "", "follow": `,'op':'status'`, "view": `,'op':'pin','params':[]`} {
		p.say(kind, 2, `'name':'mine'%s`, fields)
		p.refused(2, "53400")
	}
	p.say("cancel", 1, "")
	p.next()
	p.say("subscribe", 1, `'name':'mine'`)
	p.hears(`'type':'update'`)
	second := s.dial()
	second.presents("ada", 1, time.Hour)
	second.refused(0, "53300")

	_, p = guarded(t, access.Limits{StatementTime: 20 * time.Millisecond})
	p.presents("ada", 1, time.Hour)
	p.next()
	for _, kind := range []string{"subscribe", "query"} {
		p.say(kind, 1, `'name':'endless'`)
		p.refused(1, "57014")
	}

	_, p = guarded(t, access.Limits{Rate: 2})
	p.presents("ada", 1, time.Hour)
	for r := p.next(); !strings.Contains(r.text, "53400"); r = p.next() {
		same(t, r.Type, "result")
		p.say("hello", 0, "")
	}
}

func TestSocketListsTablesUnderANewSchema(t *testing.T) {
	_, p := withRows(t, Options{})
	p.say("query", 1, `'sql':'CREATE TABLE u AS SELECT 7 AS n; CREATE VIEW v AS SELECT n FROM t WHERE id = 1'`)
	p.wrote(1, "")
	p.say("subscribe", 2, `'sql':'SELECT n FROM v'`)
	p.hears(`'events':[{'tables':['t']}]`)
	p.say("query", 1, `'sql':'CREATE OR REPLACE VIEW v AS SELECT n FROM u'`)
	p.wrote(1, `{'event':'patch','tables':['u']}`)
	p.say("query", 1, `'sql':'UPDATE u SET n = 8'`)
	p.wrote(1, `{'event':'patch','tables':null}`)
}
