/* A plug-in that uses OpenCL. Nothing here is special: CMakeLists.txt gives it its own Cleat.
 *
 *   python3 -c 'import ctypes; print(ctypes.CDLL("build/squares.so").sum_of_squares(1000))'
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <cleat/cleat.h>

/* How many devices passed Cleat's check, or -1 if there was no check. */
int working_devices(void) {
  clCheckDevicesCLEAT_fn check =
      (clCheckDevicesCLEAT_fn)clGetExtensionFunctionAddressForPlatform(NULL, "clCheckDevicesCLEAT");
  cl_uint working = 0;
  if (check == NULL || check(0, NULL, NULL, &working, 0, NULL, NULL) != CL_SUCCESS) return -1;
  return (int)working;
}

/* The sum of the squares from 1 to `count`, on the default device, or -1 if OpenCL failed. */
int sum_of_squares(int count) {
  const char* source =
      "__kernel void add(__global int* sum) {"
      "  int n = get_global_id(0) + 1;"
      "  atomic_add(sum, n * n);"
      "}";
  const size_t items = (size_t)count;
  cl_int sum = 0;
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);

  /* A call with a NULL handle fails harmlessly, so one test at the end is enough. */
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof sum, &sum, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 1, &device, "", NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "add", NULL);
  const int done =
      clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer) == CL_SUCCESS &&
      clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL) == CL_SUCCESS &&
      clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof sum, &sum, 0, NULL, NULL) == CL_SUCCESS;
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseMemObject(buffer);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return done ? sum : -1;
}
