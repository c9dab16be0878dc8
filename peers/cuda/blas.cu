#include <cublas_v2.h>

#include "harness.cuh"

static void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

// The default math mode multiplies in true f32.
static cublasHandle_t handle(const Bench& bench, cublasPointerMode_t scalars) {
  static cublasHandle_t shared = nullptr;
  if (!shared) {
    check(cublasCreate(&shared));
    check(cublasSetStream(shared, bench.stream));
  }
  check(cublasSetPointerMode(shared, scalars));
  return shared;
}

template <class T, class Dot> static void dot(Bench& bench, Dot call) {
  int n = bench.items();
  auto a = bench.input<T>(n), b = bench.input<T>(n);
  T* total = bench.output<T>(1);
  auto blas = handle(bench, CUBLAS_POINTER_MODE_DEVICE);
  bench.time("cublas", n, [&] { check(call(blas, n, a.next(), 1, b.next(), 1, total)); });
}

// cuBLAS is column-major, so it sees the input as `columns` by `rows`.
template <class T, class Geam> static void transpose(Bench& bench, Geam call) {
  int n = bench.items(), rows = bench.dimensions().at(0), columns = bench.dimensions().at(1);
  auto in = bench.input<T>(n);
  T *out = bench.output<T>(n), one = 1, zero = 0;
  auto blas = handle(bench, CUBLAS_POINTER_MODE_HOST);
  bench.time("cublas", n, [&] {
    check(call(blas, CUBLAS_OP_T, CUBLAS_OP_N, rows, columns, &one, in.next(), columns, &zero, out, rows, out, rows));
  });
}

// Row-major C = A B is column-major C' = B' A'.
static void sgemm(Bench& bench) {
  auto sizes = bench.dimensions();
  sizes.resize(3, sizes.at(0));
  size_t m = sizes[0], n = sizes[1], k = sizes[2];
  auto a = bench.input<f32>(m * k), b = bench.input<f32>(k * n);
  f32 *c = bench.output<f32>(m * n), one = 1, beta = bench.operation == "sgemm_add" ? 0.5 : 0;
  check(cudaMemsetAsync(c, 0xcd, m * n * sizeof(f32), bench.stream));
  auto blas = handle(bench, CUBLAS_POINTER_MODE_HOST);
  bench.time("cublas", m * n, [&] {
    check(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b.next(), n, a.next(), k, &beta, c, n));
  });
}

void blas(Bench& bench) {
  bool single = bench.type == "f32", twice = bench.type == "f64";
  if (bench.operation == "dot" && single) dot<f32>(bench, cublasSdot);
  if (bench.operation == "dot" && twice) dot<f64>(bench, cublasDdot);
  if (bench.operation == "transpose" && single) transpose<f32>(bench, cublasSgeam);
  if (bench.operation == "transpose" && twice) transpose<f64>(bench, cublasDgeam);
  if (bench.operation == "sgemm" || bench.operation == "sgemm_add") sgemm(bench);
}
