/* Has the runtime build the stubs, once for each context. Their machine code is cached too. */
#include "opencl.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct stubs {
  struct stubs *next;
  cl_context context;
  cl_program program;
  unsigned references;
} *built;

static cl_program build(cl_context context, cl_uint count, const cl_device_id *devices, struct bytes code) {
  const unsigned char *binaries[count];
  size_t sizes[count];
  for (cl_uint i = 0; i < count; i++) binaries[i] = (unsigned char *)code.data, sizes[i] = code.size;
  cl_program program = next.clCreateProgramWithBinary(context, count, devices, sizes, binaries, NULL, NULL);
  if (!program || next.clBuildProgram(program, 0, NULL, "", NULL, NULL) == CL_SUCCESS) return program;
  next.clReleaseProgram(program);
  return NULL;
}

static cl_program build_with_cache(const struct target *target, cl_context context, cl_device_id device,
                                   struct bytes bitcode) {
  struct bytes code = load_entry(target, bitcode);
  cl_program program = code.data ? build(context, 1, &device, code) : NULL;
  if (!program && (program = build(context, 1, &device, bitcode)) &&
      !next.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof code.size, &code.size, NULL)) {
    code.data = reallocate(code.data, code.size, 1);
    if (!next.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof code.data, &code.data, NULL))
      store_entry(target, bitcode, code);
  }
  free(code.data);
  return program;
}

cl_program retain_stubs(const struct target *target, cl_context context, struct bytes bitcode,
                        cl_device_id *device) {
  cl_uint count = 1;
  next.clGetContextInfo(context, CL_CONTEXT_NUM_DEVICES, sizeof count, &count, NULL);
  cl_device_id devices[count];
  if (next.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL)) return NULL;
  *device = devices[0];
  take_lock(&lock);
  struct stubs *stubs = built;
  while (stubs && stubs->context != context) stubs = stubs->next;
  cl_program program = stubs        ? stubs->program
                       : count == 1 ? build_with_cache(target, context, *device, bitcode)
                                    : build(context, count, devices, bitcode);
  if (stubs) stubs->references++;
  else if (program) built = duplicate(&(struct stubs){built, context, program, 1}, sizeof *built);
  drop_lock();
  return program;
}

void release_stubs(cl_program program) {
  take_lock(&lock);
  struct stubs **link = &built;
  while ((*link)->program != program) link = &(*link)->next;
  struct stubs *stubs = *link;
  bool is_last = --stubs->references == 0;
  if (is_last) *link = stubs->next, free(stubs);
  drop_lock();
  if (is_last) next.clReleaseProgram(program);
}
