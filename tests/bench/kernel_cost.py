"""What the engines cost the tasks that they watch, and how fast `record` reads."""

import ctypes
import os
import platform
import re
import statistics
import struct
import subprocess
import time

from harness import BUILD, CPUS, EXPORTER, MISSES, REFERENCES, STAND_IN, output, preloaded, run
from harness.rig import Rig
from peers import CLOCK, start_exporter, start_llcstat
from report import beside, row, spread
from usage import cpu_seconds, fd_total

ROUNDS = 7


def keep_bpf_statistics(rig):
    """BPF_ENABLE_STATS, which lasts as long as its descriptor."""
    number = {"x86_64": 321, "aarch64": 280}[platform.machine()]
    fd = ctypes.CDLL(None).syscall(number, 32, struct.pack("I", 0), 4)
    assert fd >= 0
    rig.callback(os.close, fd)


def work(rig, *words, **options):
    process = rig.spawn(BUILD / "llc-work", *words, cpu=CPUS[-1], stdout=subprocess.PIPE, **options)
    return float(process.communicate()[0])


def watch_compute(start):
    """What a monitor does while every CPU runs a compute loop. Shares are in percent of one CPU."""
    with Rig() as rig:
        alone = min(work(rig, "compute") for _ in range(2))
        keep_bpf_statistics(rig)
        pid = start(rig).pid
        for cpu in CPUS[:-1]:
            rig.spawn("sh", "-c", "while :; do :; done", cpu=cpu)
        time.sleep(1.1)

        def totals():
            return (time.monotonic(), fd_total(pid, "run_cnt"), fd_total(pid, "run_time_ns"),
                    cpu_seconds(pid))
        before = totals()
        watched = statistics.median(work(rig, "compute") for _ in range(8))
        seconds, runs, nanoseconds, cpu = (new - old for new, old in zip(totals(), before))
    return {"rate": runs / seconds / len(CPUS), "bpf": nanoseconds / runs,
            "bpf share": nanoseconds / 1e7 / seconds / len(CPUS),
            "slowdown": 100 * (watched / alone - 1), "daemon": 100 * cpu / seconds}


def compute():
    contestants = {
        "default": start_exporter,
        "sampling": lambda rig: start_exporter(rig, "mode: sample"),
        "equal": lambda rig: rig.daemon("mode: sample\nsampling: {period: 200000}", CLOCK,
                                        interval="1s"),
        "llcstat": lambda rig: start_llcstat(rig, 200_000, "0:2=clock 0:3=clock")}
    runs = [{name: watch_compute(start) for name, start in contestants.items()}
            for _ in range(ROUNDS)]

    def all_of(name, figure):
        return [one[name][figure] for one in runs]

    def cost_of_interrupts(one, per_second):
        return one["equal"]["slowdown"] * per_second / one["equal"]["rate"]
    # Our slowdown is too small to resolve, so it is added up from parts. All of the daemon's time
    # is laid on the loop's CPU, and each tick's call costs as much as a sample.
    default = [one["default"]["bpf share"] + one["default"]["daemon"] + cost_of_interrupts(one, 1)
               for one in runs]
    sampling = [one["sampling"]["daemon"] + cost_of_interrupts(one, one["sampling"]["rate"])
                for one in runs]
    peer = all_of("llcstat", "slowdown")
    beside("Slowdown of a compute loop, computed", default, peer, "%", most=1 / 100)
    beside("The same on a CPU that samples, computed", sampling, peer, "%", most=1 / 20)
    beside("Samples per second on a CPU that samples", all_of("sampling", "rate"),
           all_of("llcstat", "rate"), "", most=1 / 20)
    beside("BPF time per sample", all_of("equal", "bpf"), all_of("llcstat", "bpf"), " ns", most=1.3)


def switching():
    def perf(rig, cgroups):
        process = rig.spawn("perf", "stat", "-a", "-I", 1000, "-e", ",".join(["cpu-clock"] * 4),
                            "--for-each-cgroup", ",".join(cgroups), stderr=subprocess.PIPE)
        assert "time" in process.stderr.readline()
        return process

    def charging(rig, _):
        return start_exporter(rig, "counting: {budget: 100%}").process

    def past_the_budget(rig, _):
        daemon = start_exporter(rig)
        while daemon.page().value("llc_method_changes_total") == 0:
            per_switch()
        return daemon.process

    def per_switch():
        return work(rig, "switch", rig.mount + cgroups[1], cgroup=cgroups[0])

    def added_by(start):
        """Against the mean of before and after, since the machine's speed drifts."""
        before = per_switch()
        process = start(rig, [cgroup.lstrip("/") for cgroup in cgroups])
        watched = per_switch()
        process.terminate()
        process.wait()
        time.sleep(0.2)
        return watched - (before + per_switch()) / 2

    with Rig() as rig:
        cgroups = [rig.cgroup(f"c{number}") for number in range(100)]
        alone = statistics.median(per_switch() for _ in range(5))
        charged, peer, past = zip(*[
            [added_by(start) for start in (charging, perf, past_the_budget)] for _ in range(15)])
    beside("Time added to a charged switch", charged, peer, " ns", most=1 / 6)
    row("Time added to a switch past the budget", spread(past, " ns"),
        f"the switch: {alone:,.0f} ns", "40 ns, or 3% of the switch",
        statistics.median(past) <= max(40, 0.03 * alone))


