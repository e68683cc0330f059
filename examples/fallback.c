/* Squares some numbers with OpenCL if a device works, and otherwise says why and uses the CPU.
 * It runs on any loader: without Cleat it takes the first device, untested. */
#define CL_TARGET_OPENCL_VERSION 120
#include <cleat/cleat.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1000, MOST_PLATFORMS = 16, TIME_LIMIT_MS = 30000 };

static void print_report(void) {
  clGetLoaderReportCLEAT_fn report =
      (clGetLoaderReportCLEAT_fn)clGetExtensionFunctionAddressForPlatform(NULL,
                                                                          "clGetLoaderReportCLEAT");
  size_t size = 0;
  if (report(0, NULL, 0, NULL, &size) != CL_SUCCESS) return;
  char* text = malloc(size);
  if (text != NULL && report(0, NULL, size, text, NULL) == CL_SUCCESS) fputs(text, stderr);
  free(text);
}

static cl_device_id first_device(void) {
  cl_platform_id platforms[MOST_PLATFORMS];
  cl_uint count = 0;
  cl_device_id device = NULL;
  clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
  for (cl_uint index = 0; index < count && index < MOST_PLATFORMS && device == NULL; ++index) {
    clGetDeviceIDs(platforms[index], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  }
  return device;
}

/* A GPU if one works, and otherwise any device that does. NULL if none does. */
static cl_device_id working_device(void) {
  clChooseDeviceCLEAT_fn choose =
      (clChooseDeviceCLEAT_fn)clGetExtensionFunctionAddressForPlatform(NULL, "clChooseDeviceCLEAT");
  cl_device_id device = NULL;
  char name[256] = "";
  if (choose == NULL) return first_device();
  if (choose("gpu,*", TIME_LIMIT_MS, &device) != CL_SUCCESS) {
    print_report();
    return NULL;
  }
  clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL);
  printf("Cleat chose %s\n", name);
  return device;
}

static int square_with_opencl(cl_uint* numbers) {
  const char* source =
      "__kernel void square(__global uint* n) { n[get_global_id(0)] *= n[get_global_id(0)]; }";
  const size_t items = COUNT;
  const size_t bytes = COUNT * sizeof *numbers;
  cl_device_id device = working_device();
  /* This is an OpenCL 1.2 call. Cleat answers it for an older driver. */
  if (device == NULL || clRetainDevice(device) != CL_SUCCESS) return 0;

  /* A call with a NULL handle fails harmlessly, so one test at the end is enough. */
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, numbers, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 1, &device, "", NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "square", NULL);
  const int done =
      clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer) == CL_SUCCESS &&
      clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL) == CL_SUCCESS &&
      clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, numbers, 0, NULL, NULL) == CL_SUCCESS;
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseMemObject(buffer);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  clReleaseDevice(device);
  return done;
}

int main(void) {
  cl_uint numbers[COUNT];
  for (cl_uint index = 0; index < COUNT; ++index) numbers[index] = index + 1;

  const int used_opencl = square_with_opencl(numbers);
  unsigned long sum = 0;
  for (cl_uint index = 0; index < COUNT; ++index) {
    sum += used_opencl ? numbers[index] : numbers[index] * numbers[index];
  }
  printf("The sum of the squares is %lu, by %s\n", sum, used_opencl ? "OpenCL" : "the fallback");
  return 0;
}
