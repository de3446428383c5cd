/* An application keeps the program that it made from SPIR-V. If that holds ESIMD code, is checked or is to
   run as machine code, the runtime never builds it: we build an image of it instead. */
#include "opencl/opencl.h"

typedef void (*build_callback)(cl_program, void *);

struct program {
  struct record record;
  struct bytes code;      /* SPIR-V or a GPU binary */
  struct bytes constants; /* each specialization constant's id, and its value as a string */
  bool is_ours;
  char *options;       /* with which it was compiled */
  struct image *image; /* null until it is built */
};

/* Any program of the runtime's will do as a handle for one that it never builds. */
static cl_program add_program(cl_context context, struct bytes spirv, struct program like, cl_int *error) {
  cl_program handle = spirv.size
                          ? next.clCreateProgramWithIL(context, spirv.data, spirv.size, error)
                          : next.clCreateProgramWithSource(context, 1, &(const char *){" "}, NULL, error);
  if (handle)
    like.code.data = duplicate(like.code.data, like.code.size),
    add_record(duplicate(&like, sizeof like), handle);
  else release_image(like.image);
  return handle;
}

/* The server says whether we build it, and gives the SPIR-V that the runtime is to see. If neither, it is
   none of our business. */
static cl_program create(cl_context context, struct bytes code, bool *is_known, cl_int *error) {
  struct bytes answer = required(ASK(REQUEST_ROUTE, text_bytes(settings.target.options), code)),
               rest = answer;
  struct program like = {.code = code, .is_ours = read_number(&rest)};
  struct bytes spirv = read_string(&rest);
  cl_program handle =
      (*is_known = like.is_ours || spirv.size) ? add_program(context, spirv, like, error) : NULL;
  return free(answer.data), handle;
}

static cl_program create_from_spirv(cl_context context, const void *spirv, size_t size, cl_int *error) {
  bool is_known = false;
  cl_program handle = spirv ? create(context, (struct bytes){(char *)spirv, size}, &is_known, error) : NULL;
  return is_known ? handle : next.clCreateProgramWithIL(context, spirv, size, error);
}

static cl_program create_from_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries, cl_int *statuses,
                                     cl_int *error) {
  bool is_known = false, is_given = count && sizes && binaries && *binaries;
  cl_program handle =
      is_given ? create(context, (struct bytes){(char *)*binaries, *sizes}, &is_known, error) : NULL;
  if (!is_known)
    return next.clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, error);
  for (cl_uint i = 0; statuses && i < count; i++) statuses[i] = handle ? CL_SUCCESS : CL_INVALID_BINARY;
  return handle;
}

static cl_int set_specialization_constant(cl_program handle, cl_uint id, size_t size, const void *value) {
  struct program *program = find_record(handle);
  if (program && value && size)
    append(&program->constants, &(uint64_t){id}, sizeof(uint64_t)),
        append_string(&program->constants, value, size);
  if (program && program->is_ours) return value && size ? CL_SUCCESS : CL_INVALID_VALUE;
  return next.clSetProgramSpecializationConstant(handle, id, size, value);
}

/* Without those of the GPU compilers, at which the CPU runtime would stop. The caller frees them. */
static char *cpu_options(const char *options) {
  return required(ASK(REQUEST_CPU_OPTIONS, text_bytes(options))).data;
}

static struct image *build_or_refuse(cl_context context, struct bytes inputs) {
  struct image *image = build_image(settings.target, context, inputs);
  if (*image->module.error) refuse(image->module.error);
  return image;
}

static cl_int build(cl_program handle, cl_uint count, const cl_device_id *devices, const char *options,
                    build_callback notify, void *user_data) {
  struct program *program = find_record(handle);
  if (!program || !program->is_ours) {
    char *kept = cpu_options(options);
    cl_int status = next.clBuildProgram(handle, count, devices, kept, notify, user_data);
    return free(kept), status;
  }
  if (program->code.size) {
    struct bytes inputs = {0};
    cl_context context = NULL;
    next.clGetProgramInfo(handle, CL_PROGRAM_CONTEXT, sizeof context, &context, NULL);
    add_input(&inputs, options, program->constants, program->code);
    release_image(program->image);
    program->image = build_or_refuse(context, inputs);
  }
  if (notify) notify(handle, user_data);
  return *program->image->module.error ? CL_BUILD_PROGRAM_FAILURE : CL_SUCCESS;
}

/* ESIMD code is translated when it is linked, together with all that it is linked to. */
static cl_int compile(cl_program handle, cl_uint count, const cl_device_id *devices, const char *options,
                      cl_uint header_count, const cl_program *headers, const char **header_names,
                      build_callback notify, void *user_data) {
  struct program *program = find_record(handle);
  if (program && program->is_ours) {
    free(program->options), program->options = format("%s", options ?: "");
    if (notify) notify(handle, user_data);
    return CL_SUCCESS;
  }
  char *kept = cpu_options(options);
  cl_int status = next.clCompileProgram(handle, count, devices, kept, header_count, headers, header_names,
                                        notify, user_data);
  return free(kept), status;
}

