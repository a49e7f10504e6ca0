package evidence

// The weights are in the reranker's units, logits. They were chosen on qa-hotpotqa-sentences and the first halves of
// qa-hotpotqa, qa-musique, qa-squad2 and qa-xquad, by how often the answer was in an answer's first quotations. Only inherited
// matters much: with it that share rose from 0.72 to 0.82. Halving or doubling any other moves it by 0.02 at most.

// Ranking passages.
const (
	// chain is how many are chosen one by one, each for what it adds to the first anchors of those above it.
	chain, anchors = 4, 2
	// laterAnchor discounts a link from the second anchor.
	laterAnchor = 0.7
	// inherited is how much of the way to its anchor's score a linked passage is lifted.
	inherited = 0.9
	// looseLink is the strength of a link by a title's words, where the title itself is 1.
	looseLink = 0.8

	namedBonus  = 3   // the question names the passage's subject
	linkedBonus = 3   // an anchor names it
	backBonus   = 1.5 // it names an anchor's
	addsBonus   = 10  // it holds every word of the question, and the anchors none
	// summaryBonus outweighs any score: asked about a whole document, the reranker likes its title page best.
	summaryBonus = 12
	// noticeMalus outweighs a start of several places.
	noticeMalus = 4

	// A passage's place in its source's own order counts by its logarithm: more before it has a score than after.
	placeUnscored, placeScored = 2, 1
	// thin is the share of the fullest passage's words of the query that another needs, to be scored at all.
	// It spares the reranker 36% of its reading and lost no answer; 0.65 lost 1.4% of them.
	thin = 0.5
	// gistBytes is how much of a passage the reranker reads.
	gistBytes = 700
	// passageGap is how far below the best a passage may be and still be read.
	passageGap = 8
)

// Choosing sentences.
const (
	// sentencesScored is how many of each passage the reranker sees.
	sentencesScored = 5
	wordScale       = 15 // stands in for its score: the sentence has every word of the query

	ofPassage    = 0.5  // of its passage's worth
	ofSentence   = 0.3  // of its distance from that passage's best sentence
	ofPromise    = 0.15 // of its chance of holding the answer, beyond its passage's
	wantedBonus  = 8    // it holds every word of the question, and those chosen none
	openingBonus = 2    // its passage has none chosen yet
	echoBonus    = 8    // and it has every word of the likeliest answer, which it confirms, disputes or sets another case beside
	dwellBonus   = 2    // for each of a passage's first three sentences on the line, when it is to be quoted at length
	// sentenceGap is how far below the first a sentence may be and still be admitted.
	sentenceGap = 11
	// asideGap is how much less likely than the likeliest it may be to hold the answer, if it has no word of the query.
	asideGap = 10
)

// Finding the sentence that answers. These are a softmax regression's, rounded. In five-fold cross-validation it chose
// a sentence with the answer for 0.60 of the HotpotQA questions and 0.91 of SQuAD's; without kindBonus, for 0.51 of the former.
const (
	focusBonus = 6 // it has the word next to the question word, or the question's last
	kindBonus  = 9 // it has a date, amount, name or place that the question lacks, as was asked for
	firstBonus = 2 // it opens its passage
	ledBonus   = 4 // one of the best passages names its subject
	namedMalus = 2 // the question does
)

// Where the reranker does not know the language. Chosen on the first halves of qa-xquad.
const (
	// A text that covers leastCoverage of the query is at the floor. By language, that declines up to 6% of
	// the questions on topic, and 55 to 76% of those whose article was left out.
	leastCoverage, coverageScale = 0.22, 20
	// Coverage is cruder than a source's own order, so places count for more, and a later search's start behind the first's.
	placeForeign, laterPlaces = 8, 2
)
