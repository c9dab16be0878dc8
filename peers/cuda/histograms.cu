#include <cub/device/device_histogram.cuh>

#include "harness.cuh"

// Even bins on [0, 1) for floats, on [0, 1024) for u64, and on the whole range of other integers.
template <class T> static void even(Bench& bench) {
  using Level = std::conditional_t<sizeof(T) == 1, int, std::conditional_t<std::is_integral_v<T>, u64, T>>;
  int n = bench.items(), bins = bench.parameter ? bench.parameter : 256;
  auto in = bench.input<T>(n);
  u32* counts = bench.output<u32>(bins);
  Level end(!std::is_integral_v<T> ? 1 : sizeof(T) == 8 ? 1024 : sizeof(T) == 4 ? 1ull << 32 : 256);
  bench.time_cub(n, [&](void* scratch, size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, in.next(), counts, bins + 1, Level(0), end, n, bench.stream);
  });
}

// Edge i is (i / bins)^2.
static void by_edges(Bench& bench) {
  int n = bench.items(), bins = bench.parameter;
  std::vector<f32> squares;
  for (double i = 0; i <= bins; i++) squares.push_back(f32(i / bins * (i / bins)));
  const f32* edges = bench.upload(squares);
  auto in = bench.input<f32>(n);
  u32* counts = bench.output<u32>(bins);
  bench.time_cub(n, [&](void* scratch, size_t& bytes) {
    return cub::DeviceHistogram::HistogramRange(scratch, bytes, in.next(), counts, bins + 1, edges, n, bench.stream);
  });
}

void histograms(Bench& bench) {
  // CUB gives each block its own copy of the bins, which takes gigabytes past a million.
  if (bench.parameter > 1 << 20) return;
  if (bench.operation == "histogram") {
    FOR_TYPE(u8, even) FOR_TYPE(f16, even) FOR_TYPE(f32, even) FOR_TYPE(f64, even) FOR_TYPE(u32, even) FOR_TYPE(u64, even)
  }
  if (bench.operation == "histogram_edges" && bench.type == "f32") by_edges(bench);
}
