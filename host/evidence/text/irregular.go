package text

import (
	"strings"
	"sync"
)

// irregular gives the plain form of the common English words whose inflections a stemmer cannot undo. Those that are also
// other words, such as "found", "left" and "saw", are left out.
var irregular = sync.OnceValue(func() map[string]string {
	const forms = `become became,begin began begun,break broke broken,bring brought,build built,buy bought,catch caught,
		choose chose chosen,come came,draw drew drawn,drive drove driven,eat ate eaten,fall fallen,fight fought,fly flew flown,
		freeze froze frozen,get got,give gave given,go went gone,grow grew grown,hear heard,hold held,keep kept,know knew known,
		lead led,lose lost,make made,mean meant,meet met,pay paid,ride rode ridden,rise risen,run ran,say said,see seen,seek sought,
		sell sold,send sent,sing sang sung,sink sank sunk,speak spoke spoken,spend spent,stand stood,steal stole stolen,
		strike struck,take took taken,teach taught,tell told,think thought,throw threw thrown,wear wore worn,win won,
		write wrote written,die died dying,child children,man men,woman women,foot feet,tooth teeth,mouse mice`
	plain := map[string]string{}
	for word := range strings.SplitSeq(forms, ",") {
		forms := strings.Fields(word)
		for _, form := range forms[1:] {
			plain[form] = forms[0]
		}
	}
	return plain
})
