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

// loadWeights puts every layer on the GPU if there is one and they fit, else on the CPU.
func (r *Runtime) loadWeights(ctx context.Context, path string) (llama.Model, error) {
	if err := CheckFile(path); err != nil {
		return 0, err
	}
	params := llama.ModelDefaultParams()
	params.SetProgressCallback(func(float32, uintptr) uint8 {
		if ctx.Err() != nil {
			return 0
		}
		return 1
	})
	defer params.SetProgressCallback(nil)
	if len(r.GPUs) > 0 {
		params.NGpuLayers = -1
		if weights, err := llama.ModelLoadFromFile(path, params); err == nil && weights != 0 {
			return weights, nil
		}
		complaint()
		params.SetCPUOnly()
	}
	// The CPU's kernels work on a repacked copy, so a mapping would hold the weights twice.
	params.LoadMode = llama.LoadModeNone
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
