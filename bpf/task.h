// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Identifies the current task. libbpf looks these fields up in the running kernel's types.
#pragma once

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "types.h"

#define MAX_PID_NAMESPACE_DEPTH 8

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct kernfs_node {
  __u64 id;
};
struct cgroup_subsys_state {
  struct cgroup* cgroup;
  struct cgroup_subsys_state* parent;
};
struct cgroup {
  struct cgroup_subsys_state self;
  struct kernfs_node* kn;
};
struct css_set {
  struct cgroup* dfl_cgrp;
};
struct ns_common {
  unsigned int inum;
};
struct pid_namespace {
  struct ns_common ns;
};
struct upid {
  int nr;
  struct pid_namespace* ns;
};
struct pid {
  unsigned int level;
  struct upid numbers[];
};
struct task_struct {
  int pid;
  int tgid;
  struct task_struct* group_leader;
  struct pid* thread_pid;
  struct css_set* cgroups;
  char comm[16];
};
#pragma clang attribute pop

static __always_inline struct task_struct* current_task(void) {
  return (struct task_struct*)bpf_get_current_task();
}

static __always_inline struct cgroup* current_cgroup(void) {
  struct task_struct* task = current_task();
  return BPF_CORE_READ(task, cgroups, dfl_cgrp);
}

// The fields of llc_row that tell one row from another.
struct task_key {
  __u64 cgroup;
  __u64 task;
  __u64 comm[2];
};

static __always_inline void read_key(struct task_key* key, int by_thread) {
  // From Linux 5.11 a program may follow the task's pointers itself, which saves three calls.
  if (bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_get_current_task_btf)) {
    struct task_struct* task = bpf_get_current_task_btf();
    const __u64* comm = (void*)(by_thread ? task : task->group_leader)->comm;
    key->cgroup = task->cgroups->dfl_cgrp->kn->id;
    key->task = (__u64)task->tgid << 32 | (by_thread ? (__u32)task->pid : 0);
    key->comm[0] = comm[0];
    key->comm[1] = comm[1];
    return;
  }
  struct task_struct* task = current_task();
  if (!by_thread) task = BPF_CORE_READ(task, group_leader);
  key->cgroup = bpf_get_current_cgroup_id();
  key->task = bpf_get_current_pid_tgid() & (by_thread ? ~0ULL : ~0ULL << 32);
  BPF_CORE_READ_INTO(&key->comm, task, comm);
}

static __always_inline __u32 id_in_namespace(struct task_struct* task, __u32 inode) {
  struct pid* pid = BPF_CORE_READ(task, thread_pid);  // null at a thread's last switch
  const __u32 deepest = BPF_CORE_READ(pid, level);
  struct upid* number = (void*)pid + bpf_core_field_offset(pid->numbers);
  // The loop is unrolled, because older verifiers cannot follow the bound that the compiler gives
  // it.
#pragma unroll
  for (__u32 level = 0; level <= MAX_PID_NAMESPACE_DEPTH; ++level) {
    if (BPF_CORE_READ(number, ns, ns.inum) == inode) return BPF_CORE_READ(number, nr);
    if (level == deepest) break;
    number = (void*)number + bpf_core_type_size(struct upid);
  }
  return LLC_NO_PID;
}

// The ancestors let the daemon name a cgroup that is gone by the time it looks for it.
static __always_inline void read_ancestors(struct cgroup* cgroup, __u32 ancestors[LLC_ANCESTORS]) {
  struct cgroup_subsys_state* above = BPF_CORE_READ(cgroup, self.parent);
  __builtin_memset(ancestors, 0, LLC_ANCESTORS * sizeof *ancestors);
  for (int i = 0; i < LLC_ANCESTORS && above; ++i) {
    ancestors[i] = BPF_CORE_READ(above, cgroup, kn, id);
    above = BPF_CORE_READ(above, parent);
  }
}
