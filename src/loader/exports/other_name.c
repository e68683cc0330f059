/* cleat-run/libOpenCL.so has that name for its soname, and needs libOpenCL.so.1. Once `cleat run`
 * has preloaded it, a dlopen of that name gives it, and dlsym goes on to Cleat. */
const char cleat_other_name = 0;
