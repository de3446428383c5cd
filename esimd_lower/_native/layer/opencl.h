/* What the files that stand between a program and the OpenCL runtime share. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_ENABLE_BETA_EXTENSIONS
#include <CL/cl_icd.h>

#include "layer.h"

/* dispatch.c */

extern cl_icd_dispatch next; /* the functions below this layer */

/* What esimd-run asked for; see activation.py. Inside a Python process all of it is null or zero. */
extern struct settings {
  const char *device; /* null without --device */
  struct gpu {        /* what the CPU answers as, with or without --device */
    char name[32];
    cl_uint ip_version, pci_id;
    cl_ulong slm_bytes;
    cl_uint has_double, has_dpas, eus, eus_per_sub_slice, threads_per_eu;
    size_t smallest_sub_group, threads[2], work_items; /* of a group; the second with 256 registers */
  } gpu;
  struct target target; /* its folder is also that of the findings */
  struct findings *findings;
  const char *standby; /* the folder in which a translator listens, or null */
  const char *seed;    /* null without --shuffle */
  bool is_debugged, serves_tensors;
} settings;

/* A function that programs look up by name. `*real` is set to the runtime's before `ours` is handed out. */
struct extension {
  const char *name;
  void *ours;
  void *real;
};

/* Each file puts its functions into the dispatch table, and lists its extensions up to an empty row. */
void override_device(cl_icd_dispatch *table);
void override_programs(cl_icd_dispatch *table);
void override_kernels(cl_icd_dispatch *table);
void override_kernel_queries(cl_icd_dispatch *table);
void override_launches(cl_icd_dispatch *table);
void override_ordering(cl_icd_dispatch *table);
extern const struct extension program_extensions[], device_global_extensions[], kernel_extensions[],
    launch_extensions[], allocation_extensions[], ordering_extensions[];

/* Answers a clGet*Info query. */
cl_int answer(const void *value, size_t size, size_t room, void *out, size_t *size_out);

static inline void *fail_with(cl_int error, cl_int *error_out) {
  if (error_out) *error_out = error;
  return NULL;
}

/* handles.c: our record of an OpenCL object, which lives as long as the program holds the object. */
struct record {
  void *handle;
  unsigned references;
};
void add_record(struct record *record, void *handle);
void *find_record(void *handle);
void retain_record(void *handle);
void *release_record(void *handle); /* returns the record if this was the last reference */

/* spirv.c */
struct bytes copy_bytes(const void *data, size_t size);
bool needs_translation(struct bytes spirv);
void esimd_name_language(char *spirv, size_t size);
void specialize(struct bytes spirv, uint32_t id, const void *value, size_t size);
bool is_gpu_binary(struct bytes binary);
struct bytes spirv_in_gpu_binary(struct bytes binary); /* points into `binary`; empty if it has none */

/* wire.c: the encoding of wire.py. */
void append(struct bytes *to, const void *data, size_t size);
void append_string(struct bytes *to, const char *data, size_t size);
uint32_t read_number(struct bytes *rest);
struct bytes read_string(struct bytes *rest); /* points into `rest` */

/* cache.c: what is not found, or damaged, has no data. */
struct bytes load_entry(const struct target *target, struct bytes key);
void store_entry(const struct target *target, struct bytes key, struct bytes value);

/* translator.c: the answer, from the cache if it has `key`. Without a symbol, it is about the whole image. */
struct bytes translate(const struct target *target, const char *symbol, enum way way, struct bytes images,
                       struct bytes key);

/* stubs.c: the program of stubs.py, which all images of a context share. Null on failure. */
cl_program retain_stubs(const struct target *target, cl_context context, struct bytes bitcode,
                        cl_device_id *device);
void release_stubs(cl_program stubs);

/* images.c: one of the kernels that we run, as `KernelOutline` in image.py has it. */
struct outline {
  const char *symbol, *name;
  uint32_t argument_count, buffer_count, value_bytes, sub_group_size, slm_size;
  struct argument *arguments; /* a value's address is its offset among the others */
  size_t required_size[3];

  _Atomic bool has_differed; /* from its machine code */

  pthread_mutex_t lock; /* of the rest, which code.c fills in when it is first needed */
  struct translation {
    struct bytes answer;
    void *library;
    struct code code;
  } translations[WAY_VARIED + 1];
};

/* A program that holds ESIMD code or runs as machine code, once it is built. */
struct image {
  _Atomic unsigned references;
  struct target target;
  bool has_large_registers;
  bool is_binary; /* its kernels are known from their machine code alone */
  cl_context context;
  cl_device_id device;
  const char *error; /* empty unless it could not be built */
  struct bytes inputs, answer, digest;
  uint32_t kernel_count;
  struct outline *kernels;
  cl_program stubs;
  cl_program remainder; /* ordinary kernels and shared variables; null if there are none */
};
/* Each input is SPIR-V or a GPU binary. `options` are for the GPU's compiler. */
struct image *build_image(const struct target *target, cl_context context, const char *options,
                          const struct bytes *inputs, unsigned count);
struct image *retain_image(struct image *image);
void release_image(struct image *image);

/* code.c: translates the kernel if need be. Null if it is refused, and then this says why. */
struct refusal {
  const char *whole, *message; /* the second without kernel, line and note */
  bool blames_back_end;
};
const struct code *code_of(struct image *image, struct outline *kernel, enum way way,
                           struct refusal *refusal);
