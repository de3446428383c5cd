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
  enum check_level check;
  const char *python;
  const char *cache_prefix; /* the folder and the start of each entry's name */
  const char *findings_folder;
  struct findings *findings;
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
void override_launches(cl_icd_dispatch *table);
extern const struct extension program_extensions[], device_global_extensions[], kernel_extensions[],
    launch_extensions[], allocation_extensions[];

/* Answers a clGet*Info query. */
cl_int answer(const void *value, size_t size, size_t room, void *out, size_t *size_out);

static inline void *fail_with(cl_int error, cl_int *error_out) {
  if (error_out) *error_out = error;
  return NULL;
}

/* device.c: the bytes of SLM that a work-group may use. */
uint32_t slm_limit(void);

/* handles.c: our record of an OpenCL object, which lives as long as the program holds the object. */
struct record {
  void *handle;
  unsigned references;
};
void add_record(struct record *record, void *handle);
void *find_record(void *handle);
void retain_record(void *handle);
void *release_record(void *handle); /* returns the record if this was the last reference */

/* images.c */
struct bytes {
  char *data;
  size_t size;
};
struct bytes copy_bytes(const void *data, size_t size);
bool needs_translation(struct bytes spirv);
void esimd_name_language(char *spirv, size_t size);
void specialize(struct bytes spirv, uint32_t id, const void *value, size_t size);
bool is_gpu_binary(struct bytes binary);
struct bytes spirv_in_gpu_binary(struct bytes binary); /* points into `binary`; empty if it has none */

/* translation.c: the format is that of description.py. */
struct kernel_description {
  const char *symbol, *name;
  const char *refusal;         /* empty if the kernel can run */
  const char *parameter_kinds; /* a letter of `argument_kind` each */
  uint32_t slm_size;
  bool may_merge_groups;
};

struct translation {
  _Atomic unsigned references;
  uint64_t serial; /* unique in this process */
  struct bytes stored;
  const char *error; /* empty unless the whole translation failed */
  uint32_t kernel_count, site_count;
  struct kernel_description *kernels; /* the ESIMD ones */
  const char **sites;
  void **host_functions;
  struct bytes bitcode;
};
struct translation *read_translation(struct bytes stored); /* copies it */
struct translation *failed_translation(const char *error);
struct translation *retain_translation(struct translation *translation);
void release_translation(struct translation *translation);

/* cache.c: what is not found, or damaged, has no data. Without a cache there is no path. */
void append(struct bytes *to, const void *data, size_t size);
char *entry_path(struct bytes key);
struct bytes read_entry(int file, size_t start, struct bytes key);
struct bytes load_entry(struct bytes key);
void store_entry(struct bytes key, struct bytes value);

/* translator.c: never null; see `error`. */
struct translation *translate(const struct bytes *images, unsigned count);

/* build.c: null on failure, and `*translation` is then one that has an error. */
cl_program build_translation(cl_context context, struct translation **translation);

/* programs.c */
cl_program runnable_program(cl_program handle, struct translation **translation);
cl_int retain_program(cl_program handle);
cl_int release_program(cl_program handle);

/* kernels.c */
struct kernel {
  struct record record;
  cl_program program; /* as the application knows it */
  struct translation *translation;
  const struct kernel_description *description;
  uint32_t argument_count;
  struct argument *arguments;
};
cl_kernel create_kernel_of(cl_program known_as, cl_program runnable, struct translation *translation,
                           const char *symbol, cl_int *error);
cl_int set_kernel_argument(cl_kernel handle, cl_uint index, size_t size, const void *value);
cl_int release_kernel(cl_kernel handle);

/* launches.c */
struct launch *begin_launch(struct kernel *kernel, cl_uint dimensions, enum check_level check,
                            struct findings *findings, cl_int *error);
/* See passes/merge_groups.py. Returns the local size to launch with, which may be in `merged`. */
const size_t *merge_groups(const struct kernel *kernel, struct launch *launch, const size_t *global,
                           const size_t *local, size_t merged[3]);
void end_launch(struct launch *launch);

/* crashes.c: a launch, also of an ordinary kernel, that has not ended. */
struct watch {
  struct watch *later, *earlier; /* as insque needs them */
  char *symbol;
  bool is_recorded;       /* in a command buffer, and so without an event */
  _Atomic cl_event event; /* null until it is enqueued */
  struct launch *launch;  /* null for an ordinary kernel */
};
struct watch *begin_watch(cl_kernel kernel, bool is_recorded);
void end_watch(struct watch *watch);
char *symbol_of(cl_kernel kernel);

/* For a refused kernel. SYCL would print CL_INVALID_KERNEL_DEFINITION as "UR_RESULT_SUCCESS". */
enum { KERNEL_REFUSED = CL_INVALID_OPERATION };

/* findings.c */
struct findings *open_findings(const char *folder, bool may_end_process);
void close_findings(struct findings *findings);
void end_failed_process(const struct launch *launch); /* returns only inside a Python process */
const char *last_refusal(void);                       /* on this thread */
void refuse(const char *message);                     /* prints it, and tells esimd-run */
