#include "loader/dispatch/fallbacks.h"

#include <algorithm>
#include <cstdio>

#include "loader/dispatch/handles.h"
#include "loader/dispatch/vetting.h"

namespace cleat {
namespace {

// Calls through the table of the leading handle.
template <size_t Slot, class First, class... Rest>
auto driver_call(First handle, Rest... rest) {
  return function_in<Slot>(table_for(handle, Slot)->slots)(handle, rest...);
}

bool is_native(const void* handle, size_t index) {
  return table_for(handle, index)->source[index] == SlotSource::native;
}

// For arguments that no other call can express.
cl_int inexpressible(size_t index, const void* handle) {
  return report_missing(*table_for(handle, index), index);
}

std::nullptr_t no_object(cl_int code, cl_int* error) {
  if (error != nullptr) *error = code;
  return nullptr;
}

// Devices

template <size_t Slot>
Function<Slot> own_sub_device_call(const Table& table) {
  return reinterpret_cast<Function<Slot>>(table.sub_device_calls[Slot - slot::clCreateSubDevices]);
}

// Success shows that the 1.2 slots of a driver that declares less are real.
cl_int CL_API_CALL create_sub_devices(cl_device_id device,
                                      const cl_device_partition_property* partition,
                                      cl_uint capacity, cl_device_id* devices, cl_uint* count) {
  const Table& table = *table_for(device, slot::clCreateSubDevices);
  const cl_int code = own_sub_device_call<slot::clCreateSubDevices>(table)(
      device, partition, capacity, devices, count);
  if (code == CL_SUCCESS) std::atomic_ref(table.owner->made_sub_devices).store(true);
  return code;
}

template <size_t Slot, size_t ExtensionSlot>
cl_int CL_API_CALL count_device_reference(cl_device_id device) {
  const Table& table = *table_for(device, Slot);
  const auto own = own_sub_device_call<Slot>(table);
  if (own != nullptr && std::atomic_ref(table.owner->made_sub_devices).load()) return own(device);
  // Only sub-devices are counted.
  cl_device_id parent = nullptr;
  const bool is_sub_device =
      is_native(device, ExtensionSlot) && is_native(device, slot::clGetDeviceInfo) &&
      driver_call<slot::clGetDeviceInfo>(device, cl_device_info{CL_DEVICE_PARENT_DEVICE_EXT},
                                         sizeof(void*), &parent, nullptr) == CL_SUCCESS &&
      parent != nullptr && parent != device;
  return is_sub_device ? driver_call<ExtensionSlot>(device) : CL_SUCCESS;
}

cl_int CL_API_CALL ignore_unload_hint(cl_platform_id /*platform*/) { return CL_SUCCESS; }

void* CL_API_CALL look_up_without_platform(cl_platform_id platform, const char* name) {
  constexpr size_t index = slot::clGetExtensionFunctionAddress;
  const Table& table = *table_for(platform, index);
  const auto look_up = table.source[index] == SlotSource::native ? function_in<index>(table.slots)
                                                                 : table.owner->get_function;
  return look_up != nullptr ? look_up(name) : nullptr;
}

// Images and buffers

cl_mem CL_API_CALL image_by_dimension(cl_context context, cl_mem_flags flags,
                                      const cl_image_format* format, const cl_image_desc* shape,
                                      void* host, cl_int* error) {
  if (shape == nullptr) return no_object(CL_INVALID_IMAGE_DESCRIPTOR, error);
  const bool plain =
      shape->buffer == nullptr && shape->num_mip_levels == 0 && shape->num_samples == 0;
  if (plain && shape->image_type == CL_MEM_OBJECT_IMAGE2D) {
    return driver_call<slot::clCreateImage2D>(context, flags, format, shape->image_width,
                                              shape->image_height, shape->image_row_pitch, host,
                                              error);
  }
  if (plain && shape->image_type == CL_MEM_OBJECT_IMAGE3D) {
    return driver_call<slot::clCreateImage3D>(
        context, flags, format, shape->image_width, shape->image_height, shape->image_depth,
        shape->image_row_pitch, shape->image_slice_pitch, host, error);
  }
  return no_object(inexpressible(slot::clCreateImage, context), error);
}

cl_image_desc image_shape(cl_mem_object_type type, size_t width, size_t height, size_t row_pitch) {
  cl_image_desc shape{};
  shape.image_type = type;
  shape.image_width = width;
  shape.image_height = height;
  shape.image_row_pitch = row_pitch;
  return shape;
}

cl_mem CL_API_CALL image_2d(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                            size_t width, size_t height, size_t row_pitch, void* host,
                            cl_int* error) {
  const auto shape = image_shape(CL_MEM_OBJECT_IMAGE2D, width, height, row_pitch);
  return driver_call<slot::clCreateImage>(context, flags, format, &shape, host, error);
}

cl_mem CL_API_CALL image_3d(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                            size_t width, size_t height, size_t depth, size_t row_pitch,
                            size_t slice_pitch, void* host, cl_int* error) {
  if (depth <= 1) return no_object(CL_INVALID_IMAGE_SIZE, error);  // only the newer call allows 1
  auto shape = image_shape(CL_MEM_OBJECT_IMAGE3D, width, height, row_pitch);
  shape.image_depth = depth;
  shape.image_slice_pitch = slice_pitch;
  return driver_call<slot::clCreateImage>(context, flags, format, &shape, host, error);
}

// 0 for the targets that the older calls do not take.
int texture_dimensions(cl_GLenum target) {
  constexpr cl_GLenum texture_2d = 0x0DE1;
  constexpr cl_GLenum texture_3d = 0x806F;
  constexpr cl_GLenum rectangle = 0x84F5;
  constexpr cl_GLenum first_cube_face = 0x8515;
  if (target == texture_3d) return 3;
  return target == texture_2d || target == rectangle || target - first_cube_face < 6 ? 2 : 0;
}

cl_mem CL_API_CALL texture_by_dimension(cl_context context, cl_mem_flags flags, cl_GLenum target,
                                        cl_GLint level, cl_GLuint texture, cl_int* error) {
  switch (texture_dimensions(target)) {
    case 2:
      return driver_call<slot::clCreateFromGLTexture2D>(context, flags, target, level, texture,
                                                        error);
    case 3:
      return driver_call<slot::clCreateFromGLTexture3D>(context, flags, target, level, texture,
                                                        error);
    default:
      return no_object(inexpressible(slot::clCreateFromGLTexture, context), error);
  }
}

template <int Dimensions>
cl_mem CL_API_CALL texture_of(cl_context context, cl_mem_flags flags, cl_GLenum target,
                              cl_GLint level, cl_GLuint texture, cl_int* error) {
  if (texture_dimensions(target) != Dimensions) return no_object(CL_INVALID_VALUE, error);
  return driver_call<slot::clCreateFromGLTexture>(context, flags, target, level, texture, error);
}

template <size_t Slot, size_t PlainSlot, class... Rest>
cl_mem CL_API_CALL without_properties(cl_context context, const cl_mem_properties* properties,
                                      Rest... rest) {
  if (properties == nullptr || *properties == 0) return driver_call<PlainSlot>(context, rest...);
  return fail_with<cl_mem>(inexpressible(Slot, context), rest...);
}

// Queues and samplers

// Fills in the `values` of `keys` from a list. Fails on a key that is unknown or repeated.
template <size_t Count>
cl_int read_properties(const cl_ulong* list, const std::array<cl_ulong, Count>& keys,
                       std::array<cl_ulong, Count>& values, size_t index, cl_context context) {
  std::array<bool, Count> seen{};
  for (; list != nullptr && *list != 0; list += 2) {
    const auto at = static_cast<size_t>(std::find(keys.begin(), keys.end(), *list) - keys.begin());
    if (at == Count) return inexpressible(index, context);
    if (seen[at] || list[1] > UINT32_MAX) return CL_INVALID_VALUE;
    seen[at] = true;
    values[at] = list[1];
  }
  return CL_SUCCESS;
}

constexpr cl_ulong host_queue_bits =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

cl_command_queue CL_API_CALL queue_from_list(cl_context context, cl_device_id device,
                                             const cl_queue_properties* list, cl_int* error) {
  constexpr size_t index = slot::clCreateCommandQueueWithProperties;
  std::array<cl_ulong, 1> bits{};
  cl_int code = read_properties<1>(list, {CL_QUEUE_PROPERTIES}, bits, index, context);
  if (code == CL_SUCCESS && (bits[0] & ~host_queue_bits) != 0) code = inexpressible(index, context);
  if (code != CL_SUCCESS) return no_object(code, error);
  return driver_call<slot::clCreateCommandQueue>(context, device, bits[0], error);
}

cl_command_queue CL_API_CALL queue_from_bits(cl_context context, cl_device_id device,
                                             cl_command_queue_properties bits, cl_int* error) {
  if ((bits & ~host_queue_bits) != 0) return no_object(CL_INVALID_VALUE, error);
  const std::array<cl_ulong, 3> list = {CL_QUEUE_PROPERTIES, bits, 0};
  return driver_call<slot::clCreateCommandQueueWithProperties>(context, device, list.data(), error);
}

constexpr std::array<cl_ulong, 3> sampler_keys = {
    CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE};

cl_sampler CL_API_CALL sampler_from_list(cl_context context, const cl_sampler_properties* list,
                                         cl_int* error) {
  std::array<cl_ulong, 3> values = {CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST};
  const cl_int code =
      read_properties(list, sampler_keys, values, slot::clCreateSamplerWithProperties, context);
  if (code != CL_SUCCESS) return no_object(code, error);
  return driver_call<slot::clCreateSampler>(context, static_cast<cl_bool>(values[0]),
                                            static_cast<cl_addressing_mode>(values[1]),
                                            static_cast<cl_filter_mode>(values[2]), error);
}

cl_sampler CL_API_CALL sampler_from_values(cl_context context, cl_bool normalized,
                                           cl_addressing_mode addressing, cl_filter_mode filter,
                                           cl_int* error) {
  const std::array<cl_ulong, 7> list = {
      sampler_keys[0], normalized, sampler_keys[1], addressing, sampler_keys[2], filter, 0};
  return driver_call<slot::clCreateSamplerWithProperties>(context, list.data(), error);
}

// Markers, barriers and tasks

bool runs_out_of_order(cl_command_queue queue) {
  cl_command_queue_properties bits = 0;
  driver_call<slot::clGetCommandQueueInfo>(queue, cl_command_queue_info{CL_QUEUE_PROPERTIES},
                                           sizeof bits, &bits, nullptr);
  return (bits & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
}

cl_int enqueue_marker(cl_command_queue queue, cl_event* event) {
  if (event != nullptr) return driver_call<slot::clEnqueueMarker>(queue, event);
  cl_event unwanted = nullptr;  // the older call insists on returning one
  const cl_int code = driver_call<slot::clEnqueueMarker>(queue, &unwanted);
  if (code == CL_SUCCESS && table_for(unwanted, slot::clReleaseEvent) != nullptr) {
    driver_call<slot::clReleaseEvent>(unwanted);
  }
  return code;
}

template <size_t Slot>
cl_int CL_API_CALL with_wait_list(cl_command_queue queue, cl_uint count, const cl_event* events,
                                  cl_event* event) {
  if ((count == 0) != (events == nullptr)) return CL_INVALID_EVENT_WAIT_LIST;
  constexpr bool is_barrier = Slot == slot::clEnqueueBarrierWithWaitList;
  const bool needs_marker = !is_barrier || event != nullptr;
  // The older marker waits for every earlier command, and the older wait holds up every later
  // one. Only an in-order queue does both anyway.
  if (needs_marker &&
      (!is_native(queue, slot::clEnqueueMarker) || (count != 0 && runs_out_of_order(queue)))) {
    return inexpressible(Slot, queue);
  }
  cl_int code = CL_SUCCESS;
  if (count != 0) {
    code = driver_call<slot::clEnqueueWaitForEvents>(queue, count, events);
  } else if (is_barrier) {
    code = driver_call<slot::clEnqueueBarrier>(queue);
  }
  if (code != CL_SUCCESS) return code == CL_INVALID_EVENT ? CL_INVALID_EVENT_WAIT_LIST : code;
  return needs_marker ? enqueue_marker(queue, event) : CL_SUCCESS;
}

cl_int CL_API_CALL plain_marker(cl_command_queue queue, cl_event* event) {
  if (event == nullptr) return CL_INVALID_VALUE;
  return driver_call<slot::clEnqueueMarkerWithWaitList>(queue, 0U, nullptr, event);
}

cl_int CL_API_CALL plain_barrier(cl_command_queue queue) {
  return driver_call<slot::clEnqueueBarrierWithWaitList>(queue, 0U, nullptr, nullptr);
}

cl_int CL_API_CALL wait_in_queue(cl_command_queue queue, cl_uint count, const cl_event* events) {
  if (count == 0 || events == nullptr) return CL_INVALID_VALUE;
  const cl_int code =
      driver_call<slot::clEnqueueBarrierWithWaitList>(queue, count, events, nullptr);
  return code == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : code;
}

cl_int CL_API_CALL task_as_range(cl_command_queue queue, cl_kernel kernel, cl_uint count,
                                 const cl_event* events, cl_event* event) {
  const size_t one = 1;
  return driver_call<slot::clEnqueueNDRangeKernel>(queue, kernel, 1U, nullptr, &one, &one, count,
                                                   events, event);
}

class Completion {
 public:
  explicit Completion(Table& table) : table_(table) {}

  // Uses `fallback` if the slot is missing and the driver has one of `sources`, or needs none.
  template <size_t Slot>
  void offer(Function<Slot> fallback, std::initializer_list<size_t> sources = {}) {
    offer(Slot, address_of(fallback), sources);
  }

  void offer(size_t index, void* fallback, std::initializer_list<size_t> sources) {
    const auto present = [&](size_t source) { return has(source); };
    if (has(index) || fallback == nullptr) return;
    if (sources.size() != 0 && std::none_of(sources.begin(), sources.end(), present)) return;
    table_.slots[index] = fallback;
    table_.source[index] = SlotSource::fallback;
  }

 private:
  bool has(size_t index) const { return table_.source[index] != SlotSource::missing; }

  Table& table_;
};

}  // namespace

void add_fallbacks(Table& table) {
  // C++ wrappers call these two on every device, and old drivers have garbage there.
  if (table.owner->version_known && table.owner->declared < Block::v1_2) {
    for (size_t index = slot::clCreateSubDevices; index <= slot::clReleaseDevice; ++index) {
      if (table.source[index] != SlotSource::native) continue;
      table.sub_device_calls[index - slot::clCreateSubDevices] = table.slots[index];
      if (index == slot::clCreateSubDevices) table.slots[index] = address_of(create_sub_devices);
    }
    table.source[slot::clRetainDevice] = table.source[slot::clReleaseDevice] = SlotSource::missing;
  }
  Completion add(table);
  add.offer<slot::clRetainDevice>(
      count_device_reference<slot::clRetainDevice, slot::clRetainDeviceEXT>);
  add.offer<slot::clReleaseDevice>(
      count_device_reference<slot::clReleaseDevice, slot::clReleaseDeviceEXT>);
  add.offer<slot::clGetPlatformInfo>(table.owner->get_platform_info);
  add.offer<slot::clUnloadPlatformCompiler>(ignore_unload_hint);
  add.offer<slot::clGetExtensionFunctionAddressForPlatform>(look_up_without_platform);
  add.offer<slot::clEnqueueTask>(task_as_range, {slot::clEnqueueNDRangeKernel});

  // Older calls from newer ones
  add.offer<slot::clCreateImage2D>(image_2d, {slot::clCreateImage});
  add.offer<slot::clCreateImage3D>(image_3d, {slot::clCreateImage});
  add.offer<slot::clCreateFromGLTexture2D>(texture_of<2>, {slot::clCreateFromGLTexture});
  add.offer<slot::clCreateFromGLTexture3D>(texture_of<3>, {slot::clCreateFromGLTexture});
  add.offer<slot::clEnqueueMarker>(plain_marker, {slot::clEnqueueMarkerWithWaitList});
  add.offer<slot::clEnqueueBarrier>(plain_barrier, {slot::clEnqueueBarrierWithWaitList});
  add.offer<slot::clEnqueueWaitForEvents>(wait_in_queue, {slot::clEnqueueBarrierWithWaitList});
  add.offer<slot::clCreateCommandQueue>(queue_from_bits,
                                        {slot::clCreateCommandQueueWithProperties});
  add.offer<slot::clCreateSampler>(sampler_from_values, {slot::clCreateSamplerWithProperties});

  // Newer calls from older ones. These come second, so that no two fallbacks serve each other.
  add.offer<slot::clCreateImage>(image_by_dimension,
                                 {slot::clCreateImage2D, slot::clCreateImage3D});
  add.offer<slot::clCreateFromGLTexture>(
      texture_by_dimension, {slot::clCreateFromGLTexture2D, slot::clCreateFromGLTexture3D});
  add.offer<slot::clEnqueueMarkerWithWaitList>(with_wait_list<slot::clEnqueueMarkerWithWaitList>,
                                               {slot::clEnqueueMarker});
  add.offer<slot::clEnqueueBarrierWithWaitList>(
      with_wait_list<slot::clEnqueueBarrierWithWaitList>,
      {slot::clEnqueueBarrier, slot::clEnqueueWaitForEvents});
  add.offer<slot::clCreateCommandQueueWithProperties>(queue_from_list,
                                                      {slot::clCreateCommandQueue});
  add.offer<slot::clCreateSamplerWithProperties>(sampler_from_list, {slot::clCreateSampler});
  add.offer<slot::clCreateBufferWithProperties>(
      without_properties<slot::clCreateBufferWithProperties, slot::clCreateBuffer>,
      {slot::clCreateBuffer});
  add.offer<slot::clCreateImageWithProperties>(
      without_properties<slot::clCreateImageWithProperties, slot::clCreateImage>,
      {slot::clCreateImage});

  add.offer(slot::clGetKernelSubGroupInfo, table.slots[slot::clGetKernelSubGroupInfoKHR],
            {slot::clGetKernelSubGroupInfoKHR});
}

void* khr_form(const Table& table, size_t index) {
  constexpr std::array<size_t, 3> with_khr_form = {slot::clGetKernelSubGroupInfo,
                                                   slot::clCreateProgramWithIL,
                                                   slot::clGetKernelSuggestedLocalWorkSize};
  const auto place =
      static_cast<size_t>(std::ranges::find(with_khr_form, index) - with_khr_form.begin());
  const TableOwner& owner = *table.owner;
  if (place == with_khr_form.size() || owner.platform == nullptr || owner.strict) return nullptr;
  auto& known = table.khr_forms[place];
  void* const none = &known;
  void* function = known.load();
  if (function == nullptr) {
    std::array<char, 64> name{};
    std::snprintf(name.data(), name.size(), "%sKHR", name_of[index]);
    constexpr size_t look_up = slot::clGetExtensionFunctionAddressForPlatform;
    function = table.source[look_up] == SlotSource::native
                   ? function_in<look_up>(table.slots)(owner.platform, name.data())
                   : owner.get_function(name.data());
    if (if_driver_code(function, owner, true) == nullptr) function = none;
    known = function;
  }
  return function == none ? nullptr : function;
}

}  // namespace cleat
