//go:build tandemcuda

// Command ptx compiles the kernels with NVRTC, which needs no GPU. It runs in nmt/cuda, and writes the file that its argument names.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"

	"gorgonia.org/cu/nvrtc"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: ptx OUTPUT")
	}
	ptx, err := compile()
	if err == nil {
		err = os.WriteFile(os.Args[1], []byte(ptx), 0o666)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func compile() (string, error) {
	program, err := nvrtc.CreateProgram(`#include "all.cu"`, "kernels")
	if err != nil {
		return "", err
	}
	err = program.Compile("--gpu-architecture=compute_80", "--std=c++17", "--device-as-default-execution-space", "--ftz=true", "-I.", "-Ikernels")
	if messages, _ := program.GetLog(); err != nil || len(messages) > 1 {
		return "", fmt.Errorf("the kernels have errors or warnings:\n%s", strings.TrimRight(messages, "\x00"))
	}
	ptx, err := program.GetPTX()
	return strings.TrimRight(ptx, "\x00"), err
}
