/* Findings go to a file that findings.py reads. Each is a line: a count of fixed width, then JSON. The count
   is kept through a mapping of the file, so that it is right even if the process then crashes. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "opencl.h"

enum { FILE_LIMIT = 64 << 20, COUNT_DIGITS = 19 };

struct findings {
  pthread_mutex_t lock;
  char *path; /* a pattern until the first finding */
  int file;
  char *mapping;
  size_t size;
  void *tallies;
  bool has_findings; /* as opposed to counts of launches */
};

struct tally {
  uint64_t code;
  uint64_t sites; /* the lower number in the high half */
  const char *kind;
  char *count; /* its digits, in the mapping */
};

struct findings *open_findings(const char *folder) {
  struct findings *findings = allocate(1, sizeof *findings);
  pthread_mutex_init(&findings->lock, NULL);
  findings->path = format("%s/XXXXXX", folder);
  return findings;
}

static void close_file(struct findings *findings) {
  if (findings->mapping) munmap(findings->mapping, FILE_LIMIT);
  if (findings->file > 0) close(findings->file);
  tdestroy(findings->tallies, free);
}

bool has_findings(struct findings *findings) {
  pthread_mutex_lock(&findings->lock);
  bool has_any = findings->has_findings;
  pthread_mutex_unlock(&findings->lock);
  return has_any;
}

bool restart_findings(struct findings *findings, bool is_due) {
  pthread_mutex_lock(&findings->lock);
  bool had_findings = findings->has_findings;
  if (had_findings || is_due) {
    close_file(findings);
    memset(&findings->file, 0, sizeof *findings - offsetof(struct findings, file));
    strcpy(strrchr(findings->path, '/'), "/XXXXXX");
  }
  pthread_mutex_unlock(&findings->lock);
  return had_findings;
}

void close_findings(struct findings *findings) {
  close_file(findings);
  pthread_mutex_destroy(&findings->lock);
  free(findings->path);
  free(findings);
}

static bool create_file(struct findings *findings) {
  if (findings->file) return false; /* another thread has just failed to */
  if ((findings->file = above_standard_streams(mkostemp(findings->path, O_CLOEXEC))) < 0) return false;
  flock(findings->file, LOCK_SH); /* tells inbox.py that the file may still grow */
  char *mapping = mmap(NULL, FILE_LIMIT, PROT_READ | PROT_WRITE, MAP_SHARED, findings->file, 0);
  return mapping != MAP_FAILED && (findings->mapping = mapping);
}

/* Returns where the line's count is. A finding that cannot be stored must not pass for a clean run. */
static char *append_line(struct findings *findings, const char *json) {
  char *line = format("%0*d %s\n", COUNT_DIGITS, 1, json);
  size_t start = findings->size, size = strlen(line);
  errno = ENOSPC; /* for a line that fits only in part */
  if (!(findings->mapping || create_file(findings)) || start + size > FILE_LIMIT ||
      pwrite(findings->file, line, size, start) != (ssize_t)size)
    die(format("cannot store this finding in %s (%m): %s", findings->path, json));
  findings->size += size;
  free(line);
  return findings->mapping + start;
}

static int compare(const void *left, const void *right) {
  const struct tally *a = left, *b = right;
  if (a->code != b->code) return a->code < b->code ? -1 : 1;
  if (a->sites != b->sites) return a->sites < b->sites ? -1 : 1;
  return strcmp(a->kind, b->kind);
}

static bool add_to_known(struct findings *findings, const struct tally *key, uint64_t amount) {
  struct tally **found = tfind(key, &findings->tallies, compare);
  if (!found) return false;
  for (char *digit = (*found)->count + COUNT_DIGITS - 1; amount; digit--, amount /= 10)
    amount += *digit - '0', *digit = '0' + amount % 10;
  return true;
}

static bool count_known(struct findings *findings, const struct tally *key) {
  return add_to_known(findings, key, 1);
}

static struct tally tally_of(const struct item *item, uint64_t site, uint64_t other, const char *kind) {
  uint64_t sites = site < other ? site << 32 | other : other << 32 | site;
  return (struct tally){item->launch->command->code->serial, sites, kind, NULL};
}

