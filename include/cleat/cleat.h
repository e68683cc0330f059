/* Cleat's own functions: a device that really works, and what happened to each driver.
 *
 * They are fetched at run time, so that the program also runs on other loaders, where the
 * look-up gives NULL. Fetching them loads no driver.
 *
 *   clChooseDeviceCLEAT_fn choose = (clChooseDeviceCLEAT_fn)
 *       clGetExtensionFunctionAddressForPlatform(NULL, "clChooseDeviceCLEAT");
 *
 * Those with a param_value give a NUL-terminated UTF-8 report as clGet*Info does: call with
 * param_value NULL for the size, then with a buffer. The same flags give the same text, until the
 * next clChooseDeviceCLEAT. Every pointer of theirs may be NULL. They return CL_INVALID_VALUE for
 * an unknown flag or a buffer that is too small. Any function may return CL_OUT_OF_HOST_MEMORY.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef CLEAT_CLEAT_H
#define CLEAT_CLEAT_H

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using): this header is C */

/* The first device, in the order of the terms, that has built and run a kernel correctly in a child
 * process of this program. The terms are those of CLEAT_DEVICES, such as "gpu&opencl>=1.2,cpu", and
 * NULL means any. The user's rules and CLEAT_DEVICES still apply.
 * A pass is remembered, so a later start creates no process. Where no child can run, the first
 * match is given untested.
 * A failure protects the user's other programs. If this is the program's first OpenCL call, a
 * device that failed is not offered to it either.
 * time_limit_ms bounds all of this call's waiting for child processes, and for another thread's
 * start-up. It does not bound the time that drivers take to load and list their devices in this
 * process, so one that has begun to hang since its last pass stalls one start. Ending a child that
 * is stuck in the kernel can add a few seconds. With 0, the usual time-outs apply.
 * A step of a driver's that takes over two fifths of the limit counts as a hang, if another device
 * then works. Several threads may call this at once.
 * Returns CL_DEVICE_NOT_FOUND if no device matches, works or could be tried in time: the report
 * then says why. Returns CL_INVALID_VALUE if a term makes no sense, or device is NULL.
 * From Cleat 0.4 on. */
typedef cl_int(CL_API_CALL* clChooseDeviceCLEAT_fn)(const char* terms, cl_uint time_limit_ms,
                                                    cl_device_id* device);

/* 0 gives a short text that starts with the verdict. */
typedef cl_bitfield cl_report_flags_cleat;
/* JSON, always in full. */
#define CL_REPORT_JSON_CLEAT (1u << 0)
/* Text with every detail. */
#define CL_REPORT_VERBOSE_CLEAT (1u << 1)
/* Text with ANSI colours. */
#define CL_REPORT_COLOR_CLEAT (1u << 2)
/* If this call starts the loader, print no warnings: the caller will show the report. */
#define CL_REPORT_NO_WARNINGS_CLEAT (1u << 3)
/* Only the table of devices, as text or JSON. From Cleat 0.2 on. */
#define CL_REPORT_DEVICES_CLEAT (1u << 4)
/* Also say if the system's other programs get another loader, and what those of an active conda
 * environment get. From Cleat 0.2 on. */
#define CL_REPORT_SYSTEM_LOADER_CLEAT (1u << 5)

/* What happened in this process. Starts the loader if no call has yet.
 * num_devices receives the number of devices on offer.
 * Returns CL_INVALID_OPERATION from inside a driver's or layer's initialisation. */
typedef cl_int(CL_API_CALL* clGetLoaderReportCLEAT_fn)(cl_report_flags_cleat flags,
                                                       cl_uint* num_devices,
                                                       size_t param_value_size, void* param_value,
                                                       size_t* param_value_size_ret);

/* Called on the checking thread, with a line such as "waiting for intel.icd", when a driver has
 * taken over a second. */
typedef void(CL_CALLBACK* cl_check_progress_cleat)(const char* message, void* user_data);

/* Builds and runs a kernel on every device and verifies the result, in child processes only: no
 * driver is loaded into this one. The first call does the work, and later ones repeat its answer.
 * num_working receives the number of devices that work.
 * Returns CL_INVALID_OPERATION, and still gives the report, if no child could be started: the
 * devices are then unknown rather than broken. */
typedef cl_int(CL_API_CALL* clCheckDevicesCLEAT_fn)(cl_report_flags_cleat flags,
                                                    cl_check_progress_cleat progress,
                                                    void* user_data, cl_uint* num_working,
                                                    size_t param_value_size, void* param_value,
                                                    size_t* param_value_size_ret);

/* How many of the devices that work a value of CLEAT_DEVICES would choose, among those on offer.
 * Makes the check if it has not been made. Returns CL_INVALID_VALUE if a term makes no sense.
 * From Cleat 0.2 on. */
typedef cl_int(CL_API_CALL* clCountWorkingDevicesCLEAT_fn)(const char* terms, cl_uint* num_working);

/* As clCheckDevicesCLEAT, and the report also says of each of these terms of CLEAT_DEVICES whether
 * it matches a device that works. One that does not is the report's first line.
 * From Cleat 0.3 on. */
typedef cl_int(CL_API_CALL* clCheckRequiredDevicesCLEAT_fn)(
    const char* terms, cl_report_flags_cleat flags, cl_check_progress_cleat progress,
    void* user_data, cl_uint* num_working, size_t param_value_size, void* param_value,
    size_t* param_value_size_ret);

/* NOLINTEND(modernize-use-using) */

#ifdef __cplusplus
}
#endif

#endif
