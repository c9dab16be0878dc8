#include <cub/device/device_scan.cuh>

#include "harness.cuh"

template <class T, class Scan> static void time_scan(Bench& bench, Scan scan) {
  int n = bench.items();
  auto in = bench.input<T>(n), out = bench.output_for(in, n);
  bench.time_cub(n, [&](void* scratch, size_t& bytes) { return scan(scratch, bytes, in.next(), out.target(), n); });
}

template <class T> static void inclusive(Bench& bench) {
  time_scan<T>(bench, [&](auto&&... arguments) { return cub::DeviceScan::InclusiveSum(arguments..., bench.stream); });
}

template <class T> static void exclusive(Bench& bench) {
  time_scan<T>(bench, [&](auto&&... arguments) { return cub::DeviceScan::ExclusiveSum(arguments..., bench.stream); });
}

template <class T> static void running_max(Bench& bench) {
  time_scan<T>(bench, [&](void* scratch, size_t& bytes, const T* in, T* out, int n) {
    return cub::DeviceScan::InclusiveScan(scratch, bytes, in, out, cuda::maximum<>{}, n, bench.stream);
  });
}

void scans(Bench& bench) {
  if (bench.operation == "scan") {
    FOR_TYPE(u32, inclusive) FOR_TYPE(f32, inclusive) FOR_TYPE(u64, inclusive) FOR_TYPE(f64, inclusive)
  }
  if (bench.operation == "exclusive_scan") {
    FOR_TYPE(u32, exclusive) FOR_TYPE(f32, exclusive)
  }
  if (bench.operation == "scan_max") {
    FOR_TYPE(i32, running_max) FOR_TYPE(f32, running_max) FOR_TYPE(i64, running_max) FOR_TYPE(f64, running_max)
  }
}
