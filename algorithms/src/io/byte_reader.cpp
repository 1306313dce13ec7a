#include "text_reader.hpp"

#ifdef REFRAIN_DETAIL_HAS_ZLIB
#include <zlib.h>
#endif

#include <array>
#include <new>

#include <refrain/algorithms/io/detail/printable.hpp>
#include <refrain/core/base/error.hpp>

namespace refrain::detail {

#ifdef REFRAIN_DETAIL_HAS_ZLIB

/// A gzip file is any number of members, each with its own checksum, and may be padded with zeros.
/// Other bytes after a member are ignored, as gzip ignores them.
class ByteReader::Gunzip {
 public:
  explicit Gunzip(ByteReader& source) : source_(&source) {
    constexpr int gzip_wrapper = 16;
    if (inflateInit2(&stream_, MAX_WBITS + gzip_wrapper) != Z_OK) throw std::bad_alloc();
  }
  ~Gunzip() { inflateEnd(&stream_); }

  std::size_t read(std::span<char> bytes) {
    stream_.next_out = reinterpret_cast<Bytef*>(bytes.data());
    stream_.avail_out = static_cast<uInt>(bytes.size());
    while (stream_.avail_out > 0 && !ended_) {
      if (between_members_ && !find_member()) break;
      const bool more = has_input();
      const int status = inflate(&stream_, Z_NO_FLUSH);
      between_members_ = status == Z_STREAM_END;
      if (status == Z_OK || between_members_) continue;
      // A member is known by its first two bytes.
      ended_ = after_first_ && stream_.total_in <= (status == Z_DATA_ERROR ? 2U : 1U);
      if (ended_) break;
      if (status == Z_BUF_ERROR && !more) fail("ends early; was it downloaded whole?");
      fail(std::string("is damaged: ") + (stream_.msg != nullptr ? stream_.msg : zError(status)));
    }
    return bytes.size() - stream_.avail_out;
  }

 private:
  bool has_input() {
    if (stream_.avail_in == 0) {
      stream_.next_in = reinterpret_cast<Bytef*>(packed_.data());
      stream_.avail_in = static_cast<uInt>(source_->read_raw(packed_));
    }
    return stream_.avail_in > 0;
  }

  bool find_member() {
    after_first_ = true;
    for (; has_input() && *stream_.next_in == 0; --stream_.avail_in) ++stream_.next_in;
    return stream_.avail_in > 0 && inflateReset(&stream_) == Z_OK;
  }

  [[noreturn]] void fail(const std::string& problem) const {
    throw Error(source_->name_ + ": the gzip data " + problem);
  }

  ByteReader* source_;
  z_stream stream_{};
  std::array<char, std::size_t{1} << 16> packed_{};
  bool between_members_ = false, after_first_ = false, ended_ = false;
};

#else

class ByteReader::Gunzip {
 public:
  explicit Gunzip(const ByteReader& source) {
    throw Error(source.name_ +
                ": this is compressed with gzip, and Refrain was built without zlib; unpack it "
                "with gunzip");
  }
  std::size_t read(std::span<char>) { return 0; }
};

#endif

ByteReader::ByteReader(std::istream& input, const std::string& name)
    : input_(&input), name_(printable(name)) {
  // A pipe can be looked at only one byte ahead, and no text begins with this one.
  if (input.peek() == 0x1F) gunzip_ = std::make_unique<Gunzip>(*this);
}

ByteReader::~ByteReader() = default;

std::size_t ByteReader::read(std::span<char> bytes) {
  return gunzip_ ? gunzip_->read(bytes) : read_raw(bytes);
}

std::size_t ByteReader::read_raw(std::span<char> bytes) {
  input_->read(bytes.data(), std::ssize(bytes));
  if (input_->bad()) throw Error(name_ + ": the file cannot be read");
  return static_cast<std::size_t>(input_->gcount());
}

}  // namespace refrain::detail
