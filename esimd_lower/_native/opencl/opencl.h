/* What the files that stand between a program and the OpenCL runtime share. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_ENABLE_BETA_EXTENSIONS
#include <CL/cl_icd.h>

#include "scheduler/launch.h"

/* dispatch.c */

extern cl_icd_dispatch below; /* the functions below this layer, to be called by way of `next` */
#define UNLOCKED(function) (holds_lock() ? die(FAILURE_LOCK_RULE) : (void)0, function)
#define next (*UNLOCKED(&below))

/* What esimd-run has asked for. They stay zero for the launches of launch.py. */
extern struct settings settings;
extern struct bytes device_answers;

/* A function that programs look up by name. `*real` is set to the runtime's before `ours` is handed out. */
struct extension {
  const char *name;
  void *ours;
  void *real;
};

/* Each file puts its functions into the dispatch table, and lists its extensions up to an empty row. */
bool is_too_large(size_t allocation);
void override_device(cl_icd_dispatch *table), override_programs(cl_icd_dispatch *table);
void override_kernels(cl_icd_dispatch *table), override_kernel_queries(cl_icd_dispatch *table);
void override_launches(cl_icd_dispatch *table), override_commands(cl_icd_dispatch *table);
extern const struct extension program_extensions[], kernel_extensions[], usm_extensions[],
    command_extensions[], graph_extensions[];

void *runtime_extension(cl_device_id device, const char *name);

/* Answers a clGet*Info query. */
cl_int answer(const void *value, size_t size, size_t room, void *out, size_t *size_out);

static inline void *fail_with(cl_int error, cl_int *error_out) {
  if (error_out) *error_out = error;
  return NULL;
}

/* For a refused kernel. SYCL would print CL_INVALID_KERNEL_DEFINITION as "UR_RESULT_SUCCESS". */
enum { KERNEL_REFUSED = CL_INVALID_OPERATION };

/* embedding.c: they print why, and tell esimd-run. Python asks for the reason. The second returns `status`.
 */
void refuse(const char *reason);
cl_int refuse_for(struct finding reason, cl_int status);
void finish_in_python(cl_event event); /* waits for a command on tensors */

/* handles.c: our record of an OpenCL object, which lives as long as the program holds the object. */
struct record {
  void *handle;
  unsigned references;
};
void *add_record(struct record *record, void *handle); /* if there is one already, retains and returns that */
void *find_record(void *handle);
void *retain_record(void *handle);
void *release_record(void *handle); /* returns the record if this was the last reference */

/* stubs.c: a stub is a kernel of the runtime's that calls a function of ours. */
enum { STUB_FUNCTION, STUB_ARGUMENT, STUB_FIRST_BUFFER };          /* its parameters */
cl_program retain_stubs(cl_context context, cl_device_id *device); /* null on failure */
void release_stubs(cl_context context);
cl_kernel create_stub(cl_program stubs, uint32_t buffers, cl_int *error);
cl_int aim_stub(cl_kernel stub, void *function, void *argument);

/* images.c: a program that holds ESIMD code, is checked or runs as machine code, once it is built. */
struct image {
  struct module module;
  _Atomic unsigned references;
  cl_context context;
  cl_device_id device;
  cl_program stubs;
  _Atomic(cl_program) remainder; /* what the runtime holds of it; null until that is needed */
};
cl_program remainder_of(struct image *image); /* null if the runtime cannot build it */
void add_input(struct bytes *inputs, const char *options, struct bytes constants, struct bytes code);
struct image *build_image(struct target target, cl_context context, struct bytes inputs);
static inline bool has_other_kernels(const struct image *image) { /* than those that the module lists */
  return image->remainder && (!image->module.target.checks || *image->module.declined);
}
void release_image(struct image *image);

/* programs.c */
struct image *image_of(cl_program handle);      /* null if the runtime builds it */
cl_program runnable_program(cl_program handle); /* in which its `device_global`s live */
cl_int retain_program(cl_program handle), release_program(cl_program handle);

/* kernels.c: the handle of one of ours is that of a stub. */
struct kernel {
  struct record record;
  cl_program program; /* as the application knows it */
  struct image *image;
  struct kernel_info *info;
  struct argument *arguments;
  char *values;
  bool *is_set;
};
cl_kernel create_kernel_of(cl_program known_as, struct image *image, const char *symbol,
                           struct findings *findings, cl_int *error);
cl_int set_kernel_argument(cl_kernel handle, cl_uint index, size_t size, const void *value);
cl_int release_kernel(cl_kernel handle);

/* commands.c */
struct ranges {
  cl_uint dimensions;
  const size_t *offset, *global, *local;
};
/* Readies the kernel's stub for `command->workers` groups of one. */
struct command *create_command(struct kernel *kernel, struct ranges ranges, struct findings *findings,
                               const char **failure, cl_int *error);
void destroy_command(struct command *command);
bool has_images(const struct command *command);
/* Gives its symbol, or null if the GPU would not take the launch. */
cl_int hold_arguments(const char *name, uint64_t size);
const char *ordinary_symbol(cl_kernel handle);
const char *admit_ordinary_launch(cl_kernel handle, struct ranges ranges, cl_int *error);

/* launches.c */
#define WAITS cl_uint count, const cl_event *after, cl_event *event_out
cl_int enqueue_command(cl_command_queue queue, cl_kernel stub, struct command *command, WAITS);

/* enqueue.c: a command on its way into a queue. The real function is given `count`, `after` and `&event`. */
enum fencing { IS_PLAIN, IS_MARKER, IS_BARRIER };
struct enqueueing {
  cl_command_queue queue;
  cl_uint count;
  const cl_event *after;
  uint64_t task; /* zero without checks */
  cl_event prelude, event;
};
bool is_in_order(cl_command_queue queue);
struct enqueueing begin_enqueue(cl_command_queue queue, cl_uint count, const cl_event *after,
                                enum fencing fencing);
void run_first(struct enqueueing *command, void (*function)(void *), void *argument,
               size_t size); /* on a copy */
cl_int finish_enqueue(struct enqueueing *command, cl_int status, bool is_blocking, cl_event *event_out);
