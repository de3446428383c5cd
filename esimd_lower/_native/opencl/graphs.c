/* Command buffers, of which SYCL makes its graphs. What is recorded may run any number of times, so it is
   never destroyed. Under the checks, each run of a node is a task of its own.

   The types of cl_khr_command_buffer have changed between releases, hence `void *`. */
#include "checks/host/host.h"
#include "opencl/opencl.h"

#define NODE_HEAD void *buffer, cl_command_queue queue, const void *properties
#define NODE_TAIL cl_uint count, const cl_uint *after, cl_uint *point, void *handle

struct graph {
  struct record record;
  cl_command_queue queue;
  bool is_in_order;
  size_t count;
  struct node {
    cl_uint point, count, *after;
    struct command *launch;
    struct transfer transfer;
    const char *symbol; /* of an ordinary kernel */
  } *nodes;
};

static void *(*real_create)(cl_uint, const cl_command_queue *, const void *, cl_int *);
static cl_int (*real_retain)(void *), (*real_release)(void *);
static cl_int (*real_launch)(NODE_HEAD, cl_kernel, cl_uint, const size_t *, const size_t *, const size_t *,
                             NODE_TAIL);
static cl_int (*real_copy)(NODE_HEAD, void *, const void *, size_t, NODE_TAIL);
static cl_int (*real_fill)(NODE_HEAD, void *, const void *, size_t, size_t, NODE_TAIL);
static cl_int (*real_barrier)(NODE_HEAD, NODE_TAIL);
static cl_int (*real_run)(cl_uint, cl_command_queue *, void *, WAITS);

static void *create(cl_uint count, const cl_command_queue *queues, const void *properties, cl_int *error) {
  void *buffer = UNLOCKED(real_create)(count, queues, properties, error);
  if (buffer)
    add_record(duplicate(&(struct graph){.queue = *queues, .is_in_order = is_in_order(*queues)},
                         sizeof(struct graph)),
               buffer);
  return buffer;
}

static cl_int retain(void *buffer) { return retain_record(buffer), UNLOCKED(real_retain)(buffer); }

static cl_int release(void *buffer) {
  struct graph *graph = release_record(buffer);
  while (graph && graph->count) free(graph->nodes[--graph->count].after);
  if (graph) free(graph->nodes), free(graph);
  return UNLOCKED(real_release)(buffer);
}

/* The runtime is then to be given its `count`, `after` and `&point`. */
static struct node *add_node(struct graph *graph, cl_uint count, const cl_uint *after, struct node node) {
  node.count = count, node.after = count ? duplicate(after, count * sizeof *after) : NULL;
  graph->nodes = reallocate(graph->nodes, graph->count + 1, sizeof node);
  graph->nodes[graph->count] = node;
  return &graph->nodes[graph->count++];
}

static cl_int finish_node(const struct node *node, cl_int status, cl_uint *point) {
  if (point) *point = node->point;
  return status;
}

