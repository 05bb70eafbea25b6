package datetime

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

const (
	maxZoneName   = 255
	maxZoneOffset = 168*3600 - 1 // seconds; POSIX allows less than a week
)

// SessionZone returns the zone for a setting of TimeZone: hours east of Greenwich, INTERVAL '...', an IANA name
// or a POSIX rule. The zone's name is what PostgreSQL shows, and loads the same zone again.
func SessionZone(setting string) (*time.Location, error) {
	var zone *time.Location
	if hours, err := strconv.ParseFloat(setting, 64); err == nil {
		zone = offsetZone(hours * 3600)
	} else if quoted, ok := strings.CutPrefix(strings.ToLower(setting), "interval"); ok {
		if i, err := ParseInterval(strings.Trim(quoted, " '"), AllFields); err == nil && i.Months == 0 && i.Days == 0 {
			zone = offsetZone(float64(i.Micros / Second))
		}
	} else {
		zone = findZone(setting)
	}
	if zone == nil {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, `invalid value for parameter "TimeZone": "%s"`, setting)
	}
	return zone, nil
}

// NamedZone returns the zone that AT TIME ZONE means by an abbreviation, an IANA name or a POSIX rule.
func NamedZone(name string) (*time.Location, error) {
	if zone := abbreviations()[strings.ToLower(name)]; zone != nil {
		return zone, nil
	}
	if zone := findZone(name); zone != nil {
		return zone, nil
	}
	return nil, unknownZone(name)
}

// IntervalZone returns the zone that is an interval east of Greenwich.
func IntervalZone(i Interval) (*time.Location, error) {
	if i.Months != 0 || i.Days != 0 {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue,
			`interval time zone "%s" must not include months or days`, i.Append(nil))
	}
	return time.FixedZone("", int(int32(i.Micros/Second))), nil
}

func unknownZone(name string) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, `time zone "%s" not recognized`, name)
}

// offsetZone returns nil if the offset is out of range.
func offsetZone(secondsEast float64) *time.Location {
	var c checked
	east := c.truncate(secondsEast)
	if c.failed || east > maxZoneOffset || east < -maxZoneOffset {
		return nil
	}
	offset := appendOffset(nil, east)
	west := "-"
	if east < 0 {
		west = "+"
	}
	return findZone(fmt.Sprintf("<%s>%s%s", offset, west, offset[1:]))
}

// ianaZones caches the zone database, by lower-case name.
var ianaZones sync.Map

// findZone returns an IANA zone, a POSIX one, or nil.
func findZone(name string) *time.Location {
	if name == "" || len(name) > maxZoneName {
		return nil
	}
	lower := strings.ToLower(name)
	switch lower {
	case "utc":
		return time.UTC
	case "local":
		return nil // Go's name for the host's zone
	}
	if zone, ok := ianaZones.Load(lower); ok {
		return zone.(*time.Location)
	}
	if ianaName.MatchString(lower) {
		if zone, err := time.LoadLocation(letters.ReplaceAllStringFunc(lower, spellZoneWord)); err == nil {
			ianaZones.Store(lower, zone)
			return zone
		}
	}
	return posixZone(strings.ToUpper(name))
}

var (
	letters  = regexp.MustCompile(`[a-z]+`)
	ianaName = regexp.MustCompile(`^[a-z][\w+-]*(/[a-z][\w+-]*)*$`)

	// Go can neither list zones nor look one up in any case, so names are respelt: each word is capitalized,
	// except for these.
	irregularZoneWords = strings.Fields(`au es of BajaNorte BajaSur ComodRivadavia DeNoronha DumontDUrville
		EasterIsland McMurdo ACT CDT CET CHAT CST EDT EET EST GB GMT HST IN LHI MDT MET MST NSW NZ PDT PRC PST ROC
		ROK SU UCT US UTC WET`)
)

func spellZoneWord(word string) string {
	for _, irregular := range irregularZoneWords {
		if strings.EqualFold(word, irregular) {
			return irregular
		}
	}
	return strings.ToUpper(word[:1]) + word[1:]
}

const (
	posixOffset = `[+-]?(?:1[0-5]\d|16[0-7]|0?\d\d?)(?::[0-5]?\d){0,2}`
	posixChange = `,(?:M(?:1[0-2]|[1-9])\.[1-5]\.[0-6]|J?\d{1,3})(?:/` + posixOffset + `)?`
)