static uint64_t hash(const char *text) { /* FNV-1a */
  uint64_t sum = UINT64_C(0xcbf29ce484222325);
  while (*text) sum = (sum ^ (unsigned char)*text++) * UINT64_C(0x100000001b3);
  return sum;
}

void note_trouble(const struct item *item, uint32_t site, const char *kind, const char *message) {
  struct command *command = (struct command *)item->launch->command;
  if (command->journal && *kind != '?' && !command->trouble)
    command->trouble = kept_name(message), command->trouble_site = site;
}

bool count_repeated_pair(const struct item *item, uint32_t site, uint32_t other, const char *kind) {
  if (item->launch->command->is_rerun) return true;
  struct findings *findings = item->launch->command->findings;
  struct tally tally = tally_of(item, site, other, kind);
  pthread_mutex_lock(&findings->lock);
  bool known = count_known(findings, &tally);
  pthread_mutex_unlock(&findings->lock);
  if (known) note_trouble(item, site, kind, kind);
  return known;
}

bool has_reported(const struct item *item, uint32_t site, uint32_t other, const char *kind) {
  struct findings *findings = item->launch->command->findings;
  struct tally tally = tally_of(item, site, other, kind);
  pthread_mutex_lock(&findings->lock);
  bool known = tfind(&tally, &findings->tallies, compare);
  pthread_mutex_unlock(&findings->lock);
  return known;
}

bool count_repeat(const struct item *item, uint32_t site, const char *kind) {
  return count_repeated_pair(item, site, site, kind);
}

/* A function pointer may lead into another kernel's code, whose sites have numbers of their own. */
static const char *site_in(const struct code *code, uint32_t site) {
  return site < code->site_count ? code->sites[site]
                                 : "{\"location\": null, \"callers\": [], \"inlined\": []}";
}

const char *site_json(const struct launch *launch, uint32_t site) {
  return site_in(launch->command->code, site);
}

char *json_string(const char *text) {
  char *quoted = allocate(strlen(text) + 1, sizeof "\\u0000"), *end = quoted;
  *end++ = '"';
  for (const unsigned char *at = (const unsigned char *)text; *at; at++)
    end += sprintf(end, *at < ' ' || *at == '"' || *at == '\\' ? "\\u%04x" : "%c", *at);
  *end = '"';
  return quoted;
}

#define ID_PATTERN "[%" PRIu64 ", %" PRIu64 ", %" PRIu64 "]"
#define ID(id) (id)[0], (id)[1], (id)[2]

char *ids_json(const uint64_t global[3], const uint64_t local[3], const uint64_t group[3]) {
  return format("\"global_id\": " ID_PATTERN ", \"local_id\": " ID_PATTERN ", \"group_id\": " ID_PATTERN,
                ID(global), ID(local), ID(group));
}

/* Frees `json`. */
static void store(struct findings *findings, struct tally tally, char *json) {
  take_lock(&findings->lock);
  if (!count_known(findings, &tally)) {
    tally.count = append_line(findings, json);
    findings->has_findings |= strstr(json, "\"severity\": ") != NULL;
    if (!tsearch(duplicate(&tally, sizeof tally), &findings->tallies, compare)) die("out of memory");
  }
  drop_lock();
  free(json);
}

/* Where a debugger stops. */
ESIMD_EXPORT __attribute__((noinline, optnone)) void esimd_finding(const char *kind, const char *message) {
  (void)kind, (void)message;
}

/* Frees the last three. */
static char *finding_json(const char *kind, const char *kernel, const char *site, uint32_t site_number,
                          char *who, char *message, char *details) {
  if (*kind != '?') esimd_finding(kind, message);
  char *name = json_string(kernel), *text = json_string(message);
  char *json =
      format("{\"kind\": \"%s\", \"severity\": \"%s\", \"message\": %s, \"kernel\": %s, \"site\": %s, "
             "\"site_number\": %u, \"details\": {%s}, %s}",
             kind + (*kind == '?'), *kind == '?' ? "warning" : "error", text, name, site, site_number,
             details ?: "", who);
  free(name), free(text), free(who), free(message), free(details);
  return json;
}

