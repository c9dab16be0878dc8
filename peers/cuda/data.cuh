// The benchmark's data, bit for bit as host/src/cli/bench/data.rs makes it.
#pragma once
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "case.h"

enum class Distribution {
  Uniform, Equal, Skewed, Sorted, Reversed, FewValued, SmallRange, Normal, Categories, Zipf, Sparse, Clustered, Coin, Runs
};

inline Distribution distribution_named(const std::string& name) {
  using enum Distribution;
  static const std::map<std::string, Distribution> all{
      {"uniform", Uniform},   {"equal", Equal},          {"skewed", Skewed},          {"sorted", Sorted},
      {"reversed", Reversed}, {"few-valued", FewValued}, {"small-range", SmallRange}, {"normal", Normal},
      {"categories", Categories}, {"zipf", Zipf}, {"sparse", Sparse}, {"clustered", Clustered}};
  return all.at(name);
}

// SplitMix64 (Steele, Lea and Flood, 2014) as a function of its counter.
__host__ __device__ inline uint64_t mix(uint64_t counter) {
  uint64_t z = (counter + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

template <class T> constexpr int precision = std::is_integral_v<T> ? 8 * sizeof(T) : 0;
template <> constexpr int precision<double> = 53;
template <> constexpr int precision<float> = 24;
template <> constexpr int precision<__half> = 11;
template <> constexpr int precision<__nv_bfloat16> = 8;

// Maps 64-bit words, in order, onto an integer type's whole range or onto [0, 1).
template <class T> __host__ __device__ T from_word(uint64_t word, bool centred = false) {
  constexpr int dropped = 64 - precision<T>;
  if constexpr (std::is_integral_v<T>) return T((std::is_signed_v<T> ? word ^ 1ull << 63 : word) >> dropped);
  else return T(double(word >> dropped) / double(1ull << precision<T>) - (centred ? 0.5 : 0.0));
}

struct Recipe {
  Distribution distribution;
  uint64_t seed;
  // The run length, or for ordered data the distance between windows.
  uint64_t period;
};

template <class T> __global__ void generate(T* pool, size_t count, Recipe recipe) {
  using enum Distribution;
  constexpr int dropped = 64 - precision<T>;
  size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
  if (i >= count) return;
  uint64_t random = mix((recipe.seed << 40) + i), period = recipe.period, word = 0;
  switch (recipe.distribution) {
    case Uniform: word = random; break;
    case Equal: word = 0x5555555555555555; break;
    case Skewed: word = random >> (random & 15); break;
    case Sorted: word = i % period * (UINT64_MAX / period); break;
    case Reversed: word = ~(i % period * (UINT64_MAX / period)); break;
    case FewValued: word = mix(random & 15); break;
    case SmallRange: word = (random & 1023) << dropped; break;
    case Normal:
      for (int term = 0; term < 4; term++) word += mix(random + term) >> 2;
      break;
    case Categories: word = mix((random >> 32) % 1000); break;
    case Zipf: {
      double inverse = double(1ull << 53) / double((random >> 11) + 1);
      word = mix(uint64_t(fmin(inverse * inverse * inverse, 4e9)));
      break;
    }
    case Sparse: word = random & mix(random) & mix(~random); break;
    case Clustered: word = mix((random & 0xffff) % 30) + (random >> 20); break;
    case Coin: word = (random & 1) << dropped; break;
    case Runs: word = i / period << dropped; break;
  }
  pool[i] = from_word<T>(word, recipe.distribution == Normal);
}

constexpr int segmented_items = 1 << 26;

inline std::vector<int> segment_offsets(const std::string& shape) {
  std::vector<int> offsets{0};
  bool powerlaw = shape == "powerlaw", huge = shape.ends_with("huge");
  uint64_t number = powerlaw ? 0 : std::stoull(shape);
  for (uint64_t i = 0; offsets.back() < segmented_items; i++) {
    uint64_t random = mix((7ull << 40) + i);
    double unit = double((random >> 11) + 1) / double(1ull << 53);
    uint64_t length = powerlaw ? uint64_t(std::min(4 / std::pow(unit, 1 / 1.1), 1e7))
                      : huge   ? (segmented_items + number - 1) / number
                               : random % (2 * number + 1);
    offsets.push_back(int(std::min<uint64_t>(offsets.back() + length, segmented_items)));
  }
  return offsets;
}
