#include <cub/device/device_for.cuh>
#include <cub/device/device_transform.cuh>
#include <cuda/iterator>

#include "harness.cuh"

template <class T, class Map> static void pairwise(Bench& bench, Map map) {
  int n = bench.items();
  auto a = bench.input<T>(n), b = bench.input<T>(n), out = bench.output_for(b, n);
  bench.time("cub", n, [&] {
    check(cub::DeviceTransform::Transform(cuda::std::tuple{a.next(), b.next()}, out.target(), n, map, bench.stream));
  });
}

template <class T> static void add(Bench& bench) { pairwise<T>(bench, cuda::std::plus<T>{}); }
template <class T> static void divide(Bench& bench) { pairwise<T>(bench, cuda::std::divides<T>{}); }

struct ScaleAdd {
  f32 factor;
  __host__ __device__ f32 operator()(f32 a, f32 b) const { return fmaf(factor, a, b); }
};

template <class T> struct Cast {
  __host__ __device__ T operator()(auto item) const { return T(item); }
};

template <class T> static void fill(Bench& bench) {
  int n = bench.items();
  T* out = bench.output<T>(n);
  bench.time("cub", n, [&] { check(cub::DeviceTransform::Fill(out, n, T(3), bench.stream)); });
  if (sizeof(T) == 1) bench.time("cuda", n, [&] { check(cudaMemsetAsync(out, 3, n, bench.stream)); });
}

static void sequence(Bench& bench) {
  int n = bench.items();
  f32* out = bench.output<f32>(n);
  bench.time("cub", n, [&] {
    check(cub::DeviceTransform::Transform(cuda::counting_iterator(0), out, n, Cast<f32>{}, bench.stream));
  });
}

template <class From, class To> static void cast(Bench& bench) {
  int n = bench.items();
  auto in = bench.input<From>(n);
  To* out = bench.output<To>(n);
  bench.time("cub", n, [&] { check(cub::DeviceTransform::Transform(in.next(), out, n, Cast<To>{}, bench.stream)); });
  if constexpr (std::is_same_v<From, To>) {
    bench.time("cuda", n, [&] { check(cudaMemcpyAsync(out, in.next(), n * sizeof(To), cudaMemcpyDeviceToDevice, bench.stream)); });
  }
}

template <class T> static void copy(Bench& bench) { cast<T, T>(bench); }

struct Gather {
  const f32* in;
  __host__ __device__ f32 operator()(u32 place) const { return in[place]; }
};

struct Scatter {
  const f32* in;
  const u32* places;
  f32* out;
  __host__ __device__ void operator()(int i) const { out[places[i]] = in[i]; }
};

__global__ void spread(u32* places, size_t n) {
  size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
  if (i < n) places[i] = i * 2654435761 % n;
}

static void indexed(Bench& bench) {
  int n = bench.items();
  auto in = bench.input<f32>(n);
  f32* out = bench.output<f32>(n);
  u32* places = bench.output<u32>(n) - 3 * bench.unaligned;
  spread<<<(n + 255) / 256, 256, 0, bench.stream>>>(places, n);
  bool gathers = bench.operation == "gather";
  bench.time("cub", n, [&] {
    check(gathers ? cub::DeviceTransform::Transform(places, out, n, Gather{in.next()}, bench.stream)
                  : cub::DeviceFor::Bulk(n, Scatter{in.next(), places, out}, bench.stream));
  });
}

// The kernel of every first CUDA lesson.
__global__ void vector_add(const float* a, const float* b, float* sum, size_t n) {
  size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
  if (i < n) sum[i] = a[i] + b[i];
}

static void lesson_add(Bench& bench) {
  size_t n = bench.items();
  auto a = bench.input<f32>(n), b = bench.input<f32>(n);
  f32* sum = bench.output<f32>(n);
  bench.time("cuda", n, [&] { vector_add<<<(n + 255) / 256, 256, 0, bench.stream>>>(a.next(), b.next(), sum, n); });
}

void elementwise(Bench& bench) {
  auto& operation = bench.operation;
  if (operation == "add") {
    FOR_TYPE(f32, add) FOR_TYPE(f64, add) FOR_TYPE(u32, add) FOR_TYPE(i32, add) FOR_TYPE(u64, add)
  }
  if (operation == "div") {
    FOR_TYPE(f32, divide) FOR_TYPE(f64, divide) FOR_TYPE(i32, divide) FOR_TYPE(i64, divide)
  }
  if (operation == "fill") {
    FOR_TYPE(u8, fill) FOR_TYPE(f16, fill) FOR_TYPE(f32, fill) FOR_TYPE(f64, fill)
  }
  if (operation == "copy") {
    FOR_TYPE(u8, copy) FOR_TYPE(f32, copy)
  }
  if (bench.type != "f32") return;
  if (operation == "sub") pairwise<f32>(bench, cuda::std::minus<f32>{});
  if (operation == "mul") pairwise<f32>(bench, cuda::std::multiplies<f32>{});
  if (operation == "minimum") pairwise<f32>(bench, cuda::minimum<f32>{});
  if (operation == "maximum") pairwise<f32>(bench, cuda::maximum<f32>{});
  if (operation == "scale_add") pairwise<f32>(bench, ScaleAdd{3});
  if (operation == "sequence") sequence(bench);
  if (operation == "cast") cast<f32, f64>(bench);
  if (operation == "gather" || operation == "scatter") indexed(bench);
  if (operation == "lesson_add") lesson_add(bench);
}
