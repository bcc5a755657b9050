#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include <gtest/gtest.h>

namespace sinter::testing {

inline void expect_message(std::string_view message, std::string_view function,
                           std::initializer_list<std::string_view> parts) {
  EXPECT_TRUE(message.starts_with(std::string(function) + ": ")) << message;
  for (const std::string_view part : parts) {
    EXPECT_NE(message.find(part), message.npos) << message << " lacks " << part;
  }
}

}  // namespace sinter::testing

/// The call throws `Class`, with a message that starts with `function` and has the other parts.
#define EXPECT_ERROR(call, Class, function, ...)                              \
  try {                                                                       \
    static_cast<void>(call);                                                  \
    ADD_FAILURE() << #call " did not throw";                                  \
  } catch (const Class& error) {                                              \
    ::sinter::testing::expect_message(error.what(), function, {__VA_ARGS__}); \
  }
