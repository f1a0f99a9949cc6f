// What the model uses of QEMU 7.2 and 10. Debian 12 ships no header for it.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// These belong to the plugin interface.
enum { QEMU_NO_REGISTERS = 0, QEMU_LOADS_AND_STORES = 3 };

void qemu_plugin_reset(uint64_t plugin, void (*then)(uint64_t plugin));
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin,
                                           void (*call)(uint64_t plugin, void* block));
void qemu_plugin_register_vcpu_tb_exec_cb(void* block, void (*call)(unsigned cpu, void* data),
                                          int flags, void* data);
void qemu_plugin_register_vcpu_mem_cb(void* instruction,
                                      void (*call)(unsigned cpu, uint32_t access, uint64_t address,
                                                   void* data),
                                      int flags, int kinds, void* data);
size_t qemu_plugin_tb_n_insns(const void* block);
uint64_t qemu_plugin_tb_vaddr(const void* block);
void* qemu_plugin_tb_get_insn(const void* block, size_t index);
bool qemu_plugin_mem_is_store(uint32_t access);
void* qemu_plugin_get_hwaddr(uint32_t access, uint64_t address);
bool qemu_plugin_hwaddr_is_io(const void* place);
uint64_t qemu_plugin_hwaddr_phys_addr(const void* place);

// A plugin has no official way to interrupt a CPU. These are QEMU's own functions, which Debian's
// build exports for the sake of QEMU's loadable modules.
enum { QEMU_X86_NMI = 0x200 };

void* qemu_get_cpu(int index);
void cpu_exit(void* cpu);
void cpu_interrupt(void* cpu, int kind);
void async_run_on_cpu(void* cpu, void (*call)(void* cpu, void* data), void* data);
