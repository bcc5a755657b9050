// What the tests of every file format expect. The arrays are those of make_data.py.
#pragma once

#include <csignal>
#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <sinter/sinter.hpp>

#include "tests/io/scratch_folder.hpp"

namespace sinter::testing {

using Arrays = std::map<std::string, Array>;

/// The elements of the 2 × 3 arrays.
inline std::vector<std::complex<double>> counting(DType dtype) {
  if (dtype == bool_) return {0, 1, 1, 1, 1, 1};
  const double imag = dtype == complex64 || dtype == complex128 ? 10 : 0;
  return {{0, imag}, {1, imag}, {2, imag}, {3, imag}, {4, imag}, {5, imag}};
}

inline void expect_counting(const Array& a, DType dtype) {
  SCOPED_TRACE(dtype);
  EXPECT_EQ(a.dtype(), dtype);
  EXPECT_EQ(a.shape(), (Shape{2, 3}));
  EXPECT_EQ(a.device(), default_device());
  EXPECT_EQ(a.to_vector<std::complex<double>>(), counting(dtype));
}

/// Expects an array for each dtype up to `last`, under the dtype's name.
inline void expect_every_dtype(const Arrays& arrays, DType last = complex128) {
  ASSERT_EQ(std::ssize(arrays), static_cast<int>(last) + 1);
  for (int code = 0; code <= static_cast<int>(last); ++code) {
    const auto dtype = static_cast<DType>(code);
    expect_counting(arrays.at(std::string(to_string(dtype))), dtype);
  }
}

inline void expect_odd_names(const Arrays& arrays) {
  const std::vector<std::string> names = {
      "", "../up", "/root", "a.npy", "a/b", "a\\b", "it's \"so\"", "line\n\x01", "größe 重み 🔥"};
  ASSERT_EQ(arrays.size(), names.size());
  for (int number = 0; const std::string& name : names)
    EXPECT_EQ(arrays.at(name).item<int>(), number++);
}

inline void expect_odd_shapes(const Arrays& arrays) {
  ASSERT_EQ(arrays.size(), 3);
  EXPECT_EQ(arrays.at("empty").shape(), (Shape{2, 0}));
  EXPECT_EQ(arrays.at("rank_12").ndim(), 12);
  EXPECT_EQ(arrays.at("zero_d").shape(), Shape{});
  EXPECT_EQ(arrays.at("zero_d").item<double>(), 2.5);
}

/// Expects that two arrays which can share a kernel take one launch to save.
inline void expect_evaluated_together(const std::function<void(const Arrays&)>& save) {
  const Array x = array({1.0, 2.0, 3.0});
  eval(x);
  const Arrays pending = {{"a", x * x + 1}, {"b", x * x - 1}};
  reset_stats();
  save(pending);
  EXPECT_EQ(stats().launches, 1);
}

/// Matches a function that throws a `FileError` with all three in its message.
inline auto throws_file_error(const std::string& function, const std::filesystem::path& path,
                              const std::string& cause) {
  using ::testing::HasSubstr;
  return ::testing::ThrowsMessage<FileError>(::testing::AllOf(
      ::testing::StartsWith(function + ": "), HasSubstr(path.string()), HasSubstr(cause)));
}

/// Expects that every use of `a` throws a `FileError` about `cause`, and that no save writes.
inline void expect_unusable(const Array& a, const std::string& cause) {
  const ScratchFolder folder;
  Array good = zeros({2}), copy = a;
  const Arrays both = {{"good", good}, {"bad", a}};
  const std::function<void()> uses[] = {[&] { a.shape(); },
                                        [&] { a.dtype(); },
                                        [&] { a.to(default_device()); },
                                        [&] { a + 1; },
                                        [&] { good* a; },
                                        [&] { sin(a); },
                                        [&] { sum(a); },
                                        [&] { a(0); },
                                        [&] { good(a); },
                                        [&] { good.at(0) = a; },
                                        [&] { copy += 1; },
                                        [&] { concatenate({good, a}); },
                                        [&] { eval({good, a}); },
                                        [&] { to_string(a); },
                                        [&] { a.to_vector<double>(); },
                                        [&] { save_npy(folder / "a", a); },
                                        [&] { save_text(folder / "a", a); },
                                        [&] { save_npz(folder / "a", both); },
                                        [&] { save_safetensors(folder / "a", both); }};
  for (const auto& use : uses)
    EXPECT_THAT(use, ::testing::ThrowsMessage<FileError>(::testing::HasSubstr(cause)))
        << &use - uses;
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

/// Calls `work` while no file may grow beyond 200 bytes, as if the disk were full.
inline void with_tiny_files(const std::function<void()>& work) {
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit tiny{.rlim_cur = 200, .rlim_max = usual.rlim_max};

  const auto usual_handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &tiny), 0);
  work();
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &usual), 0);
  std::signal(SIGXFSZ, usual_handler);
}

/// A field of a binary file.
inline std::string field(std::uint64_t value, std::size_t width) {
  return {reinterpret_cast<const char*>(&value), width};
}

}  // namespace sinter::testing
