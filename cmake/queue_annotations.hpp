// The lock-free queue tells ThreadSanitizer about its fences only under Clang. These are the same
// annotations, for GCC.
#pragma once

#ifndef __clang__
#include <sanitizer/tsan_interface.h>

inline int beatd_queue_fence;
#define AE_TSAN_ANNOTATE_RELEASE() __tsan_release(&beatd_queue_fence)
#define AE_TSAN_ANNOTATE_ACQUIRE() __tsan_acquire(&beatd_queue_fence)
#endif
