#include <cub/device/device_partition.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_select.cuh>
#include <cuda/iterator>

#include "harness.cuh"

template <class T> struct Below {
  T limit;
  __host__ __device__ bool operator()(T item) const { return item < limit; }
};

// Keeps the case's parameter in percent of uniform data, or else half.
template <class T> static Below<T> predicate(const Bench& bench) {
  uint64_t percent = bench.parameter ? bench.parameter : 50;
  return {from_word<T>((percent << 56) / 100 << 8)};
}

template <class T> static void select_if(Bench& bench) {
  int n = bench.items(), *count = bench.output<int>(1);
  auto in = bench.input<T>(n);
  auto keep = predicate<T>(bench);
  T* out = bench.output<T>(n);
  bench.time_cub(n, [&](void* scratch, size_t& bytes) {
    return cub::DeviceSelect::If(scratch, bytes, in.next(), out, count, n, keep, bench.stream);
  });
}

template <class T> static void partition(Bench& bench) {
  int n = bench.items(), *count = bench.output<int>(1);
  auto in = bench.input<T>(n);
  auto keep = predicate<T>(bench);
  T* out = bench.output<T>(n);
  bench.time_cub(n, [&](void* scratch, size_t& bytes) {
    return cub::DevicePartition::If(scratch, bytes, in.next(), out, count, n, keep, bench.stream);
  });
}

template <class T> static void indices(Bench& bench) {
  int n = bench.items(), *count = bench.output<int>(1);
  auto in = bench.input<T>(n);
  auto keep = predicate<T>(bench);
  u64* out = bench.output<u64>(n);
  bench.time_cub(n, [&](void* scratch, size_t& bytes) {
    return cub::DeviceSelect::FlaggedIf(scratch, bytes, cuda::counting_iterator<u32>(0), in.next(), out, count, n, keep, bench.stream);
  });
}

template <class T> static void by_flags(Bench& bench, auto call) {
  int n = bench.items(), *count = bench.output<int>(1);
  auto in = bench.input<T>(n);
  auto flags = bench.input<u8>(n, Distribution::Coin);
  T* out = bench.output<T>(n);
  bench.time_cub(n, [&](void* scratch, size_t& bytes) {
    return call(scratch, bytes, in.next(), flags.next(), out, count, n, bench.stream);
  });
}

template <class T> static void flagged(Bench& bench) {
  by_flags<T>(bench, [](auto&&... all) { return cub::DeviceSelect::Flagged(all...); });
}

template <class T> static void partition_flagged(Bench& bench) {
  by_flags<T>(bench, [](auto&&... all) { return cub::DevicePartition::Flagged(all...); });
}

template <class T> static void unique(Bench& bench) {
  int n = bench.items(), *count = bench.output<int>(1);
  auto in = bench.input<T>(n, Distribution::Runs, bench.parameter);
  T* out = bench.output<T>(n);
  bench.time_cub(n, [&](void* scratch, size_t& bytes) {
    return cub::DeviceSelect::Unique(scratch, bytes, in.next(), out, count, n, bench.stream);
  });
}

template <class T> static void run_lengths(Bench& bench) {
  int n = bench.items(), *count = bench.output<int>(1), *lengths = bench.output<int>(n);
  auto in = bench.input<T>(n, Distribution::Runs, bench.parameter);
  T* out = bench.output<T>(n);
  bench.time_cub(n, [&](void* scratch, size_t& bytes) {
    return cub::DeviceRunLengthEncode::Encode(scratch, bytes, in.next(), out, lengths, count, n, bench.stream);
  });
}

void selections(Bench& bench) {
  auto& operation = bench.operation;
  if (operation == "select_half" || operation == "select") {
    FOR_TYPE(u32, select_if) FOR_TYPE(f32, select_if) FOR_TYPE(u64, select_if) FOR_TYPE(f64, select_if) FOR_TYPE(u8, select_if)
  }
  if (operation == "partition_half" || operation == "partition") {
    FOR_TYPE(u32, partition) FOR_TYPE(u64, partition)
  }
  if (operation == "indices_half" || operation == "indices") FOR_TYPE(u32, indices)
  if (operation == "select_flagged") {
    FOR_TYPE(u32, flagged) FOR_TYPE(u64, flagged) FOR_TYPE(u8, flagged)
  }
  if (operation == "partition_flagged") FOR_TYPE(u32, partition_flagged)
  if (operation == "unique_run") {
    FOR_TYPE(u32, unique) FOR_TYPE(u64, unique) FOR_TYPE(u8, unique)
  }
  if (operation == "encode_run") {
    FOR_TYPE(u32, run_lengths) FOR_TYPE(u64, run_lengths)
  }
}
