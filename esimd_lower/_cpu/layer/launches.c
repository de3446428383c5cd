/* Launching a translated kernel: SLM is laid out, and the kernel is given its `struct launch`. */
#include <inttypes.h>
#include <stdlib.h>

#include "checks.h"
#include "opencl.h"

enum { LOCAL_ACCESSOR_ALIGNMENT = 16 }; /* bytes; the most that a block message needs */
enum { MOST_MERGED_ITEMS = 256 };
enum { FEWEST_GROUPS = 512 }; /* after merging; fewer might be long ones, and leave cores idle */

/* Local accessors follow the kernel's static SLM, in the order of the parameters. Returns the total. */
static uint64_t lay_out_slm(struct kernel *kernel) {
  uint64_t end = kernel->description->slm_size;
  for (uint32_t i = 0; i < kernel->argument_count && end <= UINT32_MAX; i++) {
    struct argument *argument = &kernel->arguments[i];
    if (argument->kind != ARGUMENT_LOCAL) continue;
    argument->address =
        (end + LOCAL_ACCESSOR_ALIGNMENT - 1) / LOCAL_ACCESSOR_ALIGNMENT * LOCAL_ACCESSOR_ALIGNMENT;
    if (__builtin_add_overflow(argument->address, argument->size, &end)) return UINT64_MAX;
  }
  return end;
}

static cl_int set_hidden_arguments(const struct kernel *kernel, const struct launch *launch) {
  cl_int status = next.clSetKernelArg(kernel->record.handle, kernel->argument_count, sizeof launch, &launch);
  for (uint32_t i = 0; i < kernel->argument_count && status == CL_SUCCESS; i++) {
    uint32_t offset = kernel->arguments[i].address;
    if (kernel->arguments[i].kind == ARGUMENT_LOCAL)
      status = next.clSetKernelArg(kernel->record.handle, i, sizeof offset, &offset);
  }
  return status;
}

struct launch *begin_launch(struct kernel *kernel, cl_uint dimensions, enum check_level check,
                            struct findings *findings, cl_int *error) {
  uint64_t slm_size = lay_out_slm(kernel);
  if (slm_size > slm_limit()) {
    char *message =
        format("error: in kernel '%s': %" PRIu64 " bytes of SLM are asked for, and the limit is %u",
               kernel->description->name, slm_size, slm_limit());
    refuse(message);
    free(message);
    return fail_with(CL_OUT_OF_RESOURCES, error);
  }
  struct launch *launch = allocate(1, sizeof *launch);
  *launch = (struct launch){
      .host_functions = kernel->translation->host_functions,
      .arguments =
          (void *)copy_bytes(kernel->arguments, kernel->argument_count * sizeof *kernel->arguments).data,
      .argument_count = kernel->argument_count,
      .slm_size = slm_size,
      .merged_groups = 1,
      .local_bits = 32,
      .static_slm_size = kernel->description->slm_size,
      .dimensions = dimensions,
      .check = check,
      .kernel_name = kernel->description->name,
      .translation = retain_translation(kernel->translation),
      .findings = findings,
  };
  if ((*error = set_hidden_arguments(kernel, launch)) == CL_SUCCESS) return launch;
  end_launch(launch);
  return NULL;
}

void end_launch(struct launch *launch) {
  if (launch->check) checks_end_launch(launch);
  release_translation(launch->translation);
  free(launch->arguments);
  free(launch);
}

const size_t *merge_groups(const struct kernel *kernel, struct launch *launch, const size_t *global,
                           const size_t *local, size_t merged[3]) {
  if (!kernel->description->may_merge_groups || !global || !local || launch->dimensions - 1 > 2) return local;
  size_t items = 1, groups = 1;
  for (uint32_t i = 0; i < launch->dimensions; i++) {
    if (!local[i] || local[i] > MOST_MERGED_ITEMS || global[i] % local[i]) return local;
    items *= merged[i] = local[i];
    groups *= global[i] / local[i];
  }
  size_t most = 0;
  next.clGetKernelWorkGroupInfo(kernel->record.handle, NULL, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most,
                                NULL);
  size_t count = (most < MOST_MERGED_ITEMS ? most : MOST_MERGED_ITEMS) / items;
  while (count > 1 && (global[0] / local[0] % count || groups / count < FEWEST_GROUPS)) count--;
  if (count <= 1 || __builtin_popcountl(local[0]) != 1) return local;
  launch->merged_groups = count;
  launch->local_bits = __builtin_ctzl(local[0]);
  merged[0] *= count;
  return merged;
}

static void on_completion(cl_event event, cl_int status, void *data) {
  struct watch *watch = data;
  struct launch *launch = watch->launch;
  end_watch(watch);
  if (launch) end_launch(launch);
}

static cl_int enqueue_kernel(cl_command_queue queue, cl_kernel handle, cl_uint dimensions,
                             const size_t *offset, const size_t *global, const size_t *local, cl_uint count,
                             const cl_event *after, cl_event *event_out) {
  struct kernel *kernel = find_record(handle);
  struct launch *launch = NULL;
  cl_int status;
  size_t merged[3];
  if (kernel) {
    launch = begin_launch(kernel, dimensions, settings.check, settings.findings, &status);
    if (!launch) return status;
    local = merge_groups(kernel, launch, global, local, merged);
  }
  struct watch *watch = begin_watch(handle, false);
  watch->launch = launch;
  cl_event event;
  status =
      next.clEnqueueNDRangeKernel(queue, handle, dimensions, offset, global, local, count, after, &event);
  if (status != CL_SUCCESS) {
    on_completion(NULL, status, watch);
    return status;
  }
  watch->event = event;
  status = next.clSetEventCallback(event, CL_COMPLETE, on_completion, watch);
  if (event_out) *event_out = event;
  else next.clReleaseEvent(event);
  return status;
}

static cl_int enqueue_task(cl_command_queue queue, cl_kernel handle, cl_uint count, const cl_event *after,
                           cl_event *event_out) {
  const size_t one = 1;
  return enqueue_kernel(queue, handle, 1, NULL, &one, &one, count, after, event_out);
}

/* The functions of cl_khr_command_buffer have changed their types between releases, hence `void *`. */
static cl_int (*real_record_kernel)(void *, cl_command_queue, const void *, cl_kernel, cl_uint,
                                    const size_t *, const size_t *, const size_t *, cl_uint, const void *,
                                    void *, void *);

/* A recorded launch, as in a SYCL graph, may run any number of times. So it is never ended, and its replays
   are not compared for races. */
static cl_int record_kernel(void *buffer, cl_command_queue queue, const void *properties, cl_kernel handle,
                            cl_uint dimensions, const size_t *offset, const size_t *global,
                            const size_t *local, cl_uint count, const void *after, void *point,
                            void *command) {
  struct kernel *kernel = find_record(handle);
  cl_int status;
  enum check_level check = settings.check ? CHECK_MEMORY : CHECK_NOTHING;
  if (kernel && !begin_launch(kernel, dimensions, check, settings.findings, &status)) return status;
  begin_watch(handle, true);
  return real_record_kernel(buffer, queue, properties, handle, dimensions, offset, global, local, count,
                            after, point, command);
}

void override_launches(cl_icd_dispatch *table) {
  table->clEnqueueNDRangeKernel = enqueue_kernel;
  table->clEnqueueTask = enqueue_task;
}

const struct extension launch_extensions[] = {
    {"clCommandNDRangeKernelKHR", record_kernel, &real_record_kernel},
    {0},
};
