// For ./dev coverage. A child leaves by _exit(), and `cleat run` by execvpe(), and either would
// lose its counts. The linker sends Cleat's calls of them here.
// NOLINTBEGIN(bugprone-reserved-identifier): the names are the linker's and gcov's
void __gcov_dump(void);
void __real__exit(int status);
int __real_execvpe(const char* file, char* const* arguments, char* const* environment);

void __wrap__exit(int status) {
  __gcov_dump();
  __real__exit(status);
}

int __wrap_execvpe(const char* file, char* const* arguments, char* const* environment) {
  __gcov_dump();
  return __real_execvpe(file, arguments, environment);
}
// NOLINTEND(bugprone-reserved-identifier)
