package store

import (
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
)

// Most of a setupSql is the same in every run, and would make each run's row several times as large.
// So each stock phrase is stored as this sign and a letter, and the sign itself as two of it.
const phraseSign = "¤"

var abbreviations, expansions = phraseReplacers()

func phraseReplacers() (abbreviate, expand *strings.Replacer) {
	there := []string{phraseSign, phraseSign + phraseSign}
	back := []string{phraseSign + phraseSign, phraseSign}
	for i, phrase := range instruction.StockPhrases {
		short := phraseSign + string(rune('a'+i))
		there = append(there, phrase, short)
		back = append(back, short, phrase)
	}
	return strings.NewReplacer(there...), strings.NewReplacer(back...)
}

// withSetup gives a copy of an instruction, which may be nil, with its setupSql abbreviated or expanded.
func withSetup(replacer *strings.Replacer, in *api.Instruction) *api.Instruction {
	if in == nil || in.SetupSQL == "" {
		return in
	}
	changed := *in
	changed.SetupSQL = replacer.Replace(in.SetupSQL)
	return &changed
}
