package provision

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/provision/convert"
)

// A Role is the job that a weights file does. It is also that file's folder under a project's models/.
type Role string

// The roles.
const (
	LLM      Role = "llm"
	Vision   Role = "vision"
	Reranker Role = "reranker"
)

// Roles lists them all.
var Roles = []Role{LLM, Vision, Reranker}

// Weights are a published model, pinned to the byte.
type Weights struct {
	ID         string
	Repository string
	revision   string
	files      []file
	// recipes make the GGUF files from all of files. Without any, files are GGUF already.
	recipes map[Role]convert.Recipe
}

type file struct {
	name   string
	size   int64 // an estimate for the GGUF files
	sha256 string
	role   Role // of a GGUF file
}

// A Profile is a writer with the rerankers that suit it.
type Profile struct {
	Name   string
	Writer string
	Judge  string // the slower, multilingual reranker after MiniLM, if any
}

// The ids that the profiles share.
const (
	miniLM       = "ms-marco-minilm-l6-v2"
	qwenReranker = "qwen3-reranker-0.6b-q8"
)

// The profiles that auto fetches.
var (
	standard      = Profile{"standard", "qwen3.5-4b", qwenReranker}
	starter       = Profile{"starter", "smollm2-360m", ""}
	starterVision = Profile{"starter-vision", "smolvlm-256m", ""}
)

// Profiles lists the profiles, best first.
var Profiles = []Profile{{"large", "qwen3.8-27b", qwenReranker}, standard, starter, starterVision}

// IDs lists the weights that a profile uses.
func (p Profile) IDs() []string {
	return slices.DeleteFunc([]string{p.Writer, miniLM, p.Judge}, func(id string) bool { return id == "" })
}

var smolTokenizer = []file{
	{name: "tokenizer.json", size: 2104556, sha256: "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c"},
	{name: "tokenizer_config.json", size: 3764, sha256: "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df"},
}

var catalogue = []Weights{{
	ID: "qwen3.8-27b", Repository: "unsloth/Qwen3.8-27B-GGUF", revision: "main",
	files: []file{
		{"Qwen3.8-27B-UD-Q4_K_M.gguf", 17e9, "322e194ff79741c7baa497c240f677f54b201b0efab44ca8e50f122b39123482", LLM},
		{"mmproj-F16.gguf", 930e6, "cbb841a9ee0636b2ec172f5bb8df2ea8dfeb01e90fe7c6126581d662a0b4e43e", Vision},
	},
}, {
	ID: "qwen3.5-4b", Repository: "unsloth/Qwen3.5-4B-GGUF", revision: "main",
	files: []file{
		{"Qwen3.5-4B-Q4_K_M.gguf", 2740e6, "00fe7986ff5f6b463e62455821146049db6f9313603938a70800d1fb69ef11a4", LLM},
		{"mmproj-F16.gguf", 670e6, "cd88edcf8d031894960bb0c9c5b9b7e1fea6ebee02b9f7ce925a00d12891f864", Vision},
	},
}, {
	ID: "smollm2-360m", Repository: "HuggingFaceTB/SmolLM2-360M-Instruct", revision: "a10cc1512eabd3dde888204e902eca88bddb4951",
	files: append([]file{
		{name: "config.json", size: 846, sha256: "224f72354f10d617a359cc82ad15a3c96e866b9b2ffadb81997eeea9e88e22ee"},
		{name: "model.safetensors", size: 723674912, sha256: "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e"},
	}, smolTokenizer...),
	recipes: map[Role]convert.Recipe{LLM: convert.Writer},
}, {
	ID: "smollm2-135m", Repository: "HuggingFaceTB/SmolLM2-135M-Instruct", revision: "12fd25f77366fa6b3b4b768ec3050bf629380bac",
	files: append([]file{
		{name: "config.json", size: 861, sha256: "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a"},
		{name: "model.safetensors", size: 269060552, sha256: "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c"},
	}, smolTokenizer...),
	recipes: map[Role]convert.Recipe{LLM: convert.Writer},
}, {
	ID: "smolvlm-256m", Repository: "HuggingFaceTB/SmolVLM-256M-Instruct", revision: "d039ab0d4b9311b617e8ffec1d06c8464364aeb3",
	files: []file{
		{name: "config.json", size: 7353, sha256: "b70fb4bfde88df9eeebc9d8ff523733b8bf70d6c9b06c610325960e06ae9db52"},
		{name: "model.safetensors", size: 513028808, sha256: "74dea5904032e5ae99a2e0eef5179e6ac0f1dedc3ab0c7c2a5d4d387c843203e"},
		{name: "tokenizer.json", size: 3548256, sha256: "5ece781dc8d2b2f3e2f289ca0ae50b17cfc27dd27bfe7971bb8241e0b964331a"},
		{name: "tokenizer_config.json", size: 28336, sha256: "8a68fb58021bc3df79d70f3d5fa79d2e709083872be1f6965cc9bcd12f3ba66a"},
		{name: "preprocessor_config.json", size: 486, sha256: "6cb6e36d6fcb88ca1502c4a26750715dc3e7dedddc9a8f17b27d8d167d1457e7"},
	},
	recipes: map[Role]convert.Recipe{LLM: convert.Writer, Vision: convert.Projector},
}, {
	ID: miniLM, Repository: "cross-encoder/ms-marco-MiniLM-L6-v2", revision: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
	files: []file{
		{name: "config.json", size: 794, sha256: "380e02c93f431831be65d99a4e7e5f67c133985bf2e77d9d4eba46847190bacc"},
		{name: "model.safetensors", size: 90870598, sha256: "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae"},
		{name: "tokenizer.json", size: 711396, sha256: "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66"},
	},
	recipes: map[Role]convert.Recipe{Reranker: convert.CrossEncoder},
}, {
	ID: qwenReranker, Repository: "ggml-org/Qwen3-Reranker-0.6B-Q8_0-GGUF", revision: "main",
	files: []file{
		{"qwen3-reranker-0.6b-q8_0.gguf", 640e6, "22c9979ce4fbcdc5acdc310c6641c32797eff1aa980b8f7a2db8a8ea23429a48", Reranker},
	},
}}

// Roles lists the files that the weights come to.
func (w Weights) Roles() []Role {
	return slices.DeleteFunc(slices.Clone(Roles), func(role Role) bool { return !w.has(role) })
}

func (w Weights) has(role Role) bool { return w.recipes[role] != nil || w.pin(role) != "" }

// pin is the digest of a file that is used as it was published.
func (w Weights) pin(role Role) string {
	for _, f := range w.files {
		if f.role == role {
			return f.sha256
		}
	}
	return ""
}

// Download is about how many bytes there are to fetch.
func (w Weights) Download() (size int64) {
	for _, f := range w.files {
		size += f.size
	}
	return size
}

// Size puts a number of bytes in words.
func Size(bytes int64) string {
	if bytes >= 1e9 {
		return fmt.Sprintf("%.1f GB", float64(bytes)/1e9)
	}
	return fmt.Sprintf("%.0f MB", float64(bytes)/1e6)
}

func profileNamed(name string) (Profile, error) {
	names := []string{"auto"}
	for _, p := range Profiles {
		if p.Name == name {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return Profile{}, fmt.Errorf("%w: there is no profile %q; choose one of %s", ErrUnknown, name, strings.Join(names, ", "))
}
