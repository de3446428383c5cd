/* An application keeps the program that it made from SPIR-V. If that holds ESIMD code or is to run as machine
   code, the runtime never builds it: we build an image of it instead. */
#include <stdlib.h>
#include <string.h>

#include "opencl.h"

typedef void (*build_callback)(cl_program, void *);

struct program {
  struct record record;
  struct bytes spirv; /* or a GPU binary, if that is to run as it is */
  bool is_ours, has_large_registers;
  char *options;       /* with which it was compiled */
  struct image *image; /* null until it is built */
};

static cl_program create_from_spirv(cl_context context, const void *spirv, size_t size, cl_int *error) {
  if (!spirv) return fail_with(CL_INVALID_VALUE, error);
  struct bytes copy = copy_bytes(spirv, size);
  if (settings.target.mode == MODE_IR || (settings.target.mode == MODE_COMPARE && !needs_translation(copy)))
    esimd_name_language(copy.data, size);
  cl_program handle = next.clCreateProgramWithIL(context, copy.data, size, error);
  if (!handle) return free(copy.data), NULL;
  struct program *program = allocate(1, sizeof *program);
  program->spirv = copy;
  program->is_ours = settings.target.mode == MODE_BINARY || needs_translation(program->spirv);
  add_record(&program->record, handle);
  return handle;
}

/* Any program of the runtime's will do as a handle for one that it never builds. */
static cl_program add_own_program(cl_context context, struct program like, cl_int *error) {
  cl_program handle = next.clCreateProgramWithSource(context, 1, &(const char *){" "}, NULL, error);
  like.is_ours = true;
  if (handle) add_record(duplicate(&like, sizeof like), handle);
  else free(like.spirv.data), release_image(like.image);
  return handle;
}

/* A binary that was compiled ahead of time for a GPU usually keeps the SPIR-V that it came from. */
static cl_program create_from_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries, cl_int *statuses,
                                     cl_int *error) {
  struct bytes binary = {0};
  if (count && sizes && binaries) binary = (struct bytes){(char *)binaries[0], sizes[0]};
  if (!binary.data || !is_gpu_binary(binary))
    return next.clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, error);
  static const char large[] = "grf_count:       256"; /* in its .ze_info */
  struct bytes spirv = spirv_in_gpu_binary(binary);
  if (settings.target.mode == MODE_BINARY ||
      (settings.target.mode == MODE_COMPARE && needs_translation(spirv)))
    spirv.size = 0;
  cl_program handle =
      spirv.size
          ? create_from_spirv(context, spirv.data, spirv.size, error)
          : add_own_program(context, (struct program){.spirv = copy_bytes(binary.data, binary.size)}, error);
  struct program *program = find_record(handle);
  if (program) program->has_large_registers = memmem(binary.data, binary.size, large, strlen(large));
  for (cl_uint i = 0; statuses && i < count; i++) statuses[i] = handle ? CL_SUCCESS : CL_INVALID_BINARY;
  return handle;
}

static cl_int set_specialization_constant(cl_program handle, cl_uint id, size_t size, const void *value) {
  struct program *program = find_record(handle);
  if (program && value && size) specialize(program->spirv, id, value, size);
  if (program && program->is_ours) return value && size ? CL_SUCCESS : CL_INVALID_VALUE;
  return next.clSetProgramSpecializationConstant(handle, id, size, value);
}

/* Drops the options of the GPU compilers, at which the CPU runtime would stop. */
static char *cpu_options(const char *options) {
  static const char *const gpu_only[] = {
      "-ze-", "-cl-intel-", "-vc-", "-doubleGRF", "-disable-finalizer-msg", "-ftarget-"};
  char *kept = format("%s", options ? options : "");
  for (char *word = kept; *(word += strspn(word, " ")); word += strcspn(word, " "))
    for (size_t i = 0; i < LENGTH(gpu_only); i++)
      if (strncmp(word, gpu_only[i], strlen(gpu_only[i])) == 0) {
        memset(word, ' ', strcspn(word, " "));
        break;
      }
  return kept;
}

