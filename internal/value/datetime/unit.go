package datetime

import (
	"strings"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// A unit is a field of a date, a time or an interval.
type unit uint8

// Those up to millennium are lengths of time, shortest first.
const (
	noUnit unit = iota
	microsecond
	millisecond
	second
	minute
	hour
	day
	week
	month
	quarter
	year
	decade
	century
	millennium

	zoneOffset
	zoneHour
	zoneMinute

	// These can only be extracted.
	epoch
	dayOfWeek
	isoDayOfWeek
	dayOfYear
	isoYear
	julian
)

// Only the first ten letters of a unit's name count.
const unitNameLength = 10

var units = func() map[string]unit {
	byName := map[string]unit{}
	for u, names := range [...]string{
		microsecond: "us usec usecs usecond useconds microsecon", millisecond: "ms msec msecs msecond mseconds millisecon",
		second: "s sec secs second seconds", minute: "m min mins minute minutes", hour: "h hr hrs hour hours",
		day: "d day days", week: "w week weeks", month: "mon mons month months", quarter: "qtr quarter",
		year: "y yr yrs year years", decade: "dec decs decade decades", century: "c cent century centuries",
		millennium: "mil mils millennia millennium", zoneOffset: "timezone", zoneHour: "timezone_h",
		zoneMinute: "timezone_m", epoch: "epoch", dayOfWeek: "dow", isoDayOfWeek: "isodow", dayOfYear: "doy",
		isoYear: "isoyear", julian: "j jd julian",
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = unit(u)
		}
	}
	return byName
}()

func unitNamed(name string) unit {
	return units[strings.ToLower(name[:min(len(name), unitNameLength)])]
}

// The length of each unit, in the one part of an interval that holds it.
var (
	unitMicros = [julian + 1]int64{microsecond: 1, millisecond: 1000, second: Second, minute: Minute, hour: Hour}
	unitDays   = [julian + 1]int64{day: 1, week: 7}
	unitMonths = [julian + 1]int64{month: 1, quarter: 3, year: 12, decade: 120, century: 1200, millennium: 12000}
)

func unitError(name, typeName string, recognized bool) error {
	if name = strings.ToLower(name); recognized {
		return sqlerr.New(sqlerr.FeatureNotSupported, `unit "%s" not supported for type %s`, name, typeName)
	}
	return sqlerr.New(sqlerr.InvalidParameterValue, `unit "%s" not recognized for type %s`, name, typeName)
}