def switch_program():
    """The kernel's own time for each run of the program, which resolves a few nanoseconds."""
    def only_reads(rig):
        process = rig.spawn(BUILD / "llc-reads", BUILD / "reads.bpf.o", stdout=subprocess.PIPE)
        assert process.stdout.readline() == "attached\n"
        return process

    def charging(rig):
        return start_exporter(rig, "counting: {budget: 100%}")

    def per_run(start, load):
        with Rig() as rig:
            keep_bpf_statistics(rig)
            pid = start(rig).pid
            rig.spawn(BUILD / "llc-traffic", load, cpu=CPUS[-1])
            time.sleep(0.3)
            runs, nanoseconds = fd_total(pid, "run_cnt"), fd_total(pid, "run_time_ns")
            time.sleep(0.5)
            return (fd_total(pid, "run_time_ns") - nanoseconds) / (fd_total(pid, "run_cnt") - runs)

    contestants = [(charging, "pingpong"), (only_reads, "pingpong"), (start_exporter, "threads"),
                   (start_exporter, "pingpong")]
    charged, reads, inside, past = zip(*[[per_run(*contestant) for contestant in contestants]
                                         for _ in range(ROUNDS)])
    row("BPF time of a charged switch, beside a program that only reads the four counters",
        spread(charged, " ns"), spread(reads, " ns"), "80 ns more",
        statistics.median(charged) <= statistics.median(reads) + 80)
    beside("BPF time of a switch inside one process, beside one past the budget", inside, past,
           " ns", most=1)


def calls():
    """The system calls that make the kernel interrupt another CPU, in each tick of the default."""
    def per_other_cpu(busy):
        with Rig() as rig:
            # Page faults stop while a CPU is idle, as cache events do and the clock does not.
            flags = ["--events.references=page-faults", "--events.misses=minor-faults"]
            daemon = rig.daemon("", flags, interval="1s", env=preloaded("0:1=clock 0:0=clock"),
                                cpu=CPUS[0])
            for cpu in CPUS[1:] if busy else ():
                rig.spawn("sh", "-c", "while :; do :; done", cpu=cpu)
            time.sleep(3)
            # A pipe would wake its reader on the idle CPU, just before the daemon looks there.
            file = rig.folder() / "trace"
            run("timeout", 30, "strace", "-o", file, "-yqe", "trace=bpf,read,ioctl", "-p",
                daemon.pid, preexec_fn=lambda: os.sched_setaffinity(0, {CPUS[0]}))
            trace = file.read_text()
        ticks = len(re.findall(r'/cpu/online>, "\d', trace))  # Each tick reads this file once.
        made = trace.count("BPF_PROG_TEST_RUN") + trace.count("[perf_event]")
        return (made / ticks - 1) / (len(CPUS) - 1)  # One flush is on the daemon's own CPU.
    busy, idle = per_other_cpu(True), per_other_cpu(False)
    row("Calls in each tick to a busy CPU, and to an idle one", f"{busy:.2f} and {idle:.2f}", "",
        "1 and 0", round(busy) == 1 and round(idle) == 0)


def record():
    cpus, seconds = ",".join(map(str, CPUS[:2])), 2
    runs = []
    with Rig():
        for _ in range(5):
            ours = output(EXPORTER, "record", *STAND_IN, "--cpus", cpus, "--interval=50us",
                          f"--duration={seconds}s").count("\n") - 1
            peer = output("perf", "stat", "-I", 1, "-A", "-C", cpus, "-x,", "--log-fd=1", "-e",
                          REFERENCES, "-e", MISSES, "sleep", seconds)
            runs.append((ours / seconds, peer.count(REFERENCES.split(":")[1]) / seconds))
    beside("`record`: rows per second on two CPUs", *zip(*runs), "", least=10)