var posixRule = regexp.MustCompile(`^(<[^>]*>|[^\d,+<-]*)(` + posixOffset + `)` +
	`(?:(<[^>]+>|[A-Z]+)((?:` + posixOffset + `)?(?:` + posixChange + posixChange + `)?))?$`)

// posixZone reads a rule such as UTC+3 or CET-1CEST,M3.5.0,M10.5.0/3, whose offsets count westwards.
func posixZone(rule string) *time.Location {
	m := posixRule.FindStringSubmatch(rule)
	if m == nil {
		return nil
	}
	footer := "<" + strings.Trim(m[1], "<>") + ">" + m[2]
	if m[3] != "" {
		footer += "<" + strings.Trim(m[3], "<>") + ">" + m[4]
	}
	// Go takes such a rule only as the footer of a TZif file. This one has a single unused type and no transitions.
	block := "TZif2" + strings.Repeat("\x00", 31) + "\x00\x00\x00\x01\x00\x00\x00\x01" + strings.Repeat("\x00", 7)
	zone, err := time.LoadLocationFromTZData(rule, []byte(block+block+"\n"+footer+"\n"))
	if err != nil {
		return nil
	}
	return zone
}

// abbreviations holds the common entries of PostgreSQL's default list, each with its fixed offset.
var abbreviations = sync.OnceValue(func() map[string]*time.Location {
	zones := map[string]*time.Location{}
	for minutesEast, names := range map[int]string{
		-600: "hst", -540: "akst", -480: "pst akdt", -420: "mst pdt", -360: "cst mdt", -300: "est cdt cot pet",
		-240: "ast edt bot", -210: "nst", -180: "adt brt art uyt", -150: "ndt", -120: "brst",
		0: "z zulu ut utc uct gmt wet", 60: "cet met mez bst wat wetdst", 120: "eet cest mest mesz sast ist",
		180: "eest eat msk idt", 210: "irt", 270: "aft", 300: "pkt", 345: "npt", 420: "ict",
		480: "awst hkt sgt myt pht", 540: "jst kst", 570: "acst", 600: "aest", 630: "acdt", 660: "aedt",
		720: "nzst nzt", 780: "nzdt",
	} {
		for name := range strings.FieldsSeq(names) {
			zones[name] = time.FixedZone(strings.ToUpper(name), minutesEast*60)
		}
	}
	return zones
})

// zoneAt returns a zone's abbreviation and its seconds east at some seconds from 2000-01-01 UTC.
func zoneAt(zone *time.Location, second int64) (name string, east int64) {
	if zone == time.UTC || zone == nil {
		return "UTC", 0
	}
	name, offset := time.Unix(second-unixEpochSecond, 0).In(zone).Zone()
	return name, int64(offset)
}

// wall returns what a zone's clocks show at a finite instant, and its seconds east.
func (t Timestamp) wall(zone *time.Location) (day, micros, east int64) {
	second, _ := floorDiv(int64(t), Second)
	_, east = zoneAt(zone, second)
	day, micros = t.split()
	carry, micros := floorDiv(micros+east*Second, Day)
	return day + carry, micros, east
}

// wallOffset returns the seconds east that a reading of a zone's clocks has. One that is skipped takes the offset
// from before the change, and one that is repeated takes that from after it. Go's time.Date promises neither.
func wallOffset(zone *time.Location, day, micros int64) int64 {
	second := day*secondsPerDay + micros/Second
	_, before := zoneAt(zone, second-secondsPerDay)
	_, after := zoneAt(zone, second+secondsPerDay)
	if before != after {
		if _, actual := zoneAt(zone, second-after); actual == after {
			return after
		}
	}
	return before
}

// instantAt returns when a zone's clocks show a day and time.
func instantAt(zone *time.Location, day, micros int64) (Timestamp, error) {
	return timestampAt(day, micros-wallOffset(zone, day, micros)*Second)
}

// ToWall returns what a zone's clocks show at the instant t.
func (t Timestamp) ToWall(zone *time.Location) (Timestamp, error) {
	if !t.IsFinite() {
		return t, nil
	}
	day, micros, _ := t.wall(zone)
	return timestampAt(day, micros)
}

// ToInstant returns the instant at which a zone's clocks show t.
func (t Timestamp) ToInstant(zone *time.Location) (Timestamp, error) {
	if !t.IsFinite() {
		return t, nil
	}
	day, micros := t.split()
	return instantAt(zone, day, micros)
}
