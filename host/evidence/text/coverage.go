package text

import "unicode/utf8"

// asking has the question words that the lists of function words leave out.
var asking = setOf(`wann warum wer wen wem wessen welchen viele viel wieviele wurde wurden gibt
	cual cuales cuando cuantos cuantas cuanto quien quienes quel quelle quels combien pourquoi quando quanti quale
	какои какая какое какие каком какого каких каков какова сколько почему когда кто
	ماذا متى كم كيف لماذا اين اي 什么 么时 时候 多少 哪个 哪些 哪里 是什 为什 是谁 是多 是哪 在哪 如何 有多`)

// Coverage is how much of a query a passage holds, from 0 to 1, in any language. Words match by their beginnings,
// which survive inflection, and count by their length, since the long ones are the rare ones.
func Coverage(query, passage string) float64 {
	const beginning, longest = 5, 9 // letters
	begin := func(w Word) string {
		stem := []rune(w.Stem)
		if w.Number {
			return w.Stem
		}
		return string(stem[:min(len(stem), beginning)])
	}
	held := Set{}
	for _, w := range Words(passage) {
		held[begin(w)] = true
	}
	covered, all := 0, 0
	for _, w := range Words(query) {
		if w.Function || asking[w.Form] {
			continue
		}
		weight := min(utf8.RuneCountInString(w.Form), longest)
		if all += weight; held[begin(w)] {
			covered += weight
		}
	}
	return float64(covered) / float64(max(1, all))
}
