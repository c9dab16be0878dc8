// The structs and operators of host/bench-kernels.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <cub/device/device_transform.cuh>
#include <cuda/iterator>

#include "harness.cuh"

struct Affine { u32 scale, shift; };
struct Point { u32 x, y, z; };
struct Bounds { Point low, high; };

struct Merge {
  __host__ __device__ Affine operator()(Affine first, Affine then) const {
    return {(then.scale | 1) * (first.scale | 1), (then.scale | 1) * first.shift + then.shift};
  }
  __host__ __device__ Point operator()(Point a, Point b) const { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  __host__ __device__ Bounds operator()(Bounds a, Bounds b) const {
    return {{min(a.low.x, b.low.x), min(a.low.y, b.low.y), min(a.low.z, b.low.z)},
            {max(a.high.x, b.high.x), max(a.high.y, b.high.y), max(a.high.z, b.high.z)}};
  }
};

struct AboveDiagonal {
  __host__ __device__ bool operator()(Point point) const { return point.x < point.z; }
};

struct Turn {
  __host__ __device__ Point operator()(Point point) const { return {point.y, point.z, point.x}; }
};

struct Enclose {
  __host__ __device__ Bounds operator()(Point point) const { return {point, point}; }
};

struct Cross {
  __host__ __device__ Point operator()(Point a, Point b) const {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
  }
};

struct CrossAt {
  const Point *a, *b;
  __host__ __device__ Point operator()(int i) const { return Cross{}(a[i], b[i]); }
};

template <class T> struct Structs {
  Windows<u32> words;
  Structs(Bench& bench, size_t items) : words(bench.input<u32>(items * sizeof(T) / 4)) {}
  const T* next() const { return reinterpret_cast<const T*>(words.next()); }
};

// CUB reorders the items, so it does less than warpkit does for `Affine`.
template <class T> static void reduce(Bench& bench) {
  int n = bench.items();
  Structs<T> in(bench, n);
  T* total = bench.output<T>(1);
  bench.time_cub(n, [&](void* scratch, size_t& bytes) {
    return cub::DeviceReduce::Reduce(scratch, bytes, in.next(), total, n, Merge{}, T{}, bench.stream);
  });
}

template <class T> static void scan(Bench& bench) {
  int n = bench.items();
  Structs<T> in(bench, n);
  T* out = bench.output<T>(n);
  bench.time_cub(n, [&](void* scratch, size_t& bytes) {
    return cub::DeviceScan::InclusiveScan(scratch, bytes, in.next(), out, Merge{}, n, bench.stream);
  });
}

static void select_points(Bench& bench) {
  int n = bench.items(), *count = bench.output<int>(1);
  Structs<Point> in(bench, n);
  Point* out = bench.output<Point>(n);
  bench.time_cub(n, [&](void* scratch, size_t& bytes) {
    return cub::DeviceSelect::If(scratch, bytes, in.next(), out, count, n, AboveDiagonal{}, bench.stream);
  });
}

static void map_reduce(Bench& bench) {
  int n = bench.items();
  Structs<Point> in(bench, n);
  Bounds* total = bench.output<Bounds>(1);
  bench.time_cub(n, [&](void* scratch, size_t& bytes) {
    return cub::DeviceReduce::TransformReduce(scratch, bytes, in.next(), total, n, Merge{}, Enclose{}, Bounds{}, bench.stream);
  });
}

static void zip_map_reduce(Bench& bench) {
  int n = bench.items();
  Structs<Point> a(bench, n), b(bench, n);
  Point* total = bench.output<Point>(1);
  bench.time_cub(n, [&](void* scratch, size_t& bytes) {
    return cub::DeviceReduce::TransformReduce(scratch, bytes, cuda::counting_iterator(0), total, n, Merge{},
                                              CrossAt{a.next(), b.next()}, Point{}, bench.stream);
  });
}

static void map(Bench& bench) {
  int n = bench.items();
  Structs<Point> in(bench, n);
  auto out = bench.output_for(in.words, 3 * size_t(n));
  bench.time("cub", n, [&] {
    check(cub::DeviceTransform::Transform(in.next(), reinterpret_cast<Point*>(out.target()), n, Turn{}, bench.stream));
  });
}

static void zip_map(Bench& bench) {
  int n = bench.items();
  Structs<Point> a(bench, n), b(bench, n);
  auto out = bench.output_for(b.words, 3 * size_t(n));
  bench.time("cub", n, [&] {
    auto crossed = reinterpret_cast<Point*>(out.target());
    check(cub::DeviceTransform::Transform(cuda::std::tuple{a.next(), b.next()}, crossed, n, Cross{}, bench.stream));
  });
}

template <class T> static void fill(Bench& bench, T value) {
  int n = bench.items();
  T* out = bench.output<T>(n);
  bench.time("cub", n, [&] { check(cub::DeviceTransform::Fill(out, n, value, bench.stream)); });
}

static void by_key(Bench& bench) {
  int n = bench.items(), *count = bench.output<int>(1);
  auto keys = bench.input<u32>(n, Distribution::Runs, 37);
  Structs<Point> values(bench, n);
  u32* unique = bench.output<u32>(n);
  Point* sums = bench.output<Point>(n);
  bench.time_cub(n, [&](void* scratch, size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(scratch, bytes, keys.next(), unique, values.next(), sums, count, Merge{}, n, bench.stream);
  });
}

// `mapped` makes the iterator of `Total`s from a pointer to points.
template <class Total> static void by_segment(Bench& bench, auto mapped) {
  auto bounds = segment_offsets(bench.shape);
  int count = bounds.size() - 1, *offsets = bench.upload(bounds);
  Structs<Point> in(bench, segmented_items);
  Total* totals = bench.output<Total>(count);
  bench.time_cub(segmented_items, [&](void* scratch, size_t& bytes) {
    return cub::DeviceSegmentedReduce::Reduce(scratch, bytes, mapped(in.next()), totals, count, offsets, offsets + 1, Merge{}, Total{}, bench.stream);
  });
}

template <class Total> static void by_row(Bench& bench, auto mapped) {
  int n = bench.items(), rows = bench.dimensions().at(0), columns = bench.dimensions().at(1);
  Structs<Point> in(bench, n);
  Total* totals = bench.output<Total>(rows);
  bench.time_cub(n, [&](void* scratch, size_t& bytes) {
    return cub::DeviceSegmentedReduce::Reduce(scratch, bytes, mapped(in.next()), totals, rows, columns, Merge{}, Total{}, bench.stream);
  });
}

static auto enclosed(const Point* points) { return cuda::transform_iterator(points, Enclose{}); }

void user(Bench& bench) {
  auto& operation = bench.operation;
  if (operation == "user_reduce_affine") reduce<Affine>(bench);
  if (operation == "user_reduce_point") reduce<Point>(bench);
  if (operation == "user_reduce_bounds") reduce<Bounds>(bench);
  if (operation == "user_scan_affine") scan<Affine>(bench);
  if (operation == "user_scan_point") scan<Point>(bench);
  if (operation == "user_scan_bounds") scan<Bounds>(bench);
  if (operation == "user_select_point") select_points(bench);
  if (operation == "user_map_point") map(bench);
  if (operation == "user_zip_map_point") zip_map(bench);
  if (operation == "user_map_reduce_point") map_reduce(bench);
  if (operation == "user_zip_map_reduce_point") zip_map_reduce(bench);
  if (operation == "user_fill_point") fill(bench, Point{1, 2, 3});
  if (operation == "user_fill_bounds") fill(bench, Bounds{{1, 2, 3}, {4, 5, 6}});
  if (operation == "user_by_key_point") by_key(bench);
  if (operation == "user_segmented_point") by_segment<Point>(bench, std::identity{});
  if (operation == "user_segmented_map_point") by_segment<Bounds>(bench, enclosed);
  if (operation == "user_row_point") by_row<Point>(bench, std::identity{});
  if (operation == "user_row_map_point") by_row<Bounds>(bench, enclosed);
}
