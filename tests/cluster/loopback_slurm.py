"""A throwaway one-node SLURM that listens on loopback only. It needs root, and Debian's SLURM and MUNGE packages."""

import ipaddress
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

# Job steps lose SLURM_CONF, so the config has to be where SLURM looks by default.
CONFIG = Path("/etc/slurm/slurm.conf")
PROGRAMS = ("mungekey", "munged", "slurmctld", "slurmd", "sbatch")
SETTINGS = """\
ClusterName=avlive
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=86400
NodeName={host} NodeAddr=127.0.0.1 CPUs={cpus} RealMemory={memory_mb}
PartitionName=test Nodes=ALL Default=YES State=UP
"""


@contextmanager
def loopback_slurm(config=CONFIG):
    host = socket.gethostname().partition(".")[0]
    refuse_unless_safe(config, host)
    with ExitStack() as undo:
        folder = Path(undo.enter_context(tempfile.TemporaryDirectory(prefix="avlive-slurm-")))
        folder.chmod(0o755)  # munged insists that everybody can reach its socket
        memory_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2**20
        settings = SETTINGS.format(
            host=host, ports=free_ports(), folder=folder, cpus=os.cpu_count(), memory_mb=memory_mb
        )
        with config.open("x") as file:
            undo.callback(config.unlink)
            file.write(settings)
        log = undo.enter_context((folder / "daemons.log").open("a"))

        def start(*command):
            # A session of its own: after Ctrl-C it has to outlive the jobs that are being cancelled.
            daemon = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, start_new_session=True)
            undo.callback(daemon.wait)
            undo.callback(daemon.terminate)

        subprocess.run(["mungekey", "--create", f"--keyfile={folder}/munge.key"], check=True)
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed", "log")]
        start("munged", "--foreground", f"--socket={folder}/munge.socket", *files)
        if not within_a_minute((folder / "munge.socket").exists):
            sys.exit(f"MUNGE did not start:\n{Path(log.name).read_text()}")
        start("slurmctld", "-D")
        start("slurmd", "-D")
        if not within_a_minute(lambda: ask("sinfo", "--format=%T") == ["idle"]):
            sys.exit(f"SLURM did not start:\n{Path(log.name).read_text()}")
        undo.callback(cancel_jobs)
        yield


def refuse_unless_safe(config, host):
    if os.path.lexists(config):
        sys.exit(f"{config} exists and will not be overwritten. Use a machine on which SLURM is not set up.")
    if variables := [name for name in os.environ if name.startswith("SLURM_")]:
        sys.exit(f"{variables[0]} is set, so jobs might go to a real cluster. Use a machine without one.")
    if os.geteuid() or not all(map(shutil.which, PROGRAMS)):
        sys.exit("This needs root, and the packages slurmctld, slurmd, slurm-client and munge.")
    if not ipaddress.ip_address(socket.gethostbyname(host)).is_loopback:
        sys.exit(f"SLURM would listen on the address of {host}, which is not a loopback address.")


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        return first.getsockname()[1], second.getsockname()[1]


def ask(*command):
    return subprocess.run([*command, "--noheader"], capture_output=True, text=True).stdout.split()


def within_a_minute(condition):
    deadline = time.monotonic() + 60
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.5)
    return met


def cancel_jobs():
    subprocess.run(["scancel", "--partition=test"])
    within_a_minute(lambda: not ask("squeue"))
