package builtin

import (
	"slices"
	"strings"
)

// barSeparated splits a list of samples written on several lines.
func barSeparated(list string) []string {
	items := strings.FieldsFunc(list, func(r rune) bool { return r == '|' || r == '\n' })
	for i, item := range items {
		items[i] = strings.Trim(item, "\t")
	}
	return items
}

var (
	unitSamples = barSeparated(`microseconds|milliseconds|second|minute|HOUR|day|week|month|quarter|year|decade|century
		millennium|timezone|timezone_hour|timezone_minute|epoch|dow|isodow|doy|isoyear|julian|mins|y|fortnight`)
	zoneSamples = barSeparated(`UTC|America/New_York|europe/london|Australia/Lord_Howe|ASIA/KOLKATA|PST|cest|EST5EDT|+05:30
		-8|UTC+3|Etc/GMT-14|<+04>-04|Mars/Olympus|Local|../UTC`)
	dateTemplates = barSeparated(`YYYY-MM-DD HH24:MI:SS.US|YYYY-MM-DD"T"HH24:MI:SS.MSOF|Day, DD Month YYYY HH12:MI AM TZ tz
		FMDay, FMDDth FMMonth FMYYYY FMHH:FMMI p.m.|DAY day DY Dy dy MONTH month MON Mon mon TMMonth|Y,YYY YYY YY Y CC BC a.d.
		IYYY IYY IY I IW ID IDDD|DDD D W WW Q J SSSS SSSSS|RM rm FMRM|FF1 FF2 FF3 FF4 FF5 FF6 MS|TZH:TZM FMOF
		"Year \"of\" "yyyy \"x\" DDTH HH24SP é|HH24 HH12 HH MI SS MS US AM|YYYY MM DD DDD YY CC Q WW W Y,YYY|FM FX FMx`)
	numberTemplates = barSeparated(`999|9999999999999999999|0999|FM9999|999.99|FM999.99|FM990.00|FM0.999|999,999,990.00|.99
		FM9G999G999D00|S999.9|999.9S|999S|FMS999|MI999|999MI|FM999.9MI|PL999|999PL|SG999|9SG99|999PR|FM999.9PR|L999D99|RN
		FMrn|999th|FM9999TH|99V99|9.99EEEE|9EEEE|"a"9 9 "b"9|90909.909|FM90909.909|$999.00|9.9.9|S9S|9EEEE9|B999|999.|FM999.
		99999999999999.999999|FM99999999999999.999999S|9.999999999999999999 x|S|0.0S9|99.9PR|FM9.9S|S0999`)
)

func init() {
	samples["date"] = barSeparated(`2024-02-29|2024-01-31|2023-12-31|2021-01-03|2024-03-10|2018-11-04|2000-01-01|1999-12-31
		1900-03-01|0001-01-01|0001-12-31 BC|0101-06-15 BC|4714-11-24 BC|294276-12-31|5874897-12-31|infinity|-infinity`)
	samples["time"] = barSeparated(`00:00|00:00:00.000001|01:30|12:00|12:34:56.789|17:05:09.5|23:59:59.999999|24:00`)
	samples["timestamp"] = barSeparated(`2024-01-31 12:34:56.789012|2024-02-29 00:00|2024-03-09 02:30|2024-03-10 02:30
		2024-11-03 01:30|2024-11-02 01:30|2024-10-06 02:15|2024-04-07 01:45|2018-11-04 00:30|2021-01-03 23:59:59.5
		2000-01-01|1999-12-31 23:59:59.5|1970-01-01|1883-11-18 12:00|2100-07-04 09:08:07|0001-01-01|0044-03-15 13:00 BC
		4714-11-25 BC|294276-12-30 12:00|infinity|-infinity`)
	samples["timestamptz"] = barSeparated(`2024-01-31 12:34:56.789012Z|2024-02-29 00:00Z|2024-03-09 07:30Z|2024-03-10 07:00Z
		2024-11-03 05:30Z|2024-11-03 06:30Z|2024-11-02 05:30Z|2024-10-05 15:45Z|2024-04-06 15:10Z|2018-11-04 12:00Z
		2021-01-03 23:59:59.5Z|2000-01-01 00:00Z|1999-12-31 23:59:59.5Z|1969-12-31 23:59:59.25Z|1850-06-01 12:00Z
		2100-07-04 09:08:07Z|0001-01-01 00:00Z|0044-03-15 13:00Z BC|4714-11-26 00:00Z BC|294276-12-29 12:00Z|infinity|-infinity`)
	samples["interval"] = barSeparated(`0|1 day|24 hours|-1 day|1 mon|30 days|-1 mon|1 year|15 minutes|1 microsecond|7 days
		1 year 2 mons 3 days 04:05:06.789|-14 mons +45 days -50:00:00.5|1 mon -1 sec|-1 day +25:00|1234 years 11 mons
		-05:30|100000 hours|178000000 years|2147483647 days|2562047700 hours`)

	for _, name := range []string{"extract", "date_part", "date_trunc"} {
		argumentSamples[name+"/1"] = unitSamples
	}
	argumentSamples["make_timestamptz/7"], argumentSamples["date_trunc/3"] = zoneSamples, zoneSamples
	argumentSamples["timezone/1/text"] = append(slices.Clip(zoneSamples), "CET-1CEST,M3.5.0,M10.5.0/3")
	argumentSamples["to_timestamp/1/float8"] = barSeparated(`0|1.5|-1.0000005|1700000000.123456|1e13|-3e11|NaN|Infinity`)

	years, months := barSeparated("2024|2023|1|-44|0|300000"), barSeparated("1|2|3|11|12|13")
	days, hours := barSeparated("1|3|10|29|31"), barSeparated("0|1|2|23|24")
	minutes, seconds := barSeparated("0|30|59|60"), barSeparated("0|1.5|59.9999999|60|-1")
	for name, axes := range map[string][][]string{
		"make_date": {years, months, days}, "make_time": {hours, minutes, seconds},
		"make_timestamp":   {years, months, days, hours, minutes, seconds},
		"make_timestamptz": {years, months, days, hours, minutes, seconds},
		"make_interval":    {years, months, days, days, hours, minutes, seconds},
	} {
		for i, axis := range axes {
			argumentSamples[name+"/"+string(rune('1'+i))] = axis
		}
	}

	const ownTemplates = "the templates depend on the type; see TestTemplatesAgreeWithPostgres"
	for _, name := range []string{"to_char", "to_number", "to_date", "to_timestamp(text,text)"} {
		notCompared[name] = ownTemplates
	}

	// A date is cast in order to compare it with a timestamp, which fails after the year 294276.
	tolerances["<"] = outOfRangeWith("5874897-")

	// Where PostgreSQL 15 answers with whatever is left after an overflow, we fail or give the true answer.
	tolerances["age"], tolerances["-"] = outOfRangeWith("infinity"), outOfRangeWith("294276-")
	tolerances["to_char"] = func(args []string, got, want string) bool {
		noSuchNumber := strings.HasPrefix(want, "error") && (strings.Contains(got, "###") || strings.Contains(got, "NaN"))
		return noSuchNumber || mentions(args, "-2147483647") && mentions(args, "V") ||
			(args[0] == "178000000 years" || args[0] == "2147483647 days") && mentions(args, "DDD")
	}
}

func outOfRangeWith(text string) func(args []string, got, want string) bool {
	return func(args []string, got, _ string) bool { return got == "error 22008" && mentions(args, text) }
}

func mentions(args []string, text string) bool {
	return strings.Contains(strings.Join(args, " "), text)
}
