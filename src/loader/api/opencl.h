// The system's OpenCL headers with every version switched on, and what older headers lack.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_1_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#define CL_USE_DEPRECATED_OPENCL_3_0_APIS

#include <CL/cl.h>
#include <CL/cl_egl.h>
#include <CL/cl_ext.h>
#include <CL/cl_gl.h>

#include <cstdint>

struct ID3D10Buffer;
struct ID3D10Texture2D;
struct ID3D10Texture3D;
struct ID3D11Buffer;
struct ID3D11Texture2D;
struct ID3D11Texture3D;

namespace cleat {

using ContextErrorCallback = void(CL_CALLBACK*)(const char*, const void*, size_t, void*);
using ContextCallback = void(CL_CALLBACK*)(cl_context, void*);
using MemCallback = void(CL_CALLBACK*)(cl_mem, void*);
using ProgramCallback = void(CL_CALLBACK*)(cl_program, void*);
using EventCallback = void(CL_CALLBACK*)(cl_event, cl_int, void*);
using SvmFreeCallback = void(CL_CALLBACK*)(cl_command_queue, cl_uint, void**, void*);
using NativeKernel = void(CL_CALLBACK*)(void*);

// cl_khr_icd
using IcdGetPlatformIds = cl_int(CL_API_CALL*)(cl_uint, cl_platform_id*, cl_uint*);

// cl_khr_icd 2.0. The tag spells "OPENCL31"; 32-bit systems keep its low half.
inline constexpr auto icd2_tag = static_cast<uintptr_t>(0x4F50454E434C3331);
using IcdGetFunctionAddress = void*(CL_API_CALL*)(cl_platform_id, const char*);
using IcdSetDispatchData = cl_int(CL_API_CALL*)(cl_platform_id, void*);

// cl_loader_layers
inline constexpr cl_uint layer_api_version_query = 0x4240;
inline constexpr cl_uint layer_name_query = 0x4241;
inline constexpr cl_uint layer_api_version = 100;
using GetLayerInfo = cl_int(CL_API_CALL*)(cl_uint, size_t, void*, size_t*);
using InitLayer = cl_int(CL_API_CALL*)(cl_uint, void* const*, cl_uint*, void* const**);
using InitLayerWithProperties = cl_int(CL_API_CALL*)(cl_uint, void* const*, cl_uint*, void* const**,
                                                     const cl_ulong*);
using DeinitLayer = cl_int(CL_API_CALL*)();

}  // namespace cleat
