#include "io/zip/deflate.hpp"

#include <algorithm>
#include <limits>
#include <new>

#define ZLIB_CONST
#include <fmt/format.h>
#include <zlib.h>

#include <sinter/error.hpp>

namespace sinter::io {
namespace {

constexpr int raw_window_bits = -MAX_WBITS;  // The sign leaves out zlib's own header and checksum.

// zlib counts in 32 bits, so a longer buffer takes several turns.
uInt one_turn(std::size_t size) {
  return static_cast<uInt>(std::min<std::size_t>(size, std::numeric_limits<uInt>::max()));
}

void set_input(z_stream& stream, std::span<const std::byte> input) {
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = one_turn(input.size());
}

void set_output(z_stream& stream, std::span<std::byte> output) {
  stream.next_out = reinterpret_cast<Bytef*>(output.data());
  stream.avail_out = one_turn(output.size());
}

void check_started(int status) {
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  if (status != Z_OK) throw FileError(fmt::format("zlib cannot start: {}", zError(status)));
}

class Deflater {
 public:
  Deflater() {
    constexpr int default_memory_level = 8;
    check_started(deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, raw_window_bits,
                               default_memory_level, Z_DEFAULT_STRATEGY));
  }
  ~Deflater() { deflateEnd(&stream_); }
  Deflater(const Deflater&) = delete;
  Deflater& operator=(const Deflater&) = delete;

  void add(std::span<const std::byte> input) {
    while (!input.empty()) {
      set_input(stream_, input);
      input = input.subspan(stream_.avail_in);
      drain(Z_NO_FLUSH);
    }
  }

  std::vector<std::byte> finish() && {
    drain(Z_FINISH);
    return std::move(output_);
  }

 private:
  // zlib has done all that it can once it leaves some room unused.
  void drain(int flush) {
    constexpr std::size_t room = 1 << 14;
    do {
      output_.resize(output_.size() + room);
      set_output(stream_, std::span(output_).last(room));
      deflate(&stream_, flush);
      output_.resize(output_.size() - stream_.avail_out);
    } while (stream_.avail_out == 0);
  }

  z_stream stream_{};
  std::vector<std::byte> output_;
};

}  // namespace

std::uint32_t extend_crc(std::uint32_t crc, std::span<const std::byte> bytes) {
  if (bytes.empty()) return crc;  // A null pointer would tell zlib to start again.
  return static_cast<std::uint32_t>(
      crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

std::vector<std::byte> deflate_pieces(Pieces pieces) {
  Deflater deflater;
  for (const auto piece : pieces) deflater.add(piece);
  return std::move(deflater).finish();
}

struct Inflater::State : z_stream {
  State() : z_stream{} { check_started(inflateInit2(this, raw_window_bits)); }
  ~State() { inflateEnd(this); }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
};

Inflater::Inflater(Supply supply)
    : stream_(std::make_unique<State>()), supply_(std::move(supply)) {}

Inflater::~Inflater() = default;

std::size_t Inflater::fill(std::span<std::byte> output) {
  std::size_t filled = 0;
  while (filled < output.size() && !ended_) {
    if (stream_->avail_in == 0) {
      input_ = supply_();
      set_input(*stream_, input_);
    }
    set_output(*stream_, output.subspan(filled));
    const uInt room = stream_->avail_out;
    switch (const int status = inflate(stream_.get(), Z_NO_FLUSH)) {
      case Z_OK: break;
      case Z_STREAM_END: ended_ = true; break;
      case Z_MEM_ERROR: throw std::bad_alloc();
      case Z_BUF_ERROR: throw FileError("its deflated data is truncated");
      default:
        throw FileError(fmt::format("its deflated data is damaged: {}",
                                    stream_->msg ? stream_->msg : zError(status)));
    }
    filled += room - stream_->avail_out;
  }
  return filled;
}

}  // namespace sinter::io
