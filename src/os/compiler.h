// Attributes that standard C++ has no spelling for.
#pragma once

#if defined(_MSC_VER)
#define CLEAT_ALWAYS_INLINE __forceinline
#define CLEAT_NEVER_INLINE __declspec(noinline)
#define CLEAT_UNSANITIZED
#else
#define CLEAT_ALWAYS_INLINE [[gnu::always_inline]] inline
#define CLEAT_NEVER_INLINE [[gnu::noinline]]
#define CLEAT_UNSANITIZED __attribute__((no_sanitize("address", "thread")))
#endif

#if defined(_WIN32)
#define CLEAT_VISIBLE
#define CLEAT_HIDDEN
#else
#define CLEAT_VISIBLE __attribute__((visibility("default")))
// On a declaration, saves the hot path a look-up in the global offset table.
#define CLEAT_HIDDEN __attribute__((visibility("hidden")))
#endif
