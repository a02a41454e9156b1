// Preloaded into an outside program, between it and the ICD loader. It treats all drivers alike.
//
//   INTERPOSE_MAX_ALLOC=BYTES  reports this allocation limit, four times as much memory and one
//                              compute unit, from which programs such as clpeak size their problems
//   INTERPOSE_CAPTURE=FOLDER   writes each program that is built to N.cl, its options to N.options
//   INTERPOSE_SKIP_LAUNCHES=1  launches no kernel, which leaves those that the driver runs itself
//   INTERPOSE_HOST_BUFFERS=1   asks for every buffer in host memory, so that Mesa need not draw
#include <CL/cl.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value,
                       size_t* written) {
  const cl_int status = NEXT(clGetDeviceInfo)(device, name, size, value, written);
  const char* limit = getenv("INTERPOSE_MAX_ALLOC");
  if (status != CL_SUCCESS || !value || !limit) return status;
  if (name == CL_DEVICE_MAX_MEM_ALLOC_SIZE) *(cl_ulong*)value = strtoull(limit, NULL, 10);
  if (name == CL_DEVICE_GLOBAL_MEM_SIZE) *(cl_ulong*)value = 4 * strtoull(limit, NULL, 10);
  if (name == CL_DEVICE_MAX_COMPUTE_UNITS) *(cl_uint*)value = 1;
  return status;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                      cl_int* status) {
  if (getenv("INTERPOSE_HOST_BUFFERS") && !(flags & CL_MEM_USE_HOST_PTR)) {
    flags |= CL_MEM_ALLOC_HOST_PTR;
  }
  return NEXT(clCreateBuffer)(context, flags, size, host, status);
}

static void save(const char* folder, int number, const char* suffix, const char* text) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%d.%s", folder, number, suffix);
  FILE* file = fopen(path, "we");
  if (!file || fputs(text, file) == EOF || fclose(file) != 0) {
    perror(path);
    exit(1);
  }
}

static void capture(const char* folder, cl_program program, const char* options) {
  static atomic_int count;
  size_t size = 0;
  NEXT(clGetProgramInfo)(program, CL_PROGRAM_SOURCE, 0, NULL, &size);
  char* source = size > 1 ? malloc(size) : NULL;
  if (source && NEXT(clGetProgramInfo)(program, CL_PROGRAM_SOURCE, size, source, NULL) == 0) {
    const int number = count++;
    save(folder, number, "cl", source);
    save(folder, number, "options", options ? options : "");
  }
  free(source);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                      const char* options, void (*notify)(cl_program, void*), void* data) {
  const char* folder = getenv("INTERPOSE_CAPTURE");
  if (folder) capture(folder, program, options);
  return NEXT(clBuildProgram)(program, count, devices, options, notify, data);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* items, const size_t* group,
                              cl_uint count, const cl_event* after, cl_event* done) {
  if (getenv("INTERPOSE_SKIP_LAUNCHES"))
    return NEXT(clEnqueueMarkerWithWaitList)(queue, count, after, done);
  return NEXT(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, items, group, count, after,
                                      done);
}
