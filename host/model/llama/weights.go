package llama

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/hybridgroup/yzma/pkg/llama"

	"github.com/fieldnote-go/fieldnote/host/model/gguf"
)

// CheckFile makes sure that path can be read and starts like a GGUF file.
func CheckFile(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	magic := make([]byte, len(gguf.Magic))
	if _, err := io.ReadFull(f, magic); err != nil || string(magic) != gguf.Magic {
		return fmt.Errorf("%s is not a GGUF file", path)
	}
	return nil
}

// load reads weights and builds a model on them: on the GPU if there is one and both fit, else on the CPU.
// The runtime that build is given has no GPUs in that case.
func load[T any](ctx context.Context, r *Runtime, path string, build func(*Runtime, llama.Model) (T, error)) (built T, err error) {
	if err := CheckFile(path); err != nil {
		return built, err
	}
	weights, err := r.loadWeights(ctx, path)
	if err == nil {
		if built, err = build(r, weights); err == nil {
			return built, nil
		}
		_ = llama.ModelFree(weights)
		err = fmt.Errorf("%s: %w", path, err)
	}
	if len(r.GPUs) > 0 && ctx.Err() == nil {
		cpu := *r
		cpu.GPUs = nil
		return load(ctx, &cpu, path, build)
	}
	return *new(T), err
}

// noDevices is an empty list. Given none at all, llama.cpp takes memory on every GPU even for weights on the CPU.
var noDevices = []llama.GGMLBackendDevice{0}

func (r *Runtime) loadWeights(ctx context.Context, path string) (llama.Model, error) {
	params := llama.ModelDefaultParams()
	params.SetProgressCallback(func(float32, uintptr) uint8 {
		if ctx.Err() != nil {
			return 0
		}
		return 1
	})
	defer params.SetProgressCallback(nil)
	if params.NGpuLayers = -1; len(r.GPUs) == 0 {
		// The CPU's kernels work on a repacked copy, so a mapping would hold the weights twice.
		params.NGpuLayers, params.LoadMode = 0, llama.LoadModeNone
		_ = params.SetDevices(noDevices) // it ends as it must
	}
	weights, err := llama.ModelLoadFromFile(path, params)
	if err == nil && weights != 0 {
		return weights, nil
	}
	if cause := complaint(); ctx.Err() == nil {
		return 0, fmt.Errorf("%s cannot be loaded (%s); if it is cut short or damaged, fetch it again", path, cause)
	}
	return 0, ctx.Err()
}

func (r *Runtime) contextParams() llama.ContextParams {
	params := llama.ContextDefaultParams()
	params.NThreads, params.NThreadsBatch = int32(r.Threads), int32(r.Threads)
	params.NBatch, params.NUbatch = batchSize, batchSize
	params.KVUnified = 1 // or a fork would copy its parent's cells
	params.NoPerf = 1
	return params
}

func metadata(weights llama.Model, key string) string {
	value, _ := llama.ModelMetaValStr(weights, key)
	return value
}
