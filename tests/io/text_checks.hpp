// What the tests of text files share.
#pragma once

#include <limits>

#include "tests/io/file_checks.hpp"
#include "tests/io/scratch_folder.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::testing::texts {

using Options = sn::LoadTextOptions;
using Table = std::vector<std::vector<double>>;

inline constexpr double inf = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline const Table usual = {{1.5, -2}, {30, 0.25}};

/// What `load_text` makes of a file that holds `text`.
inline sn::Array loaded(const std::string& text, const Options& options = {}) {
  return sn::load_text(ScratchFolder().write("a", text), options);
}

/// What `save_text` writes.
inline std::string saved(const sn::Array& a, const sn::SaveTextOptions& options = {}) {
  const ScratchFolder folder;
  save_text(folder / "a", a, options);
  return contents_of(folder / "a");
}

/// Expects `text` to load as these rows.
inline void expect_table(const std::string& text, const Table& rows, Options options = {}) {
  SCOPED_TRACE(text);
  options.ndmin = 2;
  sn::Array a;
  ASSERT_NO_THROW(a = loaded(text, options));
  std::vector<double> elements;
  for (const auto& row : rows) elements.insert(elements.end(), row.begin(), row.end());
  EXPECT_EQ(a.shape(), (sn::Shape{rows.size(), rows[0].size()}));
  EXPECT_THAT(a.to_vector<double>(),
              ::testing::Pointwise(::testing::NanSensitiveDoubleEq(), elements));
}

/// Expects an error that names the `cause` and the `remedy`.
inline void expect_refused(const std::string& text, const std::string& cause,
                           const std::string& remedy, const Options& options = {}) {
  const ScratchFolder folder;
  const std::filesystem::path path = folder.write("a", text);
  EXPECT_THAT([&] { sn::load_text(path, options); },
              ::testing::AllOf(throws_file_error("load_text", path, cause),
                               throws_file_error("load_text", path, remedy)))
      << text;
}

}  // namespace sinter::testing::texts
