package provision

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// A platform is what decides which build of llama.cpp to fetch.
type platform struct {
	os, arch             string
	nvidia, rocm, vulkan bool
}

func thisPlatform() platform {
	p := platform{os: runtime.GOOS, arch: runtime.GOARCH, nvidia: onPath("nvidia-smi"), rocm: onPath("rocminfo") || onPath("hipInfo")}
	if p.os == "windows" {
		p.vulkan = onPath("vulkaninfo")
	} else {
		root := os.DirFS("/")
		p.vulkan = glob(root, "dev/dri/renderD*") != nil && glob(root, "usr/lib*/libvulkan.so.1", "usr/lib*/*/libvulkan.so.1") != nil
	}
	return p
}

func (p platform) hasGPU() bool { return p.nvidia || p.rocm || p.vulkan }

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// A build is one or more of a release's archives, each named by a pattern.
type build struct {
	gpu      bool
	archives []string
}

// builds lists what may run on a platform, best first.
func (p platform) builds() (all []build) {
	arch := map[string]string{"amd64": "x64", "arm64": "arm64"}[p.arch]
	add := func(suits, gpu bool, kind string) {
		if !suits {
			return
		}
		name := `bin-` + kind + arch + `\.(tar\.gz|zip)`
		b := build{gpu, []string{`llama-[^-]+-` + name}}
		if strings.Contains(kind, "cuda") { // NVIDIA's driver comes without the libraries that this needs
			b.archives = append(b.archives, `cudart-llama-([^-]+-)?`+name)
		}
		all = append(all, b)
	}
	// CUDA 12 runs on older cards and drivers than 13, but is not built for ARM.
	cuda := map[string]string{"amd64": `cuda-12\.\d+-`, "arm64": `cuda-13\.\d+-`}[p.arch]
	linux, windows := p.os == "linux", p.os == "windows"
	add(linux && p.nvidia, true, `ubuntu-`+cuda)
	add(linux && p.rocm, true, `ubuntu-rocm-[\d.]+-`)
	add(linux && p.vulkan, true, `ubuntu-vulkan-`)
	add(linux, false, `ubuntu-`)
	add(windows && p.nvidia, true, `win-`+cuda)
	add(windows && p.rocm, true, `win-rocm-[\d.]+-`)
	add(windows && p.vulkan, true, `win-vulkan-`)
	add(windows, false, `win-cpu-`)
	add(p.os == "darwin", p.arch == "arm64", `macos-`) // with Metal
	return all
}
