package builtin

import (
	"math"
	"strconv"
	"strings"
)

func init() {
	for name, list := range map[string]string{
		"bool": "t f",
		"int2": "0 1 -1 2 7 -15 182 32767 -32768",
		"int4": "0 1 -1 2 3 -7 31 65 46341 2147483647 -2147483648",
		"int8": "0 1 -1 2 -7 63 3037000500 4294967295 16777217 9223372036854775807 -9223372036854775808",
		"oid":  "0 1 2147483648 4294967295",
		"float4": "0 -0 1 -1.5 2.5 0.1 0.0001 1e-5 123456.7 1e6 33554448 2147483648 3.4e38 1e-45 " +
			"NaN Infinity -Infinity",
		"float8": "0 -0 1 -1 0.5 -2.5 3 0.1 1000 0.7853 123456.789 1e15 1e23 9223372036854775807 1.7e308 5e-324 " +
			"NaN Infinity -Infinity",
		"numeric": "0 0.00 1 1.0 -1 2 0.5 -2.5 3 10 1.05 0.001 -0.000012 9999.9999 10000 12345.678 2147483647.5 " +
			"9223372036854775807 -9223372036854775808 0.33333333333333333333333 1e40 NaN Infinity -Infinity",
		"bytea": `\x \x00 \x61 \x616263 \x00ff5c27 \xc3a9 \x6162636162 \x80`,
		"uuid": "00000000-0000-0000-0000-000000000000 a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11 " +
			"ffffffff-0000-0000-0000-000000000001",
	} {
		samples[name] = strings.Fields(list)
	}
	words := []string{"", " ", "a", "ab", "abc abc", " a b ", "a  ", "Éé日本", "é", `it's \`, "oNE tw0-3x_y", "12"}
	for _, name := range []string{"text", "varchar", "bpchar", "name"} {
		samples[name] = words
	}
	places := strings.Fields("0 1 2 5 -1 -2 -5 30 -50")
	argumentSamples["round/2"], argumentSamples["trunc/2"] = places, places
	argumentSamples["width_bucket/1"] = strings.Fields("0 1 -1 0.5 2.5 5.35 10 Infinity NaN")
	argumentSamples["width_bucket/2"] = strings.Fields("0 0.024 10 -3 Infinity")
	argumentSamples["width_bucket/3"] = strings.Fields("0 10.06 10 -3 NaN")
	for _, name := range strings.Fields("cbrt ||/ sin cos tan cot sinh cosh tanh asinh acosh atanh log log10") {
		tolerances[name] = nearlyEqualFloats
	}
}

// nearlyEqualFloats allows for results that depend on the C library or on the order of rows.
func nearlyEqualFloats(_ []string, got, want string) bool {
	a, errA := strconv.ParseFloat(got, 64)
	b, errB := strconv.ParseFloat(want, 64)
	return errA == nil && errB == nil && a != b && math.Abs(a-b) <= 1e-14*math.Abs(b)
}
