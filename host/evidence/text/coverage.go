package text

import (
	"maps"
	"math"
	"slices"
)

// asking has the question words that the lists of function words leave out.
var asking = setOf(`wann warum wer wen wem wessen welchen viele viel wieviele wurde wurden gibt
	cual cuales cuando cuantos cuantas cuanto quien quienes quel quelle quels combien pourquoi quando quanti quale
	какои какая какое какие каком какого каких каков какова каким назовите сколько почему когда кто
	ماذا بماذا اذكر متى كم كيف لماذا اين اي 什么 么时 时候 多少 哪个 哪些 哪里 是什 为什 是谁 是多 是哪 在哪 如何 有多`)

// A Collection counts the passages that each word is in, to tell the words that say much from those that say little.
// The zero value is empty.
type Collection struct {
	passages int
	holding  map[string]int
}

// Add counts a passage.
func (c *Collection) Add(passage string) {
	if c.passages++; c.holding == nil {
		c.holding = map[string]int{}
	}
	for begin := range beginnings(passage) {
		c.holding[begin]++
	}
}

// Coverage is how much of a query a passage holds, from 0 to 1, in any language. Each letter of the query counts by
// the rarity of its word. Where words are overlapping pairs of characters, a character is held if either of its pairs is.
func (c *Collection) Coverage(query, passage string) float64 {
	const longest = 9 // letters that count in a word
	type letter struct {
		weight float64
		held   bool
	}
	held, letters := beginnings(passage), map[int]letter{}
	for _, w := range Words(query) {
		if w.Function || asking[w.Form] {
			continue
		}
		begin := beginning(w)
		rarity := math.Log(float64(c.passages+2) / float64(c.holding[begin]+1))
		counted := 0
		for at := range w.In(query) {
			if counted++; counted <= longest && !letters[w.Start+at].held {
				letters[w.Start+at] = letter{rarity, held[begin]}
			}
		}
	}
	covered, all := 0.0, 0.0
	for _, at := range slices.Sorted(maps.Keys(letters)) {
		if all += letters[at].weight; letters[at].held {
			covered += letters[at].weight
		}
	}
	return covered / max(all, 1e-9)
}

// beginning is what survives a word's inflection.
func beginning(w Word) string {
	const letters = 5
	if stem := []rune(w.Stem); !w.Number {
		return string(stem[:min(len(stem), letters)])
	}
	return w.Stem
}

func beginnings(passage string) Set {
	set := Set{}
	for _, w := range Words(passage) {
		set[beginning(w)] = true
	}
	return set
}
