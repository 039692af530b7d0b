package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
)

// A deviceKind is the value of --device.
type deviceKind string

const (
	cpuDevice  deviceKind = "cpu"
	cudaDevice deviceKind = "cuda"
)

func (d *deviceKind) Type() string   { return "cpu|cuda" }
func (d *deviceKind) String() string { return string(*d) }

func (d *deviceKind) Set(text string) error {
	if *d = deviceKind(strings.ToLower(text)); *d != cpuDevice && *d != cudaDevice {
		return errors.New("expected cpu or cuda")
	}
	return nil
}

func (a *app) onGPU() bool { return a.device == cudaDevice }

// addDevice gives --device to the commands that have a back end for it.
func (a *app) addDevice(root *cobra.Command) {
	a.device = cpuDevice
	for _, name := range []string{"chol", "gemm", "trsm", "perf"} {
		command, _, _ := root.Find([]string{name})
		command.PersistentFlags().Var(&a.device, "device", "compute on the CPU or on an NVIDIA GPU")
	}
	chol, _, _ := root.Find([]string{"chol"})
	body := chol.RunE
	chol.RunE = func(command *cobra.Command, args []string) error {
		if !a.onGPU() {
			return body(command, args)
		}
		for _, name := range []string{"compare-serial", "save-factor"} {
			if command.Flags().Changed(name) {
				return usageErrorf("--%s does not work with --device cuda: the factor stays on the GPU", name)
			}
		}
		return a.withOpenGPU(func() error { return body(command, args) })
	}
}

// cudaBackend runs the kernels of tacho perf under --device cuda.
func (a *app) cudaBackend() perfBackend {
	kernels := map[string]perfKernel{}
	for _, name := range []string{"", "stream", "latency", "gather", "fill", "hexgrad", "gramschmidt", "histogram", "atomic", "spmv"} {
		kernels[name] = perfOnGPU(name)
	}
	return perfBackend{flag: "--device cuda", addFlags: func(*cobra.Command) {}, selected: a.onGPU, kernels: kernels}
}
