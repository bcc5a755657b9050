#pragma once

#include <cstddef>

namespace sinter::backend {

/// Has the system provide the pages of new memory, whose contents are then unspecified. For one
/// thread that takes far longer than filling them, so several do it, and ask for huge pages.
void touch_pages(void* memory, std::size_t bytes);

}  // namespace sinter::backend
