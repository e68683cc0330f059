/* The program that the benchmark scripts measure. It runs on any loader.
 *
 *   probe devices            list every platform's devices
 *   probe choose             take a device from clChooseDeviceCLEAT
 *   probe peak               the same, then print the most KiB that were ever resident
 *   probe calls N            call clSetKernelArg and clEnqueueNDRangeKernel N times
 *   probe start              print the microseconds, heap bytes and resident KiB of start-up
 *   probe dlopen LIBRARY...  the same for loading those libraries by hand, to subtract
 */

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <cleat/cleat.h>
#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum { MOST = 256 };

static long microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static long resident_kib_of_loader(void) {
  FILE* maps = fopen("/proc/self/smaps", "r");
  char line[512];
  long total = 0;
  int inside = 0;
  while (fgets(line, sizeof line, maps) != NULL) {
    if (strchr(line, '-') != NULL && strchr(line, '-') < strchr(line, ' ')) {
      inside = strstr(line, "libOpenCL") != NULL;
    }
    if (inside && strncmp(line, "Rss:", 4) == 0) total += strtol(line + 4, NULL, 10);
  }
  fclose(maps);
  return total;
}

int main(int count, char** arguments) {
  cl_platform_id platforms[MOST];
  cl_uint platform_count = 0;
  if (count < 2) return 2;
  if (strcmp(arguments[1], "choose") == 0) {
    clChooseDeviceCLEAT_fn choose =
        (clChooseDeviceCLEAT_fn)clGetExtensionFunctionAddress("clChooseDeviceCLEAT");
    cl_device_id device = NULL;
    return choose("gpu&opencl>=1.2,cpu", 0, &device) != CL_SUCCESS;
  }
  const size_t heap_before = mallinfo2().uordblks;
  const long began = microseconds();
  if (strcmp(arguments[1], "dlopen") == 0) {
    for (int index = 2; index < count; ++index) dlopen(arguments[index], RTLD_LAZY);
  } else if (clGetPlatformIDs(MOST, platforms, &platform_count) != CL_SUCCESS) {
    return 1;
  }
  const long elapsed = microseconds() - began;
  const size_t heap = mallinfo2().uordblks - heap_before;

  if (platform_count > MOST) platform_count = MOST;

  const int wants_peak = strcmp(arguments[1], "peak") == 0;
  if (wants_peak || strcmp(arguments[1], "devices") == 0) {
    cl_uint total = 0;
    for (cl_uint index = 0; index < platform_count; ++index) {
      cl_uint devices = 0;
      if (clGetDeviceIDs(platforms[index], CL_DEVICE_TYPE_ALL, 0, NULL, &devices) == CL_SUCCESS) {
        total += devices;
      }
    }
    struct rusage usage;
    if (wants_peak && getrusage(RUSAGE_SELF, &usage) == 0) printf("%ld\n", usage.ru_maxrss);
    return total > 0 ? 0 : 1;
  }
  if (strcmp(arguments[1], "calls") == 0 && platform_count > 0) {
    for (long left = strtol(arguments[2], NULL, 10); left > 0; --left) {
      clSetKernelArg((cl_kernel)platforms[0], 0, 0, NULL);
      clEnqueueNDRangeKernel((cl_command_queue)platforms[0], NULL, 1, NULL, NULL, NULL, 0, NULL,
                             NULL);
    }
    return 0;
  }
  printf("%ld %zu %ld\n", elapsed, heap, resident_kib_of_loader());
  return 0;
}