/* Records a call of `function`, for which the next node is to wait. */
static void run_before(struct graph *graph, cl_uint *count, const cl_uint **after, void (*function)(void *),
                       void *argument) {
  static _Thread_local cl_uint point;
  static const size_t one = 1;
  cl_context context;
  next.clGetCommandQueueInfo(graph->queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
  cl_device_id device;
  cl_kernel stub = create_stub(retain_stubs(context, &device), 0, NULL);
  __auto_type record_stub = (__typeof__(real_launch))runtime_extension(device, "clCommandNDRangeKernelKHR");
  struct node *node = add_node(graph, *count, *after, (struct node){0});
  if (aim_stub(stub, function, argument) || record_stub(graph->record.handle, NULL, NULL, stub, 1, NULL, &one,
                                                        &one, *count, *after, &node->point, NULL))
    die(FAILURE_CANNOT_RECORD);
  point = node->point, *count = 1, *after = &point;
}

static cl_int record_launch(NODE_HEAD, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                            const size_t *global, const size_t *local, NODE_TAIL) {
  struct graph *graph = find_record(buffer);
  struct kernel *own = find_record(kernel);
  struct ranges ranges = {dimensions, offset, global, local};
  struct node new = {0};
  cl_int status = CL_INVALID_VALUE;
  if (graph && own) new.launch = create_command(own, ranges, process.findings, NULL, &status);
  else if (graph) new.symbol = admit_ordinary_launch(kernel, ranges, &status);
  if (status != CL_SUCCESS) return status;
  if (own && has_images(new.launch)) return refuse_for(FINDING(IMAGE_IN_GRAPH), KERNEL_REFUSED);
  size_t workers = own ? new.launch->workers : 0, one = 1;
  if (own) ranges = (struct ranges){1, NULL, &workers, &one};
  else add_suspect(new.symbol, RECORDED);
  struct words *given = own ? NULL : take_ordinary_arguments();
  if (given) run_before(graph, &count, &after, define_reachable, given);
  struct node *node = add_node(graph, count, after, new);
  status = UNLOCKED(real_launch)(buffer, queue, properties, kernel, ranges.dimensions, ranges.offset,
                                 ranges.global, ranges.local, count, after, &node->point, handle);
  return finish_node(node, status, point);
}

static struct node *add_transfer(struct graph *graph, void *target, const void *source, size_t size,
                                 cl_uint count, const cl_uint *after) {
  struct transfer transfer = {(uintptr_t)target, (uintptr_t)source, size,
                              process.checks ? host_site() : NULL};
  if (process.checks) judge_transfer(&transfer);
  if (process.checks & CHECK_UNINIT)
    run_before(graph, &count, &after, move_shadow, duplicate(&transfer, sizeof transfer));
  return add_node(graph, count, after, (struct node){.transfer = transfer});
}

static cl_int record_copy(NODE_HEAD, void *target, const void *source, size_t size, NODE_TAIL) {
  struct node *node = add_transfer(find_record(buffer), target, source, size, count, after);
  return finish_node(node,
                     UNLOCKED(real_copy)(buffer, queue, properties, target, source, node->transfer.size,
                                         node->count, node->after, &node->point, handle),
                     point);
}

static cl_int record_fill(NODE_HEAD, void *target, const void *pattern, size_t pattern_size, size_t size,
                          NODE_TAIL) {
  struct node *node = add_transfer(find_record(buffer), target, NULL, size, count, after);
  return finish_node(node,
                     UNLOCKED(real_fill)(buffer, queue, properties, target, pattern, pattern_size,
                                         node->transfer.size, node->count, node->after, &node->point, handle),
                     point);
}

/* To take all nodes for ordered may miss a race, but invents none. */
static cl_int record_barrier(NODE_HEAD, NODE_TAIL) {
  ((struct graph *)find_record(buffer))->is_in_order = true;
  return UNLOCKED(real_barrier)(buffer, queue, properties, count, after, point, handle);
}

/* For the same reason, a node follows all others if it waits for one that we have not seen. */
static void order_node(const struct graph *graph, const uint64_t *tasks, size_t own) {
  const struct node *node = &graph->nodes[own];
  if (graph->is_in_order && own) add_dependency(tasks[own], tasks[own - 1]);
  for (cl_uint i = 0; i < node->count; i++) {
    size_t other = own;
    while (other && graph->nodes[other - 1].point != node->after[i]) other--;
    for (size_t n = other ? other - 1 : 0; n < (other ?: own); n++) add_dependency(tasks[own], tasks[n]);
  }
}

static cl_int run(cl_uint queue_count, cl_command_queue *queues, void *buffer, WAITS) {
  const struct graph *graph = find_record(buffer);
  if (!graph || !process.checks)
    return UNLOCKED(real_run)(queue_count, queues, buffer, count, after, event_out);
  cl_command_queue queue = queue_count ? *queues : graph->queue;
  uint64_t start = begin_enqueue(queue, count, after, IS_PLAIN).task,
           *tasks = allocate(graph->count, sizeof *tasks);
  for (size_t i = 0; i < graph->count; i++) {
    struct node node = graph->nodes[i];
    add_dependency(tasks[i] = begin_task((struct submission){0}), start);
    order_node(graph, tasks, i);
    if (node.launch) node.launch->task = tasks[i];
    else if (node.symbol) record(process.findings, &RECORD(UNCHECKED, .own.kernel = node.symbol), 0);
    else judge_transfer(&node.transfer), note_transfer(tasks[i], &node.transfer);
  }
  struct enqueueing whole = begin_enqueue(queue, count, after, IS_PLAIN);
  for (size_t i = 0; i < graph->count; i++) add_dependency(whole.task, tasks[i]), end_task(tasks[i]);
  add_dependency(whole.task, start), end_task(start), free(tasks);
  return finish_enqueue(&whole, UNLOCKED(real_run)(queue_count, queues, buffer, count, after, &whole.event),
                        false, event_out);
}

const struct extension graph_extensions[] = {
    {"clCreateCommandBufferKHR", create, &real_create},
    {"clRetainCommandBufferKHR", retain, &real_retain},
    {"clReleaseCommandBufferKHR", release, &real_release},
    {"clCommandNDRangeKernelKHR", record_launch, &real_launch},
    {"clCommandSVMMemcpyKHR", record_copy, &real_copy},
    {"clCommandSVMMemFillKHR", record_fill, &real_fill},
    {"clCommandBarrierWithWaitListKHR", record_barrier, &real_barrier},
    {"clEnqueueCommandBufferKHR", run, &real_run},
    {0},
};
