/* A driver that does nothing, so that a benchmark sees only the loader. With NULL_DRIVER_ICD2=N in
 * the environment it has N platforms and uses cl_khr_icd 2.0. With NULL_DRIVER_MANY it has 256. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <stdlib.h>
#include <string.h>

/* One object serves as a platform, its device, and everything made from it. */
static struct {
  cl_icd_dispatch* table;
  void* dispatch_data;
} objects[256];
static union {
  cl_icd_dispatch named;
  void* slots[150];
} table;

static cl_int succeed(void) { return CL_SUCCESS; }

static cl_int platform_info(cl_platform_id platform, cl_platform_info name, size_t size,
                            void* value, size_t* size_ret) {
  const char* text = name == CL_PLATFORM_VERSION ? "OpenCL 3.0 null" : "cl_khr_icd";
  (void)platform;
  if (size_ret != NULL) *size_ret = strlen(text) + 1;
  if (value != NULL && size > strlen(text)) memcpy(value, text, strlen(text) + 1);
  return CL_SUCCESS;
}

static cl_int device_ids(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                         cl_device_id* devices, cl_uint* count) {
  if ((type & CL_DEVICE_TYPE_CPU) == 0) return CL_DEVICE_NOT_FOUND;
  if (capacity > 0) *devices = (cl_device_id)platform;
  if (count != NULL) *count = 1;
  return CL_SUCCESS;
}

static cl_int platform_ids(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  const char* icd2 = getenv("NULL_DRIVER_ICD2");
  cl_uint total = icd2 != NULL && *icd2 == '2' ? 2 : 1;
  if (getenv("NULL_DRIVER_MANY") != NULL) total = 256;
  for (size_t slot = 0; slot < 150; ++slot) table.slots[slot] = (void*)succeed;
  table.named.clGetPlatformInfo = platform_info;
  table.named.clGetDeviceIDs = device_ids;
  if (icd2 != NULL) table.slots[0] = table.slots[31] = (void*)0x4F50454E434C3331;
  for (cl_uint index = 0; index < total && index < capacity; ++index) {
    objects[index].table = &table.named;
    platforms[index] = (cl_platform_id)&objects[index];
  }
  if (count != NULL) *count = total;
  return CL_SUCCESS;
}

static void* function_for_platform(cl_platform_id platform, const char* name) {
  (void)platform;
  if (strcmp(name, "clGetPlatformInfo") == 0) return (void*)platform_info;
  return strcmp(name, "clGetDeviceIDs") == 0 ? (void*)device_ids : (void*)succeed;
}

static cl_int set_dispatch_data(cl_platform_id platform, void* data) {
  objects[(void*)platform == (void*)objects ? 0 : 1].dispatch_data = data;
  return CL_SUCCESS;
}

void* clGetExtensionFunctionAddress(const char* name) {
  if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0) return (void*)platform_ids;
  if (strcmp(name, "clGetPlatformInfo") == 0) return (void*)platform_info;
  if (strcmp(name, "clIcdGetFunctionAddressForPlatformKHR") == 0) {
    return (void*)function_for_platform;
  }
  return strcmp(name, "clIcdSetPlatformDispatchDataKHR") == 0 ? (void*)set_dispatch_data : NULL;
}
