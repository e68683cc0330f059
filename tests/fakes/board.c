/* A board's libOpenCL.so.1, which is its driver. Its handles are numbers, which cannot be read. */
#define CL_TARGET_OPENCL_VERSION 110
#include <CL/cl.h>
#include <string.h>

#pragma GCC visibility push(default)

static cl_int give(const void* data, size_t data_size, void* value, size_t* size_ret) {
  if (value != NULL) memcpy(value, data, data_size);
  if (size_ret != NULL) *size_ret = data_size;
  return CL_SUCCESS;
}

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  if (capacity > 0) platforms[0] = (cl_platform_id)1;
  if (count != NULL) *count = 1;
  return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size, void* value,
                         size_t* size_ret) {
  (void)platform, (void)name, (void)size;
  return give("board", sizeof "board", value, size_ret);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                      cl_device_id* devices, cl_uint* count) {
  if (platform != (cl_platform_id)1 || (type & CL_DEVICE_TYPE_GPU) == 0) return CL_DEVICE_NOT_FOUND;
  if (capacity > 0) devices[0] = (cl_device_id)2;
  if (count != NULL) *count = 1;
  return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value,
                       size_t* size_ret) {
  const cl_device_type type = CL_DEVICE_TYPE_GPU;
  (void)device, (void)size;
  if (name == CL_DEVICE_TYPE) return give(&type, sizeof type, value, size_ret);
  return name == CL_DEVICE_NAME ? give("board GPU", sizeof "board GPU", value, size_ret)
                                : CL_INVALID_VALUE;
}
