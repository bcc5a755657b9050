#pragma once

namespace docs {

/// Makes a sample's `main` known to the runner, under a name such as "README.md:9".
struct Sample {
  Sample(const char* name, int (*main)());
  Sample(const char* name, int (*main)(int, char**));
};

}  // namespace docs
