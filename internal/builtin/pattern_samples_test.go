package builtin

import "strings"

func init() {
	share := func(list []string, arguments string) {
		for _, argument := range strings.Fields(arguments) {
			argumentSamples[argument] = list
		}
	}
	notCompared["version"] = "names the product"
	notCompared["pg_typeof"] = "returns text, not regtype"
	share(strings.Fields("0 1 2 5 -1 13"), "repeat/2 lpad/2 rpad/2")
	share(strings.Fields("0 -1 65 233 55296 65533 1114111 1114112"), "chr/1")
	share([]string{"", "a", "select", "user", "name", "a_1", "1a", "A", `a"b`, "é", "a$"}, "quote_ident/1")
	share([]string{"hex", "BASE64", "escape", "rot13"}, "encode/2 decode/2")
	share([]string{`\x`, `\x00ff5c27`, strings.Repeat("a", 57), strings.Repeat("ab", 70)}, "encode/1")
	share([]string{"", "6162", "61 62", "6", "zz", "YWI=", "YW I=\n", "YWI", `a\\b\001`, `\9`}, "decode/1")
	share([]string{"UTF8", "utf-8", "LATIN1"}, "convert_to/2 convert_from/2")
	share([]string{
		"", "%s", "%%|%s|", "%I", "%L %L", "%2$s %1$s", "%1$s %s", "%5s|", "%-5s|", "%1$-4L|", "%*s|", "%-*1$s|", "%", "%d",
		"%0$s", "%3$s", "%1$", "%99999999999s",
	}, "format/1")
	share(strings.Fields("0 4 -7"), "format/2/int4")

	likes := []string{"", "%", "_", "a%", "%b%", "%A_C", "_é%", "é", `%\\`, `a\b`, `\%`, `a\`, "%a%b%c", "a__", "%_%_"}
	share(likes, "~~/2/text !~~/2/text ~~*/2 !~~*/2")
	share([]string{`\x25`, `\x5f5f`, `\x6125`, `\x255c5c25`}, "~~/2/bytea !~~/2/bytea")
	share([]string{"", "a#%", "##", `a\b`, `#\`, "é_", "a#"}, "like_escape/1")
	share([]string{"", "#", `\`, "é", "ab"}, "like_escape/2 similar_to_escape/2")
	share([]string{
		"", "a%", "_b(c|d)*", "a.b^$", "[a_%]+", "[^]%]_", "[[:alpha:]%]%", `a\%`, `%#"b_#"%`, `#"#"#"`, `%#"a%`,
	}, "similar_to_escape/1")
	share([]string{"#"}, "substring/3/text")

	patterns := []string{
		"", "a", "^a", "c$", "b*", "a|ab|abc", "(a)(b)?", "(x)?b", "[a-c]+", "[^a ]+", `\s`, `\w+`, `\W`, `\d{1,2}`, "é",
		"[[:upper:]]", `\yabc\y`, `\mab`, `c\M`, "a.*?c", "a.*c", "(?i)ONE", "***=a", `\x61\u0062`, "[]a]", `[\w-]+`, "a{",
		"(", ")", "[a", "*", "a**", "^*", `\`, `\q`, "a{2,1}", "a{256}", "[b-a]", "[[:no:]]", `(a)\1`, `\1`, "(?=a)", "^.",
		"(?x) a b # c", `%#"b_#"%`, `_#"%#"`,
	}
	share(patterns, "~/2 !~/2 ~*/2 !~*/2 substring/2/text")
	for _, name := range strings.Fields("like count substr instr replace") {
		share(patterns[:27], "regexp_"+name+"/2")
		share([]string{"", "abc abc", "Éé ab\nabc", "oNE 12"}, "regexp_"+name+"/1")
	}
	share([]string{"", "i", "g", "n", "gi", "w", "z"},
		"regexp_like/3 regexp_count/4 regexp_substr/5 regexp_instr/6 regexp_replace/4/text regexp_replace/6")
	share([]string{"", "X", `<\&>`, `\2\1`, `\\1`, `\q\`}, "regexp_replace/3")
	share(strings.Fields("1 1 1 1 2 2 5 0"), "regexp_count/3 regexp_substr/3 regexp_substr/4 regexp_instr/3 "+
		"regexp_instr/4 regexp_replace/4/int4 regexp_replace/5")
	share(strings.Fields("0 0 0 1 1 2"), "regexp_substr/6 regexp_instr/5 regexp_instr/7")
}
