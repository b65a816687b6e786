// Package cuda runs neural kernels on an NVIDIA GPU of compute capability 8.0 or more. It needs cgo and
// the build tag tandemcuda, and a program that imports it exits at its start if the driver finds no GPU.
//
// A back end does not launch a kernel when it is called, but notes it in a list. A flush sends the list's
// arguments to constant memory and launches it: one kernel at a time when the list is new, and as a CUDA
// graph when it has come before. Sizes and addresses are among the arguments, and cuBLAS multiplies whole
// buckets of rows, so a few graphs serve all the batches of a training or the steps of a search.
//
// Sums run in a fixed order, so the same calls give the same results on one model of GPU with one
// version of cuBLAS. cuBLAS picks its method by a product's shape, so a row's rounding depends on its batch.
package cuda

//go:generate go run -tags tandemcuda ./internal/ptx kernels/all.ptx
