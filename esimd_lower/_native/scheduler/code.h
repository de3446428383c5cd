/* What the server makes of a device image: a list of its kernels, and for each a shared library. */
#pragma once

#include "base/server.h"

/* A translated kernel. */
struct code {
  void (*run)(uint64_t count, struct item *first);
  uint64_t serial; /* unique in this process */
  uint64_t lanes;  /* the work-items of a sub-group, as far as each is run by itself */
  uint64_t traits, slm_size, site_count, root_count;
  const char **sites;      /* descriptions that only Python reads, and that are never freed */
  const uint32_t *origins; /* the site for each code in a shadow */
  const char *obstacle;    /* why it cannot be compared, or empty */
  const struct root *roots;
  size_t variable_count, *variable_sizes;
  void **variables;
  uintptr_t start, size; /* of its library */
};

struct translation {
  const char *error;  /* empty if it has code */
  const char *reason; /* the same without kernel, line and note */
  bool blames_back_end;
  struct code code;
  struct bytes answer;
  void *library;
};

/* As `KernelInfo` in image.py has it. */
struct kernel_info {
  const char *symbol;
  const char *name; /* as its author would write it; never freed */
  struct kernel_facts facts;
  const struct argument *arguments; /* a value's address is its offset among the others */
  const struct module *module;
  struct translation *_Atomic translations[WAY_VARIED + 1];
  _Atomic bool has_differed; /* from its machine code */
};

struct module {
  struct target target;
  const char *error; /* empty unless it could not be built */
  bool is_binary;    /* its kernels are known from their machine code alone */
  struct bytes inputs, answer, digest;
  const char *declined; /* why all its kernels are left to the runtime, or empty */
  bool needs_runtime;   /* for such kernels, for ordinary ones without checks, or for shared variables */
  size_t kernel_count, variable_count;
  struct kernel_info *kernels;
  struct variable {
    const char *name;
    void *address; /* this and the size are for the caller to fill in */
    size_t size;
  } *variables;
};

/* `inputs` are strings that it takes over: for each image its options, its specialization constants, and
 * itself. */
void read_module(struct module *module, struct target target, struct bytes inputs);
void close_module(struct module *module);

const struct translation *translation_of(struct kernel_info *kernel, enum way way);

static inline size_t sub_group_size(struct kernel_info *kernel) {
  return kernel->facts.sub_group_size ?: translation_of(kernel, WAY_IR)->code.lanes;
}
