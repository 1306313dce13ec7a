#pragma once

#include <cstddef>
#include <istream>
#include <memory>
#include <span>
#include <string>

namespace refrain::detail {

/// Reads a stream's bytes, and unpacks them if they begin as gzip's do. What it throws names the
/// file.
class ByteReader {
 public:
  ByteReader(std::istream& input, const std::string& name);
  ~ByteReader();

  /// Fills `bytes` unless the input ends first, and gives how many it read.
  std::size_t read(std::span<char> bytes);

  /// As errors show it.
  const std::string& name() const { return name_; }

 private:
  class Gunzip;

  std::size_t read_raw(std::span<char> bytes);

  std::istream* input_;
  std::string name_;
  std::unique_ptr<Gunzip> gunzip_;
};

}  // namespace refrain::detail