void report_pair(const struct item *item, uint32_t site, uint32_t other, const char *kind, char *message,
                 char *details) {
  const struct command *command = item->launch->command;
  note_trouble(item, site, kind, message);
  if (command->is_rerun) return free(message), free(details);
  char *ids = ids_json(item->global_id, item->local_id, item->group_id);
  char *who = format("%s, \"dimensions\": %u", ids, command->dimensions);
  free(ids);
  store(command->findings, tally_of(item, site, other, kind),
        finding_json(kind, command->name, site_json(item->launch, site), site, who, message, details));
}

void report_outside_launch(const char *kind, const char *kernel, const char *site, uint32_t site_number,
                           char *message, char *details) {
  struct tally tally = {hash(kernel) ^ hash(strstr(details ?: "", "\"site\": ") ?: ""), hash(site), kind,
                        NULL};
  store(settings.findings, tally,
        finding_json(kind, kernel, site, site_number, format("\"dimensions\": 0"), message, details));
}

void report_on_launch(const struct command *command, const struct code *code, uint32_t site, const char *kind,
                      char *message, char *details) {
  store(command->findings, (struct tally){code->serial, site, kind, NULL},
        finding_json(kind, command->name, site_in(code, site), site, format("\"dimensions\": 0"), message,
                     details));
}

void count_launch(struct findings *findings, const char *kind, const char *kernel) {
  char *name = json_string(kernel), *remark = json_string(kind);
  store(findings, (struct tally){hash(kernel), 0, kind, NULL},
        format("{\"kind\": %s, \"kernel\": %s}", remark, name));
  free(name), free(remark);
}

void count_uncompared(const struct command *command, const char *reason) {
  char *remark = format("uncompared %s", reason);
  count_launch(command->findings, kept_name(remark), command->name);
  free(remark);
}

void count_traffic(const struct item *item, uint32_t site, const char *measure, uint64_t amount) {
  const struct command *command = item->launch->command;
  struct tally tally = tally_of(item, site, site, measure);
  pthread_mutex_lock(&command->findings->lock);
  bool is_counted = !amount || add_to_known(command->findings, &tally, amount);
  pthread_mutex_unlock(&command->findings->lock);
  if (is_counted) return;
  char *name = json_string(command->name);
  store(command->findings, tally,
        format("{\"kind\": \"traffic\", \"measure\": \"%s\", \"kernel\": %s, \"site\": %s}", measure, name,
               site_json(item->launch, site)));
  free(name);
  count_traffic(item, site, measure, amount - 1); /* a new line starts at one */
}

void report(const struct item *item, uint32_t site, const char *kind, char *message, char *details) {
  report_pair(item, site, site, kind, message, details);
}

void end_failed_process(const struct launch *launch) {
  if (is_in_python || launch->command->is_rerun) return;
  pthread_mutex_lock(&launch->command->findings->lock); /* so that no line is left half written */
  fflush(stdout);
  _exit(1);
}

static _Thread_local char *refusal;

char *take_refusal(void) {
  char *taken = refusal;
  return refusal = NULL, taken;
}

void refuse(const char *message) {
  free(refusal);
  refusal = format("%s", message);
  if (is_in_python) return;
  fprintf(stderr, "esimd-run: %s\n", message);
  pthread_mutex_lock(&settings.findings->lock);
  append_line(settings.findings, "{\"kind\": \"refusal\"}");
  pthread_mutex_unlock(&settings.findings->lock);
}

void assertion_failed(struct item *item, uint32_t site, const char *condition, const char *file,
                      uint32_t line) {
  char *path = json_string(file);
  report(item, site, "assertion", format("assertion `%s` failed", condition),
         format("\"file\": %s, \"line\": %u", path, line));
  free(path);
  end_failed_process(item->launch);
}

void refuse_send(struct item *item, uint32_t site, uint32_t descriptor) {
  report(
      item, site, "unknown-message",
      format(
          "the CPU cannot run a raw send with descriptor %#010x: it is no known message for these registers",
          descriptor),
      NULL);
  end_failed_process(item->launch);
}