static bool asks_for_large_registers(const char *options) {
  static const char *const spellings[] = {"-doubleGRF", "-ze-opt-large-register-file", "-256-GRF-per-thread",
                                          "-ze-exp-register-file-size=256"};
  for (size_t i = 0; options && i < LENGTH(spellings); i++)
    if (strstr(options, spellings[i])) return true;
  return false;
}

static cl_context context_of(cl_program handle) {
  cl_context context = NULL;
  next.clGetProgramInfo(handle, CL_PROGRAM_CONTEXT, sizeof context, &context, NULL);
  return context;
}

static struct image *build_or_refuse(cl_context context, const char *options, const struct bytes *inputs,
                                     unsigned count) {
  struct image *image = build_image(&settings.target, context, options ?: "", inputs, count);
  if (*image->error) refuse(image->error);
  return image;
}

static cl_int build(cl_program handle, cl_uint count, const cl_device_id *devices, const char *options,
                    build_callback notify, void *user_data) {
  struct program *program = find_record(handle);
  if (!program || !program->is_ours) {
    char *kept = cpu_options(options);
    cl_int status = next.clBuildProgram(handle, count, devices, kept, notify, user_data);
    free(kept);
    return status;
  }
  if (program->spirv.size) {
    release_image(program->image);
    program->image = build_or_refuse(context_of(handle), options, &program->spirv, 1);
    program->image->has_large_registers = program->has_large_registers || asks_for_large_registers(options);
  }
  if (notify) notify(handle, user_data);
  return *program->image->error ? CL_BUILD_PROGRAM_FAILURE : CL_SUCCESS;
}

/* ESIMD code is translated when it is linked, together with all that it is linked to. */
static cl_int compile(cl_program handle, cl_uint count, const cl_device_id *devices, const char *options,
                      cl_uint header_count, const cl_program *headers, const char **header_names,
                      build_callback notify, void *user_data) {
  struct program *program = find_record(handle);
  if (program && program->is_ours) {
    free(program->options);
    program->options = format("%s", options ?: "");
    if (notify) notify(handle, user_data);
    return CL_SUCCESS;
  }
  char *kept = cpu_options(options);
  cl_int status = next.clCompileProgram(handle, count, devices, kept, header_count, headers, header_names,
                                        notify, user_data);
  free(kept);
  return status;
}

static cl_program link_own(cl_context context, cl_uint count, const cl_program *inputs, const char *options) {
  struct bytes images[count], all_options = copy_bytes(options, options ? strlen(options) : 0);
  bool is_large = false;
  for (cl_uint i = 0; i < count; i++) {
    struct program *input = find_record(inputs[i]);
    if (!input || !input->spirv.size) {
      refuse("error: ESIMD code can be linked only with programs that were made from SPIR-V");
      return free(all_options.data), NULL;
    }
    images[i] = input->spirv;
    is_large |= input->has_large_registers;
    if (input->options)
      append(&all_options, " ", 1), append(&all_options, input->options, strlen(input->options));
  }
  append(&all_options, "", 1);
  struct image *image = build_or_refuse(context, all_options.data, images, count);
  image->has_large_registers = is_large || asks_for_large_registers(all_options.data);
  free(all_options.data);
  if (!*image->error) return add_own_program(context, (struct program){.image = image}, NULL);
  release_image(image);
  return NULL;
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
  free(kept);
  return linked;
}

struct image *image_of(cl_program handle) {
  struct program *program = find_record(handle);
  return program && program->image && !*program->image->error ? program->image : NULL;
}

cl_program runnable_program(cl_program handle) {
  struct image *image = image_of(handle);
  return image && image->remainder ? image->remainder : handle;
}

/* With a semicolon before each. */
static struct bytes kernel_names(const struct image *image) {
  struct bytes names = {0};
  size_t size = 0;
  for (uint32_t i = 0; i < image->kernel_count; i++)
    append(&names, ";", 1), append(&names, image->kernels[i].symbol, strlen(image->kernels[i].symbol));
  if (image->remainder) next.clGetProgramInfo(image->remainder, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size);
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
    return answer(image->error, strlen(image->error) + 1, room, out, size_out);
  if (name == CL_PROGRAM_BUILD_STATUS && *image->error)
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
    free(program->spirv.data);
    free(program->options);
    free(program);
  }
  return next.clReleaseProgram(handle);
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
    {0},
};
