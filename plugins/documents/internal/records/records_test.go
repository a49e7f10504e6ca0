package records

import (
	"strings"
	"testing"
)

func read(text string) string {
	text, err := Text(text)
	if err != nil {
		return err.Error()
	}
	return strings.ReplaceAll(text, "\n\n", "\n")
}

const (
	clean = "Peak,Height,Range\nDom,4545,Pennine\nMönch,4107,\"Bernese, east\"\n"
	want  = "Peak | Height | Range\nPeak: Dom; Height: 4545; Range: Pennine\nPeak: Mönch; Height: 4107; Range: Bernese, east"
)

func TestATableReadsTheSameHoweverItWasSaved(t *testing.T) {
	for name, text := range map[string]string{
		"clean":           clean,
		"semicolons":      "Peak;Height;Range\nDom;4545;Pennine\nMönch;4107;Bernese, east",
		"tabs":            "Peak\tHeight\tRange\nDom\t4545\tPennine\nMönch\t4107\tBernese, east\n",
		"hint":            "sep=:\nPeak:Height:Range\nDom:4545:Pennine\nMönch:4107:Bernese, east\n",
		"spaces":          "Peak , Height, Range\nDom, 4545, Pennine \nMönch, 4107, \"Bernese, east\"\n",
		"empty rows":      "\n,,\nPeak,Height,Range\n\nDom,4545,Pennine\n,,\n\nMönch,4107,\"Bernese, east\"\n,,\n",
		"empty columns":   ",Peak,Height,,Range,\n,Dom,4545,,Pennine,\n,Mönch,4107,,\"Bernese, east\",\n",
		"repeated header": "Peak,Height,Range\nDom,4545,Pennine\n\nPeak,Height,Range\nMönch,4107,\"Bernese, east\"\n",
		"broken cell":     "Peak,Height,Range\nDom,4545,Pennine\nMönch,4107,\"Bernese,\neast\"\n",
	} {
		if got := read(text); got != want {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestValuesGetTheRightNamesOrNone(t *testing.T) {
	for text, want := range map[string]string{
		"Peaks,,\nExported,2024-05-01,\n\n" + clean:            "Peaks\nExported | 2024-05-01\n" + want,
		"Dom,4545\nMönch,4107\n":                               "Dom | 4545\nMönch | 4107",
		"Dom,1858\nMönch,1857\n":                               "Dom | 1858\nMönch | 1857",
		",2019,2020\nSnow,3,4\nRain,5,6\n":                     "2019 | 2020\nSnow; 2019: 3; 2020: 4\nRain; 2019: 5; 2020: 6",
		"Hut;Price\nKonkordia;41,50\nHörnli;1.200,00\n":        "Hut | Price\nHut: Konkordia; Price: 41,50\nHut: Hörnli; Price: 1.200,00",
		"Peak,Height\nDom,4545\n\nLakes\nLake,Depth\nThun,217": "Peak | Height\nPeak: Dom; Height: 4545\nLakes\nLake | Depth\nLake: Thun; Depth: 217",
		"Peak,Height\n,m\nDom,4545\n":                          "Peak | Height\nm\nPeak: Dom; Height (m): 4545",
		"Hut,Beds,Beds\nname,summer,winter\nDom,75,9\n":        "Hut | Beds | Beds\nname | summer | winter\nHut (name): Dom; Beds (summer): 75; Beds (winter): 9",
		"Peak,Height\nEiger,unknown\nDom,4545\n":               "Peak | Height\nPeak: Eiger; Height: unknown\nPeak: Dom; Height: 4545",
		"Names\nDom\nEiger\n":                                  "Names\nDom\nEiger",
		"# of huts,Valley\n3,Saas\n":                           "\\# of huts | Valley\n\\# of huts: 3; Valley: Saas",
	} {
		if got := read(text); got != want {
			t.Errorf("%q:\n%s\nwant:\n%s", text, got, want)
		}
	}
}

func TestATablePastALimitIsRefused(t *testing.T) {
	for limit, text := range map[string]string{
		"16384 columns":  strings.Repeat("a,", mostColumns),
		"2000000 rows":   strings.Repeat("a\n", mostRows+1),
		"128 MB of text": strings.Repeat("a", 100_000) + ",b\n" + strings.Repeat("1,2\n", 200_000),
	} {
		if got := read(text); !strings.Contains(got, "over the limit of "+limit) {
			t.Errorf("past %s: %.80s", limit, got)
		}
	}
	rows := Rows{cells: mostCells}
	if rows.Add([]string{"a"}) == nil {
		t.Error("one cell too many was taken")
	}
}

func FuzzNoCellIsLost(f *testing.F) {
	f.Add(clean)
	f.Add("a;\"b\n\n1;2;3")
	f.Fuzz(func(t *testing.T, text string) {
		got := read(text)
		rows, err := split(text)
		if err != nil {
			t.Skip()
		}
		for _, row := range rows {
			for _, word := range strings.Fields(strings.Join(row, " ")) {
				if !strings.Contains(got, word) {
					t.Fatalf("%q is not in %q", word, got)
				}
			}
		}
	})
}
