#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include "harness.cuh"

constexpr int n = segmented_items;

struct Segments {
  int count;
  const int *begins, *ends;

  explicit Segments(Bench& bench) {
    auto offsets = segment_offsets(bench.shape);
    count = offsets.size() - 1;
    begins = bench.upload(offsets);
    ends = begins + 1;
  }
};

// `reduce` takes the arguments of CUB's segmented reductions, by offsets or by a row's length.
template <class T> static void by_segment(Bench& bench, auto reduce) {
  Segments segments(bench);
  auto in = bench.input<T>(n);
  T* totals = bench.output<T>(segments.count);
  bench.time_cub(n, [&](void* scratch, size_t& bytes) {
    return reduce(scratch, bytes, in.next(), totals, segments.count, segments.begins, segments.ends, bench.stream);
  });
}

template <class T> static void by_row(Bench& bench, auto reduce) {
  int items = bench.items(), rows = bench.dimensions().at(0), columns = bench.dimensions().at(1);
  auto in = bench.input<T>(items);
  T* totals = bench.output<T>(rows);
  bench.time_cub(items, [&](void* scratch, size_t& bytes) {
    return reduce(scratch, bytes, in.next(), totals, rows, columns, bench.stream);
  });
}

static constexpr auto sums = [](auto&&... all) { return cub::DeviceSegmentedReduce::Sum(all...); };
static constexpr auto minima = [](auto&&... all) { return cub::DeviceSegmentedReduce::Min(all...); };

template <class T> static void sum(Bench& bench) { by_segment<T>(bench, sums); }
template <class T> static void row_sum(Bench& bench) { by_row<T>(bench, sums); }
template <class T> static void minimum(Bench& bench) { by_segment<T>(bench, minima); }
template <class T> static void row_minimum(Bench& bench) { by_row<T>(bench, minima); }

// In place, CUB may overwrite the input, and leaves the result in whichever buffer suits it.
template <class Key> static void sort(Bench& bench) {
  Segments segments(bench);
  auto keys = bench.input<Key>(n), sorted = bench.output_for(keys, n);
  Key* spare = bench.output<Key>(bench.in_place ? n : 0);
  bench.time_cub(n, [&](void* scratch, size_t& bytes) {
    auto call = [&](auto&&... arrays) {
      return cub::DeviceSegmentedSort::SortKeys(scratch, bytes, arrays..., n, segments.count, segments.begins, segments.ends, bench.stream);
    };
    return bench.in_place ? call(cub::DoubleBuffer(sorted.target(), spare)) : call(keys.next(), sorted.target());
  });
}

template <class Key> static void sort_pairs(Bench& bench) {
  Segments segments(bench);
  auto keys = bench.input<Key>(n), sorted = bench.output_for(keys, n);
  auto values = bench.input<u32>(n, Distribution::Uniform), moved = bench.output_for(values, n);
  Key* spare_keys = bench.output<Key>(bench.in_place ? n : 0);
  u32* spare_values = bench.output<u32>(bench.in_place ? n : 0);
  bench.time_cub(n, [&](void* scratch, size_t& bytes) {
    auto call = [&](auto&&... arrays) {
      return cub::DeviceSegmentedSort::StableSortPairs(scratch, bytes, arrays..., n, segments.count, segments.begins, segments.ends, bench.stream);
    };
    if (!bench.in_place) return call(keys.next(), sorted.target(), values.next(), moved.target());
    return call(cub::DoubleBuffer(sorted.target(), spare_keys), cub::DoubleBuffer(moved.target(), spare_values));
  });
}

void segmented(Bench& bench) {
  auto& operation = bench.operation;
  if (operation == "segmented_sum") {
    FOR_TYPE(f32, sum) FOR_TYPE(f64, sum)
  }
  if (operation == "row_sum") {
    FOR_TYPE(f32, row_sum) FOR_TYPE(f64, row_sum)
  }
  // Mirror images cost the same, and each instance costs compile time.
  if (operation == "segmented_min" || operation == "segmented_max") {
    FOR_TYPE(f32, minimum) FOR_TYPE(f64, minimum) FOR_TYPE(i32, minimum)
  }
  if (operation == "row_min" || operation == "row_max") {
    FOR_TYPE(f32, row_minimum) FOR_TYPE(f16, row_minimum) FOR_TYPE(u8, row_minimum)
  }
  if (operation == "segmented_sort") {
    FOR_TYPE(u32, sort) FOR_TYPE(u64, sort)
  }
  if (operation == "segmented_sort_pairs") FOR_TYPE(u32, sort_pairs)
}
