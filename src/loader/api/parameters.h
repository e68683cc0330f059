// Names for the parameters of a row of api.def, which gives only their types.
#pragma once

// CLEAT_EACH(form, a, b, c) is form(a, 3), form(b, 2), form(c, 1).
// clang-format off
#define CLEAT_EACH_1(form, type) form(type, 1)
#define CLEAT_EACH_2(form, type, ...) form(type, 2), CLEAT_EACH_1(form, __VA_ARGS__)
#define CLEAT_EACH_3(form, type, ...) form(type, 3), CLEAT_EACH_2(form, __VA_ARGS__)
#define CLEAT_EACH_4(form, type, ...) form(type, 4), CLEAT_EACH_3(form, __VA_ARGS__)
#define CLEAT_EACH_5(form, type, ...) form(type, 5), CLEAT_EACH_4(form, __VA_ARGS__)
#define CLEAT_EACH_6(form, type, ...) form(type, 6), CLEAT_EACH_5(form, __VA_ARGS__)
#define CLEAT_EACH_7(form, type, ...) form(type, 7), CLEAT_EACH_6(form, __VA_ARGS__)
#define CLEAT_EACH_8(form, type, ...) form(type, 8), CLEAT_EACH_7(form, __VA_ARGS__)
#define CLEAT_EACH_9(form, type, ...) form(type, 9), CLEAT_EACH_8(form, __VA_ARGS__)
#define CLEAT_EACH_10(form, type, ...) form(type, 10), CLEAT_EACH_9(form, __VA_ARGS__)
#define CLEAT_EACH_11(form, type, ...) form(type, 11), CLEAT_EACH_10(form, __VA_ARGS__)
#define CLEAT_EACH_12(form, type, ...) form(type, 12), CLEAT_EACH_11(form, __VA_ARGS__)
#define CLEAT_EACH_13(form, type, ...) form(type, 13), CLEAT_EACH_12(form, __VA_ARGS__)
#define CLEAT_EACH_14(form, type, ...) form(type, 14), CLEAT_EACH_13(form, __VA_ARGS__)
#define CLEAT_PICK(a, b, c, d, e, f, g, h, i, j, k, l, m, n, count, ...) CLEAT_EACH_##count
#define CLEAT_EACH(form, ...) CLEAT_PICK(__VA_ARGS__, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0) \
  (form, __VA_ARGS__)
// clang-format on
#define CLEAT_PARAMETER(type, number) type argument##number
#define CLEAT_ARGUMENT(type, number) argument##number
#define CLEAT_PARAMETERS(...) __VA_OPT__(CLEAT_EACH(CLEAT_PARAMETER, __VA_ARGS__))
#define CLEAT_ARGUMENTS(...) __VA_OPT__(CLEAT_EACH(CLEAT_ARGUMENT, __VA_ARGS__))
