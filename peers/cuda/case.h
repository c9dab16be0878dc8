// A case name taken apart. The grammar is in peers/README.md.
#pragma once
#include <cstdint>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

inline std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream in(text);
  for (std::string part; std::getline(in, part, separator);) parts.push_back(part);
  return parts;
}

struct Case {
  std::string name, operation, type, shape, distribution = "uniform";
  size_t parameter = 0;
  bool unaligned = false, in_place = false;

  explicit Case(const std::string& name) : name(name) {
    static const std::set<std::string> types{"u8", "u32", "i32", "u64", "i64", "f16", "bf16", "f32", "f64"};
    auto parts = split(name, '/');
    shape = parts.at(1);
    for (size_t i = 2; i < parts.size(); i++) {
      if (parts[i] == "unaligned") unaligned = true;
      else distribution = parts[i];
    }
    for (auto& word : split(parts[0], '_')) {
      if (!type.empty()) parameter = std::stoull(word);
      else if (types.count(word)) type = word;
      else operation += (operation.empty() ? "" : "_") + word;
    }
    if (type.empty()) type = "f32";
    size_t letters = operation.find_last_not_of("0123456789") + 1;
    if (letters < operation.size()) parameter = std::stoull(operation.substr(letters));
    operation.resize(letters);
    in_place = drop_ending("_in_place");
    // A descending radix sort only inverts the digits, and each instance costs compile time.
    drop_ending("_descending");
  }

  std::vector<size_t> dimensions() const {
    std::vector<size_t> sizes;
    for (auto& size : split(shape, 'x'))
      sizes.push_back(size.starts_with("2^") ? size_t(1) << std::stoi(size.substr(2)) : std::stoull(size));
    return sizes;
  }

  // An `int`, because CUB is fastest with 32-bit offsets.
  int items() const {
    size_t product = 1;
    for (size_t size : dimensions()) product *= size;
    if (product > INT32_MAX) throw std::length_error("the peers stop at 2^31 - 1 items");
    return int(product);
  }

 private:
  bool drop_ending(const std::string& ending) {
    bool found = operation.ends_with(ending);
    if (found) operation.resize(operation.size() - ending.size());
    return found;
  }
};
