/* Adds to a finding who has caused it. */
#include <stdio.h>
#include <unistd.h>

#include "scheduler/launch.h"

/* A function pointer may lead into another kernel's code, whose sites have numbers of their own. */
const char *site_of(const struct code *code, uint32_t site) {
  return site < code->site_count ? code->sites[site] : NULL;
}

void report(const struct item *item, uint32_t site, struct finding finding) {
  const struct launch *launch = item->launch;
  const struct command *command = launch->command;
  finding.own.kernel = command->kernel->name;
  finding.own.site = site_of(command->code, finding.own.site_number = site);
  finding.own.group = group_number(item), finding.own.local = local_number(item);
  finding.dimensions = launch->dimensions;
  memcpy(finding.global_offset, launch->global_offset, sizeof finding.global_offset);
  memcpy(finding.local_size, launch->local_size, sizeof finding.local_size);
  memcpy(finding.group_count, launch->group_count, sizeof finding.group_count);
  bool is_error = finding.problem >= FIRST_FINDING && !finding.is_warning;
  if (is_error && command->first_error && !command->first_error->problem) *command->first_error = finding;
  if (!command->is_rerun) record(command->findings, &finding, command->code->serial);
}

void report_on_launch(const struct command *command, struct finding finding) {
  finding.own.kernel = command->kernel->name;
  if (!command->is_rerun) record(command->findings, &finding, 0);
}

void end_failed_process(const struct launch *launch) {
  if (process.is_python || launch->command->is_rerun) return;
  fflush(stdout);
  _exit(1);
}

void report_and_end(const struct item *item, uint32_t site, struct finding finding) {
  report(item, site, finding);
  end_failed_process(item->launch);
}

void assertion_failed(struct item *item, uint32_t site, const char *condition, const char *file,
                      uint32_t line) {
  struct finding finding = FINDING(ASSERTION, .line = line);
  finding.text = condition, finding.note = file;
  report_and_end(item, site, finding);
}

void refuse_send(struct item *item, uint32_t site, uint32_t descriptor) {
  report_and_end(item, site, FINDING(UNKNOWN_MESSAGE, .descriptor = descriptor));
}
