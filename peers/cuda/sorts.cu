#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_topk.cuh>
#include <cuda/iterator>

#include "harness.cuh"

// In place, CUB may overwrite the input, and leaves the result in whichever buffer suits it.
template <class Key> static void sort(Bench& bench) {
  int n = bench.items();
  auto keys = bench.input<Key>(n), sorted = bench.output_for(keys, n);
  Key* spare = bench.output<Key>(bench.in_place ? n : 0);
  bench.time_cub(n, [&](void* scratch, size_t& bytes) {
    auto call = [&](auto&&... arrays) {
      return cub::DeviceRadixSort::SortKeys(scratch, bytes, arrays..., n, 0, 8 * sizeof(Key), bench.stream);
    };
    return bench.in_place ? call(cub::DoubleBuffer(sorted.target(), spare)) : call(keys.next(), sorted.target());
  });
}

template <class Key, class Value> static void time_pairs(Bench& bench, Windows<Key> keys, Windows<Value> values) {
  int n = bench.items();
  auto sorted = bench.output_for(keys, n);
  auto moved = bench.output_for(values, n);
  Key* spare_keys = bench.output<Key>(bench.in_place ? n : 0);
  Value* spare_values = bench.output<Value>(bench.in_place ? n : 0);
  bench.time_cub(n, [&](void* scratch, size_t& bytes) {
    auto call = [&](auto&&... arrays) {
      return cub::DeviceRadixSort::SortPairs(scratch, bytes, arrays..., n, 0, 8 * sizeof(Key), bench.stream);
    };
    if (!bench.in_place) return call(keys.next(), sorted.target(), values.next(), moved.target());
    return call(cub::DoubleBuffer(sorted.target(), spare_keys), cub::DoubleBuffer(moved.target(), spare_values));
  });
}

// The parameter is the bytes of a value, 4 unless given.
template <class Key> static void sort_pairs(Bench& bench) {
  int n = bench.items();
  auto keys = bench.input<Key>(n);
  if (bench.parameter == 8) time_pairs(bench, keys, bench.input<u64>(n, Distribution::Uniform));
  else time_pairs(bench, keys, bench.input<u32>(n, Distribution::Uniform));
}

// CUB has no argsort: it sorts pairs, with the indices made beforehand.
template <class Key> static void argsort(Bench& bench) {
  auto keys = bench.input<Key>(bench.items());
  time_pairs(bench, keys, bench.input<u32>(bench.items(), Distribution::Runs, 1));
}

// CUB leaves the k results unsorted, which warpkit may not.
template <class Key, bool smallest = false> static void top(Bench& bench) {
  namespace execution = cuda::execution;
  int n = bench.items(), k = bench.parameter;
  auto keys = bench.input<Key>(n);
  Key* best = bench.output<Key>(k);
  u32* indices = bench.output<u32>(k);
  cuda::std::execution::env environment{
      cuda::stream_ref{bench.stream},
      execution::require(execution::determinism::not_guaranteed, execution::output_ordering::unsorted)};
  bench.time_cub(n, [&](void* scratch, size_t& bytes) {
    cuda::counting_iterator<u32> places(0);
    if constexpr (smallest) return cub::DeviceTopK::MinPairs(scratch, bytes, keys.next(), best, places, indices, n, k, environment);
    else return cub::DeviceTopK::MaxPairs(scratch, bytes, keys.next(), best, places, indices, n, k, environment);
  });
}

void sorts(Bench& bench) {
  if (bench.operation == "sort") {
    FOR_TYPE(u32, sort) FOR_TYPE(u64, sort) FOR_TYPE(f32, sort) FOR_TYPE(f64, sort)
  }
  if (bench.operation == "sort_pairs") {
    FOR_TYPE(u32, sort_pairs) FOR_TYPE(u64, sort_pairs)
  }
  if (bench.operation == "argsort") {
    FOR_TYPE(u32, argsort) FOR_TYPE(u64, argsort) FOR_TYPE(f32, argsort)
  }
  if (bench.operation == "top") {
    FOR_TYPE(f32, top) FOR_TYPE(u32, top) FOR_TYPE(f64, top)
  }
  if (bench.operation == "bottom" && bench.type == "f32") top<f32, true>(bench);
}
