// Pools, windows and timing, by the method in peers/README.md.
#pragma once
#include <cstdio>
#include <functional>
#include <memory>

#include "data.cuh"

using u8 = uint8_t;
using u32 = uint32_t;
using i32 = int32_t;
using u64 = uint64_t;
using i64 = int64_t;
using f16 = __half;
using bf16 = __nv_bfloat16;
using f32 = float;
using f64 = double;

// Runs `call`, a function template, with the case's type if that is `T`.
#define FOR_TYPE(T, call) \
  if (bench.type == #T) call<T>(bench);

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

inline std::shared_ptr<void> allocate(size_t bytes) {
  void* pointer;
  check(cudaMalloc(&pointer, std::max<size_t>(bytes, 1)));
  return {pointer, cudaFree};
}

// Numbers every call of the process, so that a case does not start on the windows of the last.
inline size_t call_number = 0;

template <class T> struct Windows {
  T* first;
  size_t stride, count;
  const T* next() const { return target(); }
  T* target() const { return first + call_number % count * stride; }
};

struct Bench : Case {
  cudaStream_t stream;
  Bench(const std::string& name, cudaStream_t stream) : Case(name), stream(stream) {}

  template <class T> Windows<T> input(size_t items) { return input<T>(items, distribution_named(distribution)); }

  template <class T> Windows<T> input(size_t items, Distribution kind, size_t run_length = 0) {
    size_t stride = (items + unaligned + 255) / 256 * 256;
    size_t count = std::max((size_t(1) << 30) / sizeof(T), stride);
    bool ordered = kind == Distribution::Sorted || kind == Distribution::Reversed;
    Recipe recipe{kind, inputs++, ordered ? stride : run_length};
    T* pool = own<T>(count);
    generate<<<(count + 255) / 256, 256, 0, stream>>>(pool, count, recipe);
    check(cudaGetLastError());
    return {pool + unaligned, stride, count / stride};
  }

  template <class T> T* output(size_t items) { return own<T>(items + 3) + 3 * unaligned; }

  // An output, or in an in-place case the input itself, which is then restored before each batch.
  template <class T> Windows<T> output_for(Windows<T> input, size_t items) {
    if (!in_place) return {output<T>(items), 0, 1};
    size_t bytes = input.count * input.stride * sizeof(T);
    T *pool = input.first - unaligned, *original = own<T>(bytes / sizeof(T));
    check(cudaMemcpyAsync(original, pool, bytes, cudaMemcpyDeviceToDevice, stream));
    restorers.push_back([=, this] {
      check(cudaMemcpyAsync(pool, original, bytes, cudaMemcpyDeviceToDevice, stream));
      check(cudaStreamSynchronize(stream));
    });
    most_calls = std::min(most_calls, input.count);
    return input;
  }

  template <class T> T* upload(const std::vector<T>& values) {
    T* copy = own<T>(values.size());
    check(cudaMemcpyAsync(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice, stream));
    check(cudaStreamSynchronize(stream));
    return copy;
  }

  template <class Call> void time(const char* peer, size_t items, Call call) {
    int calls = std::min<size_t>(items > 1 << 24 ? 3 : 48, most_calls);
    cudaEvent_t start, end;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    std::vector<float> milliseconds(10);
    for (float& elapsed : milliseconds) {
      for (auto& restore : restorers) restore();
      check(cudaEventRecord(start, stream));
      for (int i = 0; i < calls; i++, call_number++) call();
      check(cudaEventRecord(end, stream));
      check(cudaEventSynchronize(end));
      check(cudaGetLastError());
      check(cudaEventElapsedTime(&elapsed, start, end));
    }
    // The first batch was the warm-up.
    std::sort(milliseconds.begin() + 1, milliseconds.end());
    std::printf("%s,%.3f,%s\n", name.c_str(), milliseconds[5] * 1000 / calls, peer);
    std::fflush(stdout);
    cudaEventDestroy(start);
    cudaEventDestroy(end);
  }

  // Times `call(scratch, bytes)`, having asked it for the size of its scratch beforehand.
  template <class Call> void time_cub(size_t items, Call call) {
    size_t bytes = 0;
    check(call(nullptr, bytes));
    void* scratch = own<char>(bytes);
    time("cub", items, [&] { check(call(scratch, bytes)); });
  }

 private:
  size_t inputs = 0, most_calls = SIZE_MAX;
  std::vector<std::function<void()>> restorers;
  std::vector<std::shared_ptr<void>> owned;

  template <class T> T* own(size_t items) {
    return static_cast<T*>(owned.emplace_back(allocate(items * sizeof(T))).get());
  }
};

// Each times the case if it is one of its own, and does nothing otherwise.
void reductions(Bench&), scans(Bench&), selections(Bench&), histograms(Bench&);
void sorts(Bench&), segmented(Bench&), elementwise(Bench&), blas(Bench&), user(Bench&);