void forget_code(struct outline *kernel);

/* programs.c: null if the runtime builds it. */
struct image *image_of(cl_program handle);
cl_program runnable_program(cl_program handle);
cl_int retain_program(cl_program handle);
cl_int release_program(cl_program handle);

/* kernels.c: the handle of one of ours is that of a stub. */
struct kernel {
  struct record record;
  cl_program program; /* as the application knows it */
  struct image *image;
  struct outline *outline;
  struct argument *arguments;
  char *values;
  bool *is_set;
};
enum { STUB_FUNCTION, STUB_COMMAND, STUB_FIRST_BUFFER }; /* its parameters */
cl_kernel create_kernel_of(cl_program known_as, struct image *image, const char *symbol, cl_int *error);
cl_int set_kernel_argument(cl_kernel handle, cl_uint index, size_t size, const void *value);
cl_int release_kernel(cl_kernel handle);

/* commands.c */
struct ranges {
  cl_uint dimensions;
  const size_t *offset, *global, *local;
};
/* Readies the kernel's stub for `command->workers` groups of one. */
struct command *create_command(struct kernel *kernel, struct ranges ranges, struct findings *findings,
                               const char **fault, cl_int *error);
void destroy_command(struct command *command);

/* launches.c */
cl_int enqueue_command(cl_command_queue queue, cl_kernel stub, struct command *command, cl_uint count,
                       const cl_event *after, cl_event *event);

/* crashes.c: a launch of an ordinary kernel that has not ended. */
struct watch {
  struct watch *later, *earlier; /* as insque needs them */
  char *symbol;
  bool is_recorded;       /* in a command buffer, and so without an event */
  _Atomic cl_event event; /* null until it is enqueued */
};
struct watch *begin_watch(cl_kernel kernel, bool is_recorded);
void end_watch(struct watch *watch);
void catch_crashes(void);
bool catches_faults(void); /* unless the program has put its own handler in place of ours */

/* python.c */
cl_int wait_in_python(cl_event event); /* Ctrl-C ends the kernels that run meanwhile */
ESIMD_EXPORT const char *esimd_take_refusal(void);
void note_runner(const struct command *command), stop_other_runners(void);
void tell_python_of_findings(void);

/* tensors.c, which hands its table to allocations.c */
void locate_tensors(void);
void replace_tensors(struct allocation *sorted, size_t count);

/* For a refused kernel. SYCL would print CL_INVALID_KERNEL_DEFINITION as "UR_RESULT_SUCCESS". */
enum { KERNEL_REFUSED = CL_INVALID_OPERATION };

/* findings.c */
struct findings *open_findings(const char *folder);
bool has_findings(struct findings *findings);
void close_findings(struct findings *findings);
bool restart_findings(struct findings *findings,
                      bool is_due); /* in a new file; says if the old one had any */
char *take_refusal(void);           /* the last on this thread, which the caller frees */
void refuse(const char *message);   /* prints it, and tells esimd-run */

/* checks/quarantine.c: takes the place of freeing USM, and calls `release` later. */
void checks_quarantine(const struct allocation *freed, void (*release)(const struct allocation *));

/* limits.c: what the GPU of --device allows. `kernel` is null for an ordinary one. */
size_t largest_group(const struct kernel *kernel, size_t on_cpu);
cl_int check_group_size(const struct kernel *kernel, const char *name, size_t size);
cl_int check_slm_size(const char *name, uint64_t size);
cl_int check_ordinary_launch(cl_kernel handle, cl_uint dimensions, const size_t *local);

/* ordering.c: a command on its way into a queue. The real function is given `count`, `after` and `&event`. */
enum fencing { IS_PLAIN, IS_MARKER, IS_BARRIER };
struct enqueueing {
  cl_command_queue queue;
  cl_uint count;
  const cl_event *after;
  uint64_t task;
  cl_event prelude, event;
};
struct enqueueing begin_enqueue(cl_command_queue queue, cl_uint count, const cl_event *after,
                                enum fencing fencing);
void run_first(struct enqueueing *command, void (*function)(void *), void *argument,
               size_t size); /* on a copy */
cl_int finish_enqueue(struct enqueueing *command, cl_int status, bool is_blocking, cl_event *event_out);

/* What the checks in checks/host.h are told of. */
uint64_t begin_task(cl_command_queue queue, cl_uint count, const cl_event *after, enum fencing fencing);
cl_int end_enqueue(uint64_t task, cl_int status, cl_event event, bool is_blocking, cl_event *event_out);
void note_wait(cl_command_queue queue, cl_event event); /* with neither, for all commands */
bool is_usm_address(const void *address);
void note_rectangle_written(struct enqueueing *command, void *target, const size_t corner[3],
                            const size_t size[3], size_t row, size_t slice); /* as OpenCL gives them */
void check_transfer(struct enqueueing *command, void *target, const void *source,
                    size_t *size); /* may cut it */
void note_ordinary_argument(const void *value, size_t size);
void note_ordinary_launch(struct enqueueing *command, const char *symbol); /* no command if it is recorded */
void take_accessor_ranges(struct argument *arguments, size_t count);
void guard_device_memory(uint64_t start, uint64_t size), stop_guarding(uint64_t start);
void forget_slices(uint64_t start, uint64_t size);
bool excuse_fault(uint64_t address, bool writes); /* whether it was on a page that we have protected */
