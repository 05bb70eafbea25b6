package news

// A phrase is made of one choice from each list.
type phrase [][]string

var userName = phrase{{"ada", "bo", "cleo", "dev", "eli", "fern", "gus", "hana", "ivo", "jun", "kit", "lena"}}

var title = phrase{
	{
		"Building", "Debugging", "Rewriting", "Profiling", "Fuzzing", "Shrinking", "Scaling", "Reviving", "Testing",
		"Porting", "Designing", "Simulating", "Automating", "Repairing", "Sketching", "Shipping",
	},
	{
		" a tiny", " a lock-free", " a solar", " a vintage", " a forgotten", " a portable", " a homemade", " a silent",
		" an offline", " a faster", " a pocket", " a parallel", " an open", " a friendly", " a stubborn", " a secret",
	},
	{
		" compiler", " database", " ray tracer", " text editor", " synthesizer", " chess engine", " file system",
		" telescope", " spreadsheet", " search engine", " keyboard", " debugger", " weather station", " scheduler",
		" robot arm", " mail server", " calculator", " game console", " radio", " typesetter",
	},
	{
		" in a weekend", " from scratch", " in 500 lines", " on a train", " with my kids", " for fun", " the hard way",
		" on a budget", " in plain SQL", " without a manual", " at sea", " in the browser", " by accident", ", again",
	},
}

var commentBody = phrase{
	{
		"I tried this last year. ", "Thanks for writing it up. ", "This matches what we saw. ", "I am not convinced. ",
		"Great photos, as always. ", "We run one in production. ",
	},
	{"The part about ", "Your section on ", "That footnote on ", "The long aside on "},
	{"caching", "error handling", "the power supply", "benchmarks", "clock drift", "naming things", "backups"},
	{" deserves its own post.", " saved me an afternoon.", " could use some numbers.", " made me laugh out loud."},
}
