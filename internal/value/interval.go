package value

import (
	"encoding/binary"
	"time"

	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value/datetime"
)

// Interval values are packed rows of months, days and microseconds. The key is two integers, the days and
// microseconds of the span, so that '1 mon' equals '30 days'.
var Interval = define(Type{
	OID: 1186, Name: "interval", SQLName: "interval", Size: intervalSize, Category: CategoryTimespan,
	ParseText: func(text string, _ *time.Location) (Value, error) {
		i, err := datetime.ParseInterval(text, datetime.AllFields)
		if err != nil {
			return Null, err
		}
		return IntervalOf(i), nil
	},
	ParseBinary:  parseBinaryInterval,
	AppendText:   func(dst []byte, v Value, _ *time.Location) []byte { return v.Interval().Append(dst) },
	AppendBinary: appendBinaryInterval,
	AppendKey: func(dst []byte, v Value) []byte {
		days, micros := v.Interval().Span()
		return AppendIntKey(AppendIntKey(dst, days), micros)
	},
	FastCompare: func(a, b Value) int { return a.Interval().Compare(b.Interval()) },
})

const intervalSize = 16

// IntervalOf returns an interval.
func IntervalOf(i datetime.Interval) Value {
	return String(string(Row{Int(int64(i.Months)), Int(int64(i.Days)), Int(i.Micros)}.Pack()))
}

// Interval returns the parts of an interval.
func (v Value) Interval() datetime.Interval {
	months, rest := Packed(v.Str()).Next()
	days, rest := rest.Next()
	micros, _ := rest.Next()
	return datetime.Interval{Months: int32(months.Int()), Days: int32(days.Int()), Micros: micros.Int()}
}

// DurationOf returns an interval of d, without its nanoseconds.
func DurationOf(d time.Duration) Value {
	return IntervalOf(datetime.Interval{Micros: d.Microseconds()})
}

// Duration returns an interval's length, with months of 30 days and days of 24 hours, unless that is too long for Go.
func (v Value) Duration() (d time.Duration, fits bool) { return v.Interval().Duration() }

func parseBinaryInterval(data []byte) (Value, error) {
	if len(data) != intervalSize {
		return Null, sqlerr.New(sqlerr.InvalidBinaryRepresentation, "incorrect binary data format")
	}
	return IntervalOf(datetime.Interval{
		Micros: int64(binary.BigEndian.Uint64(data)),
		Days:   int32(binary.BigEndian.Uint32(data[8:])),
		Months: int32(binary.BigEndian.Uint32(data[12:])),
	}), nil
}

func appendBinaryInterval(dst []byte, v Value) []byte {
	i := v.Interval()
	dst = binary.BigEndian.AppendUint64(dst, uint64(i.Micros))
	dst = binary.BigEndian.AppendUint32(dst, uint32(i.Days))
	return binary.BigEndian.AppendUint32(dst, uint32(i.Months))
}
