/* A `device_global` lives in the program that was built, which for ESIMD code is its remainder. */
#include "opencl.h"

static cl_int (*real_write)(cl_command_queue, cl_program, const char *, cl_bool, size_t, size_t, const void *,
                            cl_uint, const cl_event *, cl_event *);
static cl_int (*real_read)(cl_command_queue, cl_program, const char *, cl_bool, size_t, size_t, void *,
                           cl_uint, const cl_event *, cl_event *);
static cl_int (*real_locate)(cl_device_id, cl_program, const char *, size_t *, void **);

static cl_int write_global(cl_command_queue queue, cl_program program, const char *name, cl_bool blocking,
                           size_t size, size_t offset, const void *data, cl_uint count, const cl_event *after,
                           cl_event *event) {
  return real_write(queue, runnable_program(program), name, blocking, size, offset, data, count, after,
                    event);
}

static cl_int read_global(cl_command_queue queue, cl_program program, const char *name, cl_bool blocking,
                          size_t size, size_t offset, void *data, cl_uint count, const cl_event *after,
                          cl_event *event) {
  return real_read(queue, runnable_program(program), name, blocking, size, offset, data, count, after, event);
}

static cl_int locate_global(cl_device_id device, cl_program program, const char *name, size_t *size,
                            void **address) {
  return real_locate(device, runnable_program(program), name, size, address);
}

const struct extension device_global_extensions[] = {
    {"clEnqueueWriteGlobalVariableINTEL", write_global, &real_write},
    {"clEnqueueReadGlobalVariableINTEL", read_global, &real_read},
    {"clGetDeviceGlobalVariablePointerINTEL", locate_global, &real_locate},
    {0},
};
