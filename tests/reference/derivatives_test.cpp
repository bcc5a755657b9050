// The reference cases call nearly every public function, with each of its options. Here those calls
// are made again on ordinary numbers in double precision, and differentiated.
#include <set>

#include "tests/differences/check.hpp"
#include "tests/reference/group.hpp"
#include "tests/support/on_device.hpp"

namespace sinter::reference {
namespace {

using testing::Finding;

bool is_inexact(const Array& a) { return a.dtype() >= float16; }

// These say why they have no derivative, or cannot be mapped.
bool may_refuse(const std::string& op, const std::string& message) {
  const auto says = [&](const char* text) { return message.find(text) != std::string::npos; };
  if (says("only being recorded") || says("at most 12 axes")) return true;
  return says("cannot be differentiated") &&
         (op.starts_with("gammainc") || op == "betainc" || op == "bit_cast");
}

// One call, as a function of its floating arrays.
class Problem {
 public:
  Problem(std::span<const std::string> words, NamedArrays arrays)
      : words_(words), arrays_(std::move(arrays)) {
    std::mt19937_64 source(7);
    for (const std::string& word : std::set(words.begin() + 1, words.end())) {
      const auto found = arrays_.find(word);
      if (found == arrays_.end() || !is_inexact(found->second)) continue;
      names_.push_back(word);
      inputs_.push_back(testing::made_ordinary(found->second, source));
    }
  }

  const Arrays& inputs() const { return inputs_; }

  Arrays operator()(const Arrays& inputs) const {
    NamedArrays arrays = arrays_;
    for (std::size_t i = 0; i < inputs.size(); ++i) arrays[names_[i]] = inputs[i];
    return {call(words_, arrays)};
  }

  // The new numbers may be outside what the function takes.
  bool gives_doubles() const try {
    const Array result = (*this)(inputs_)[0];
    result.to_bytes();
    return !inputs_.empty() && result.size() > 0 &&
           (result.dtype() == float64 || result.dtype() == complex128);
  } catch (const Error&) {
    return false;
  }

 private:
  std::span<const std::string> words_;
  NamedArrays arrays_;
  std::vector<std::string> names_;
  Arrays inputs_;
};

// What tells a call from others, apart from its elements and their precision.
std::string form_of(std::span<const std::string> words, const NamedArrays& arrays) {
  std::string form;
  for (const std::string& word : words) {
    const auto found = arrays.find(word);
    form += found == arrays.end()
                ? word
                : to_string(found->second.shape()) + (found->second.dtype() >= complex64 ? "c"
                                                      : is_inexact(found->second)        ? "f"
                                                                                         : "i");
    form += ' ';
  }
  return form;
}

// Checks the first few forms of each op whose name falls in this share of the alphabet.
void check_ops(char first, char last) {
  const bool is_gpu = default_device().is_cuda();
  const int most_forms = std::getenv("SINTER_ALL_FORMS") ? 1000 : is_gpu ? 1 : 6;
  std::set<std::string> forms;
  std::map<std::string, int> checked;
  const auto check = [&](const CaseLine& line) {
    const auto& [label, words, expected, arrays] = line;
    const std::string& op = words[0];
    if (op[0] < first || op[0] > last) return;
    if (op == "round.decimals") return;  // Differences cannot see steps that are finer than theirs.
    const std::string form = form_of(words, arrays);
    int& count = checked[form.find(")c ") == form.npos ? op : op + " of complex"];
    if (count >= most_forms || !forms.insert(form).second) return;
    const Problem problem(words, arrays);
    if (!problem.gives_doubles()) return;
    try {
      const Finding finding = testing::check_derivatives(std::cref(problem), problem.inputs());
      count += finding.is_smooth ? 1 : 0;
      ASSERT_EQ(finding.fault, "") << label;
      if (is_gpu || !finding.is_smooth) return;
      EXPECT_EQ(testing::check_second_derivatives(std::cref(problem), problem.inputs()).fault, "")
          << "the second derivative of " << label;
      EXPECT_EQ(testing::check_mapping(std::cref(problem), problem.inputs()).fault, "") << label;
    } catch (const Error& error) {
      EXPECT_TRUE(may_refuse(op, error.what())) << label << ": " << error.what();
    }
  };
  for (const GroupLocation& group : find_groups()) for_each_line(group, check);
  EXPECT_GT(std::ranges::count_if(checked, [](const auto& entry) { return entry.second > 0; }), 20);
}

SINTER_DEVICE_SUITE(EveryDerivative);

TEST_P(EveryDerivative, FromAToB) { check_ops('a', 'b'); }
TEST_P(EveryDerivative, FromCToD) { check_ops('c', 'd'); }
TEST_P(EveryDerivative, FromEToK) { check_ops('e', 'k'); }
TEST_P(EveryDerivative, FromLToM) { check_ops('l', 'm'); }
TEST_P(EveryDerivative, FromNToR) { check_ops('n', 'r'); }
TEST_P(EveryDerivative, FromSToZ) { check_ops('s', 'z'); }

}  // namespace
}  // namespace sinter::reference