static cl_program link_own(cl_context context, cl_uint count, const cl_program *handles,
                           const char *options) {
  struct bytes inputs = {0};
  add_input(&inputs, options, (struct bytes){0}, (struct bytes){0});
  for (cl_uint i = 0; i < count; i++) {
    struct program *input = find_record(handles[i]);
    if (!input || !input->code.size)
      return refuse_for(FINDING(LINK_WITHOUT_SPIRV), 0), free(inputs.data), NULL;
    add_input(&inputs, input->options, input->constants, input->code);
  }
  struct image *image = build_or_refuse(context, inputs);
  if (*image->module.error) return release_image(image), NULL;
  return add_program(context, (struct bytes){0}, (struct program){.is_ours = true, .image = image}, NULL);
}

static cl_program link(cl_context context, cl_uint device_count, const cl_device_id *devices,
                       const char *options, cl_uint count, const cl_program *inputs, build_callback notify,
                       void *user_data, cl_int *error) {
  for (cl_uint i = 0; inputs && i < count; i++) {
    struct program *input = find_record(inputs[i]);
    if (!input || !input->is_ours) continue;
    cl_program linked = link_own(context, count, inputs, options);
    if (error) *error = linked ? CL_SUCCESS : CL_LINK_PROGRAM_FAILURE;
    if (linked && notify) notify(linked, user_data);
    return linked;
  }
  char *kept = cpu_options(options);
  cl_program linked =
      next.clLinkProgram(context, device_count, devices, kept, count, inputs, notify, user_data, error);
  return free(kept), linked;
}

struct image *image_of(cl_program handle) {
  struct program *program = find_record(handle);
  return program && program->image && !*program->image->module.error ? program->image : NULL;
}

cl_program runnable_program(cl_program handle) {
  struct image *image = image_of(handle);
  return image && image->remainder ? image->remainder : handle;
}

/* With a semicolon before each. */
static struct bytes kernel_names(const struct image *image) {
  struct bytes names = {0};
  size_t size = 0;
  for (uint32_t i = 0; i < image->module.kernel_count; i++)
    append(&names, ";", 1),
        append(&names, image->module.kernels[i].symbol, strlen(image->module.kernels[i].symbol));
  if (has_other_kernels(image))
    next.clGetProgramInfo(image->remainder, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size);
  char *others = allocate(size + 2, 1);
  if (size > 1)
    *others = ';', next.clGetProgramInfo(image->remainder, CL_PROGRAM_KERNEL_NAMES, size, others + 1, NULL);
  append(&names, others, strlen(others) + 1);
  free(others);
  return names;
}

static cl_int get_info(cl_program handle, cl_program_info name, size_t room, void *out, size_t *size_out) {
  struct image *image = image_of(handle);
  if (!image || (name != CL_PROGRAM_NUM_KERNELS && name != CL_PROGRAM_KERNEL_NAMES))
    return next.clGetProgramInfo(handle, name, room, out, size_out);
  struct bytes names = kernel_names(image);
  size_t count = 0;
  for (size_t i = 0; i < names.size; i++) count += names.data[i] == ';';
  cl_int status = name == CL_PROGRAM_NUM_KERNELS
                      ? answer(&count, sizeof count, room, out, size_out)
                      : answer(names.data + !!count, names.size - !!count, room, out, size_out);
  free(names.data);
  return status;
}

static cl_int get_build_info(cl_program handle, cl_device_id device, cl_program_build_info name, size_t room,
                             void *out, size_t *size_out) {
  struct program *program = find_record(handle);
  const struct image *image = program ? program->image : NULL;
  if (!image) return next.clGetProgramBuildInfo(handle, device, name, room, out, size_out);
  if (name == CL_PROGRAM_BUILD_LOG)
    return answer(image->module.error, strlen(image->module.error) + 1, room, out, size_out);
  if (name == CL_PROGRAM_BUILD_STATUS && *image->module.error)
    return answer(&(cl_build_status){CL_BUILD_ERROR}, sizeof(cl_build_status), room, out, size_out);
  return next.clGetProgramBuildInfo(image->stubs ?: handle, device, name, room, out, size_out);
}

cl_int retain_program(cl_program handle) {
  retain_record(handle);
  return next.clRetainProgram(handle);
}

cl_int release_program(cl_program handle) {
  struct program *program = release_record(handle);
  if (program) {
    release_image(program->image);
    free(program->code.data), free(program->constants.data), free(program->options), free(program);
  }
  return next.clReleaseProgram(handle);
}

static cl_int (*real_locate_global)(cl_device_id, cl_program, const char *, size_t *, void **);

static cl_int locate_global(cl_device_id device, cl_program program, const char *name, size_t *size,
                            void **address) {
  return UNLOCKED(real_locate_global)(device, runnable_program(program), name, size, address);
}

void override_programs(cl_icd_dispatch *table) {
  table->clCreateProgramWithIL = create_from_spirv;
  table->clCreateProgramWithBinary = create_from_binary;
  table->clSetProgramSpecializationConstant = set_specialization_constant;
  table->clBuildProgram = build;
  table->clCompileProgram = compile;
  table->clLinkProgram = link;
  table->clGetProgramInfo = get_info;
  table->clGetProgramBuildInfo = get_build_info;
  table->clRetainProgram = retain_program;
  table->clReleaseProgram = release_program;
}

const struct extension program_extensions[] = {
    {"clCreateProgramWithILKHR", create_from_spirv, NULL},
    {"clSetProgramSpecializationConstant", set_specialization_constant, NULL},
    {"clGetDeviceGlobalVariablePointerINTEL", locate_global, &real_locate_global},
    {0},
};
